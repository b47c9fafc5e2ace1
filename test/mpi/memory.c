/* oceanfs_node_memory bounds a node over all its files and ranks, as their resident sets show. */
#define _POSIX_C_SOURCE 200809L
#include "slots.h"
#include "spy.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MIB = 1 << 20,
    FILES = 32,
};

#define SHARED "oceanfs_file_system=coherent;striping_unit=1M;oceanfs_window_size=1M;"

/* Slow storage makes requests pile up. */
static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static char *resident(size_t mib)
{
    return memset(allocate(mib, MIB), rank + 1, mib * MIB);
}

/* Starts the peak afresh, and returns it. */
static long reset_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");

    REQUIRE(control && fputs("5", control) >= 0 && fclose(control) == 0);
    return status_kib("VmHWM:");
}

static long mib_since(long peak)
{
    return (status_kib("VmHWM:") - peak) / 1024;
}

static void interleave(MPI_File fh)
{
    CHECK(try_view(fh, 1024LL * rank, with_extent(int_run(256), 256 * ranks)));
}

/* Each call needs all of the budget. The first, and a few that overtake it, may go beyond that. */
static void files_share_the_budget(void)
{
    char *data = resident(3), path[PATH_MAX];
    MPI_File files[FILES];
    MPI_Request requests[FILES];
    MPI_Status statuses[FILES];

    for (int i = 0; i < FILES; i++) {
        FORMAT(path, "%s.%d", mpi_path, i);
        files[i] = open_on(world, path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE,
                           SHARED "oceanfs_node_memory=5M;cb_nodes=2;romio_cb_write=enable");
        interleave(files[i]);
    }
    long peak = reset_peak();
    for (int i = 0; i < FILES; i++)
        CHECK(MPI_File_iwrite_all(files[i], data, 3 * MIB / 4, MPI_INT, &requests[i]));
    CHECK(MPI_Waitall(FILES, requests, statuses));
    EXPECT_WITHIN(mib_since(peak), 1, 64);
    for (int i = 0; i < FILES; i++)
        CHECK(MPI_File_close(&files[i]));
    free(data);
}

/* Each request of a read with holes takes a mebibyte. */
static void ranks_share_the_budget(void)
{
    char *data = resident(16);

    seed_file(0, 1);
    spy_watch(posix_path);
    MPI_File fh = open_on(MPI_COMM_SELF, mpi_path, MPI_MODE_RDWR,
                          SHARED "oceanfs_node_memory=12M;oceanfs_io_depth=24");
    CHECK(MPI_File_set_size(fh, 32LL * MIB));
    CHECK(try_view(fh, 0, with_extent(int_run(256), 512)));
    barrier();
    spy_before_transfer(nap);
    long peak = reset_peak();
    CHECK(MPI_File_read(fh, data, 4 * MIB, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT_WITHIN(over_ranks(MPI_SUM, mib_since(peak)), 1, 12 + 2LL * ranks);
    EXPECT(data[16 * MIB - 1], 0);
    spy_reset();
    CHECK(MPI_File_close(&fh));
    free(data);
}

/* If the pages stay, the watchdog ends the case. */
static void idle_file_keeps_no_buffers(void)
{
    char *data = resident(16);
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "oceanfs_file_system=coherent;"
                                                             "oceanfs_window_size=8M;cb_nodes=1");
    long before = status_kib("RssShmem:"), peak = reset_peak();

    interleave(fh);
    for (int call = 0; call < 2; call++) {
        CHECK(MPI_File_write_all(fh, data, 4 * MIB, MPI_INT, MPI_STATUS_IGNORE));
        EXPECT_WITHIN(mib_since(peak), 15, 256);
        while (status_kib("RssShmem:") > before + 4096)
            nap();
    }
    memset(data, 0, 16UL * MIB);
    CHECK(MPI_File_read_at_all(fh, 4LL * MIB, data, 4 * MIB, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(data[0] == rank + 1 && memcmp(data, data + 1, 16UL * MIB - 1) == 0, true);
    CHECK(MPI_File_close(&fh));
    free(data);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(idle_file_keeps_no_buffers, ONCE, 2),
        CASE(ranks_share_the_budget, ONCE, 2),
        CASE(files_share_the_budget, ONCE, 2),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
