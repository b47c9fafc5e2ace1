/*
 * Cases in the midst of which a script acts on the file system's servers.  Rank 0 runs the shell
 * commands in TEST_BEFORE and TEST_AFTER, on either side of the calls that a case is about.
 */
#define _GNU_SOURCE
#include "slots.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_command(const char *variable)
{
    char *arguments[] = {"sh", "-c", getenv(variable), NULL};
    pid_t child = 0;
    int status = -1;
    REQUIRE(arguments[2] != NULL);
    barrier();
    if (rank == 0) {
        REQUIRE(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ) == 0);
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    barrier();
}

/* Ranks take turns with pieces of `ints`, and after them come `holes` pieces that nobody writes. */
static void write_pieces(MPI_File fh, int pieces, int ints, int holes)
{
    int *values = allocate((size_t)pieces * (size_t)ints, sizeof *values);
    CHECK(try_view(fh, INTS(rank * ints), with_extent(int_run(ints), (ranks + holes) * ints)));
    for (int piece = 0; piece < pieces; piece++) {
        struct slots slots = {(piece * (ranks + holes) + rank) * ints, 1, ints};
        for (int i = 0; i < ints; i++)
            values[piece * ints + i] = new_value(slots.first + i);
        record(slots, WRITTEN);
    }
    CHECK(MPI_File_write_all(fh, values, pieces * ints, MPI_INT, MPI_STATUS_IGNORE));
    free(values);
}

/* The first command makes a host lose what it has not yet sent. */
static void loss_before_close(void)
{
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_WRONLY, "");
    write_pieces(fh, 6000 / ranks, 256, 0);
    run_command("TEST_BEFORE");
    int class = class_of(MPI_File_close(&fh));
    run_command("TEST_AFTER");
    long long failures = over_ranks(MPI_SUM, class != MPI_SUCCESS);
    if (rank == 0)
        printf("the close failed on %lld of %d ranks\n", failures, ranks);
    if (failures == 0)
        expect_file();
    else
        EXPECT(failures, ranks);
}

/* Half of an old file of 8 MiB, in pieces of 256 bytes.  The commands count requests. */
static void holes_in_an_old_file(void)
{
    int ints = 64, pieces = (1 << 21) / (2 * ranks * ints);
    seed_file(0, pieces * 2 * ranks * ints);
    run_command("TEST_BEFORE");
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    write_pieces(fh, pieces, ints, ranks);
    CHECK(MPI_File_sync(fh));
    CHECK(MPI_File_close(&fh));
    run_command("TEST_AFTER");
    expect_file();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(loss_before_close, ON_REQUEST, 2),
        CASE(holes_in_an_old_file, ON_REQUEST, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
