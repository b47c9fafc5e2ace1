/* The driver inside a program that has threads, limits and little memory of its own. */
#include "../support/interpose.h"
#include "slots.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    N = 20000,
    FILES = 60,
    OWN_THREADS = 3,
    NODE_THREADS = 32,
};

#define SHARED "oceanfs_file_system=coherent"

/* As a Fortran program's THREADPRIVATE arrays. It is more than a thread's default stack. */
static _Thread_local volatile char private_data[3 * MIB];

static _Thread_local bool is_main;
static atomic_long reading, most_reading, rests, rests_a_read;

static void nap(long milliseconds)
{
    NEXT(nanosleep)(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

int sched_yield(void)
{
    rests += is_main;
    return NEXT(sched_yield)();
}

int nanosleep(const struct timespec *wanted, struct timespec *left)
{
    rests += is_main;
    return NEXT(nanosleep)(wanted, left);
}

/* A read of the driver's threads lasts until the program has given way `rests_a_read` times. */
ssize_t pread(int fd, void *buffer, size_t bytes, off_t offset)
{
    if (!is_main) {
        long now = ++reading, before = rests;
        if (now > most_reading)
            most_reading = now;
        do
            nap(1);
        while (rests - before < rests_a_read);
        reading--;
    }
    return NEXT(pread)(fd, buffer, bytes, offset);
}
ALSO_AS_64(pread);

static void much_thread_local_data(void)
{
    private_data[0] = 1;
    for (way = ways; way < ways + WAYS; way++) {
        MPI_File fh = open_cyclic(MPI_MODE_RDWR, SHARED ";oceanfs_window_size=16K", N);
        CHECK(try_write(fh, 0, cyclic(ranks, N)));
        CHECK(try_read(fh, 0, cyclic(ranks, N), new_value));
        close_and_check(&fh);
    }
    way = ways;
    EXPECT(over_ranks(MPI_MAX, most_reading) > 0, true);
}

static MPI_File open_empty(MPI_Comm comm, int number, MPI_Offset bytes, const char *hints)
{
    char path[PATH_MAX];

    FORMAT(path, "%s.%d.%d", mpi_path, comm == MPI_COMM_SELF ? rank : 0, number);
    MPI_File fh =
        open_on(comm, path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, hints);
    CHECK(MPI_File_set_size(fh, bytes));
    return fh;
}

/* A host that only spins would wait until the watchdog ends it. */
static void waiting_gives_way(void)
{
    char *data = allocate(MIB, 1);
    MPI_File fh = open_empty(MPI_COMM_SELF, 0, MIB, SHARED);
    MPI_Request request;

    most_reading = 0;
    rests_a_read = 100;
    CHECK(MPI_File_iread_at(fh, 0, data, MIB, MPI_BYTE, &request));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(MPI_File_iread_at(fh, 0, data, MIB, MPI_BYTE, &request));
    for (int done = false; !done;)
        CHECK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    rests_a_read = 0;
    EXPECT(most_reading > 0, true);
    CHECK(MPI_File_close(&fh));
    free(data);
}

/* The library polls, and not for our request. */
static void other_waits_give_way(void)
{
    char *data = allocate(MIB, 1);
    MPI_File fh = open_empty(MPI_COMM_SELF, 0, MIB, SHARED);
    MPI_Request request, receive;

    rests_a_read = LONG_MAX;
    CHECK(MPI_File_iread_at(fh, 0, data, MIB, MPI_BYTE, &request));
    CHECK(MPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, world, &receive));
    for (long before = rests; rests - before < 100;)
        CHECK(MPI_Test(&receive, &(int){0}, MPI_STATUS_IGNORE));
    rests_a_read = 0;
    CHECK(MPI_Send(NULL, 0, MPI_BYTE, rank, 0, world));
    CHECK(MPI_Wait(&receive, MPI_STATUS_IGNORE));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(MPI_File_close(&fh));
    free(data);
}

/* Reads are held until the ranks have counted them together, so the sum is that of one moment. */
static void read_many_files(const char *hints, long node_threads)
{
    char *data = allocate(FILES, MIB / 4);
    MPI_File files[FILES];
    MPI_Request requests[FILES];
    MPI_Status statuses[FILES];

    for (int i = 0; i < FILES; i++)
        files[i] = open_empty(MPI_COMM_SELF, i, MIB / 4, hints);
    nap(300); /* earlier threads end, and leave their places */
    barrier();
    rests_a_read = LONG_MAX;
    for (int i = 0; i < FILES; i++)
        CHECK(MPI_File_iread_at(files[i], 0, data + (size_t)i * MIB / 4, MIB / 4, MPI_BYTE,
                                &requests[i]));
    while (reading == 0)
        nap(1);
    nap(100);
    barrier();
    long under_way = over_ranks(MPI_SUM, reading);
    EXPECT_WITHIN(under_way, ranks, ranks * OWN_THREADS + node_threads);
    rests_a_read = 0;
    CHECK(MPI_Waitall(FILES, requests, statuses));
    for (int i = 0; i < FILES; i++)
        CHECK(MPI_File_close(&files[i]));
    free(data);
}

static void threads_are_bounded(void)
{
    read_many_files(SHARED ";oceanfs_window_size=16K;oceanfs_node_memory=1M", 0);
    read_many_files(SHARED ";oceanfs_window_size=16K", NODE_THREADS);
}

static void idle_files_map_little(void)
{
    MPI_File files[16];
    long before = status_kib("VmSize:");
    int value = rank;

    for (int i = 0; i < LENGTH(files); i++)
        files[i] =
            open_empty(world, i, 0,
                       i % 2 ? SHARED ";romio_cb_write=enable" : SHARED ";romio_cb_write=disable");
    /* The C library maps 64 MiB for a thread that allocates. */
    EXPECT_WITHIN((status_kib("VmSize:") - before) / 1024, -1024, 100);
    for (int i = 0; i < LENGTH(files); i++)
        CHECK(MPI_File_write_at_all(files[i], INTS(rank), &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT_WITHIN((status_kib("VmSize:") - before) / 1024, -1024, 4 * 256);
    for (int i = 0; i < LENGTH(files); i++) {
        int other = (rank + 1) % ranks;
        sync_all(files[i]);
        CHECK(MPI_File_read_at_all(files[i], INTS(other), &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        EXPECT(value, other);
        CHECK(MPI_File_close(&files[i]));
    }
}

/* The program takes nearly all of one rank's address space after the open. */
static void no_room_for_buffers(void)
{
    const char *sanitizer = getenv("TEST_SANITIZER");
    struct rlimit usual;

    if (sanitizer && *sanitizer) {
        skip_case("a sanitizer needs address space of its own");
        return;
    }
    REQUIRE(getrlimit(RLIMIT_AS, &usual) == 0);
    for (way = ways; way < ways + WAYS; way++) {
        MPI_File fh = open_cyclic(MPI_MODE_RDWR,
                                  SHARED ";romio_cb_write=enable;oceanfs_node_memory=999M", 500);
        struct rlimit tight = {(rlim_t)(status_kib("VmSize:") + 128L * 1024) * 1024,
                               usual.rlim_max};
        REQUIRE(rank < ranks - 1 || setrlimit(RLIMIT_AS, &tight) == 0);
        CHECK(try_write(fh, 0, cyclic(ranks, 500)));
        CHECK(try_read(fh, 0, cyclic(ranks, 500), new_value));
        REQUIRE(setrlimit(RLIMIT_AS, &usual) == 0);
        close_and_check(&fh);
    }
    way = ways;
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(idle_files_map_little, ONCE, 2),  CASE(no_room_for_buffers, ONCE, 2),
        CASE(much_thread_local_data, ONCE, 1), CASE(waiting_gives_way, ON_REQUEST, 1),
        CASE(threads_are_bounded, ONCE, 1),    CASE(other_waits_give_way, ON_REQUEST, 1),
    };

    is_main = true;
    return run_cases(argc, argv, cases, LENGTH(cases));
}
