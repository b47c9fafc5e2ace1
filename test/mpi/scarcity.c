/*
 * An open file takes one descriptor and one communicator. When they run out, the open fails on all
 * ranks with one class, though the communicators keep their fatal handler.
 */
#define _GNU_SOURCE
#include "slots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE = 24,
    MOST_COMMUNICATORS = 5000
};

/* Opens the current file until that fails, uses each handle, and closes them. Returns how many. */
static int open_all(int class, const char *cause)
{
    MPI_File handles[SPARE + 1];
    int count = 0, code = MPI_SUCCESS;

    while (count <= SPARE &&
           (code = try_open(world, mpi_path, MPI_MODE_RDWR, "", &handles[count])) == MPI_SUCCESS)
        count++;
    EXPECT_CLASS(code, class);
    EXPECT_MESSAGE(code, cause);
    for (int i = 0; i < count; i++) {
        set_cyclic_view(handles[i], ranks * SPARE);
        CHECK(try_write(handles[i], 0, cyclic(ranks * SPARE, 2)));
    }
    for (int i = 0; i < count; i++)
        CHECK(MPI_File_close(&handles[i]));
    return count;
}

/* Only the last rank is short of them. Sharing memory takes one more for a moment. */
static void descriptors(void)
{
    struct rlimit usual;
    int fds[SPARE + 1];

    seed_file(0, 2 * ranks * SPARE);
    /* The MPI library opens what it needs for the first file. */
    CHECK(MPI_File_close(&(MPI_File){open_file(MPI_MODE_RDWR, "")}));
    for (int i = 0; i <= SPARE; i++)
        REQUIRE((fds[i] = open("/", O_PATH)) >= 0);
    for (int i = 0; i <= SPARE; i++)
        REQUIRE(close(fds[i]) == 0);
    REQUIRE(getrlimit(RLIMIT_NOFILE, &usual) == 0);
    REQUIRE(rank < ranks - 1 ||
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)fds[SPARE], usual.rlim_max}) == 0);
    for (int again = 0; again < 2; again++)
        EXPECT_WITHIN(open_all(MPI_ERR_IO, "Too many open files"), SPARE - 2, SPARE);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &usual) == 0);
    expect_file();
}

/* Finding a file's nodes takes three more for a moment. */
static void communicators(void)
{
    MPI_Comm *held = allocate(MOST_COMMUNICATORS, sizeof(MPI_Comm));
    int count = 0;

    seed_file(0, 2 * ranks * SPARE);
    CHECK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    while (count < MOST_COMMUNICATORS && MPI_Comm_dup(MPI_COMM_SELF, &held[count]) == MPI_SUCCESS)
        count++;
    CHECK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
    if (count == MOST_COMMUNICATORS) {
        skip_case("this MPI has too many communicators to use up");
    } else {
        for (int spare = 0; spare < SPARE; spare++) {
            if (spare <= 3)
                EXPECT_WITHIN(open_all(MPI_ERR_OTHER, "no communicator"), 0, spare);
            CHECK(MPI_Comm_free(&held[--count]));
        }
        for (int again = 0; again < 2; again++)
            EXPECT_WITHIN(open_all(MPI_ERR_OTHER, "no communicator"), SPARE - 3, SPARE);
    }
    while (count > 0)
        CHECK(MPI_Comm_free(&held[--count]));
    free(held);
    expect_file();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(descriptors, ONCE, 1),
        CASE(communicators, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
