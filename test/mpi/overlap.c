/* Many requests in flight. No case goes by the clock: a request is held until others have begun. */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 1024, /* ints in one buffer */
    CHUNKS = 40,  /* for each rank */
    N = CHUNK * CHUNKS,
    PATIENCE_MILLISECONDS = 30000,
};

/* Every rank is an aggregator. No hint gives the depth: it follows from the file system. */
static const char shared[] = "oceanfs_file_system=coherent;cb_nodes=64;striping_unit=4K;"
                             "cb_buffer_size=4K;romio_cb_read=enable;romio_cb_write=enable";

static atomic_int begun, released;
static int held, awaited;

/* Holds the first `held` requests until `awaited` have begun. */
static void hold(void)
{
    if (begun++ >= held)
        return;
    for (int waited = 0; begun < awaited && waited < PATIENCE_MILLISECONDS; waited++)
        usleep(1000);
    released += begun >= awaited;
}

static void move(enum direction direction, bool collective, const char *hints, int hold_count,
                 int until)
{
    struct slots slots = collective ? cyclic(ranks, N) : (struct slots){rank * N, 1, N};
    seed_file(0, N * ranks);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, hints);
    CHECK(try_view(fh, INTS(slots.first), every_nth_int(slots.stride)));
    way = &ways[collective ? AT_ALL : AT];
    begun = released = 0;
    held = hold_count;
    awaited = until;
    spy_before_transfer(hold);
    CHECK(direction == WRITE ? try_write(fh, 0, slots) : try_read(fh, 0, slots, old_value));
    EXPECT(released, hold_count);
    EXPECT(begun, CHUNKS);
    spy_reset();
    close_and_check(&fh);
}

static void requests_overlap(void)
{
    char deep[sizeof shared + 32];
    FORMAT(deep, "%s;oceanfs_io_depth=16", shared);
    for (int kind = 0; kind < 4; kind++) {
        set_context("requests_overlap, kind %d", kind);
        move(kind & 1 ? WRITE : READ, kind & 2, shared, 2, 2);
        move(kind & 1 ? WRITE : READ, kind & 2, deep, 16, 16);
    }
}

/* The first write of each rank lasts until all its others have begun, in all later rounds. */
static void slow_write_holds_up_no_other(void)
{
    move(WRITE, true, shared, 1, CHUNKS);
    move(WRITE, false, shared, 1, CHUNKS);
}

static void works_without_threads(void)
{
    for (int passes = 0; passes < 2; passes++) {
        MPI_File fh = open_cyclic(MPI_MODE_RDWR, shared, N);
        spy_reset();
        spy_fail(CALL_THREAD, passes, INT_MAX, EAGAIN);
        way = &ways[AT_ALL];
        CHECK(try_read(fh, 0, cyclic(ranks, N), old_value));
        CHECK(try_write(fh, 0, cyclic(ranks, N)));
        EXPECT(passes || spy_failures() > 0, true);
        spy_reset();
        close_and_check(&fh);
    }
}

/* The size of this process's largest mapping of the driver's shared memory. */
static long largest_segment(void)
{
    char line[PATH_MAX + 100], *rest = NULL;
    long largest = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    while (fgets(line, sizeof line, maps)) {
        long first = strtol(line, &rest, 16), bytes = strtol(rest + 1, NULL, 16) - first;
        if (strstr(line, "memfd:oceanfs") && bytes > largest)
            largest = bytes;
    }
    REQUIRE(fclose(maps) == 0);
    return largest;
}

/* It must be the job's first case, since segments are kept. Each node needs two ranks or more. */
static void memory_is_bounded(void)
{
    static const struct {
        const char *hints;
        long mib;
    } opens[] = {
        {"oceanfs_node_memory=1M;cb_nodes=64", 1},
        {"oceanfs_node_memory=7M;oceanfs_window_size=64M", 7},
        {"oceanfs_io_depth=256;cb_nodes=64;oceanfs_file_system=coherent", 256},
    };
    way = &ways[AT_ALL];
    for (int i = 0; i < LENGTH(opens); i++) {
        MPI_File fh = open_cyclic(MPI_MODE_RDWR, opens[i].hints, 8 * N);
        CHECK(try_write(fh, 0, cyclic(ranks, 8 * N)));
        EXPECT_WITHIN(largest_segment(), opens[i].mib << 18, opens[i].mib << 20);
        close_and_check(&fh);
    }
}

/* The first try at shared memory fails, and a smaller one must do. */
static void works_with_less_memory(void)
{
    spy_reset();
    spy_fail(CALL_SHM_MAP, 0, 1, ENOMEM);
    MPI_File fh =
        open_cyclic(MPI_MODE_RDWR, "oceanfs_node_memory=99M;oceanfs_window_size=8M", 8 * N);
    EXPECT(spy_failures(), 1);
    way = &ways[AT_ALL];
    CHECK(try_write(fh, 0, cyclic(ranks, 8 * N)));
    CHECK(try_read(fh, 0, cyclic(ranks, 8 * N), new_value));
    close_and_check(&fh);
}

static bool has_direct_io(void)
{
    seed_file(0, 1);
    int fd = open(posix_path, O_RDONLY | O_DIRECT);
    return fd >= 0 && close(fd) == 0;
}

/* Neither the ends of the ranks' parts nor their buffers are aligned, and nor is the file's end. */
static void direct_io_keeps_the_ends(void)
{
    static const char *const hints[] = {"direct_read=true;cb_buffer_size=50000",
                                        "direct_write=true;cb_buffer_size=50000",
                                        "direct_io=TRUE;cb_buffer_size=50000"};
    const struct slots slots = {3 + rank * (N + 1), 1, N + 1};
    if (!has_direct_io()) {
        skip_case("the file system has no direct I/O");
        return;
    }
    for (int i = 0; i < LENGTH(hints); i++) {
        seed_file(0, 3 + ranks * (N + 1));
        spy_watch(posix_path);
        MPI_File fh = open_file(MPI_MODE_RDWR, hints[i]);
        CHECK(try_view(fh, 0, int_run(1)));
        CHECK(try_read(fh, slots.first, slots, old_value));
        if (i != 1)
            EXPECT(over_ranks(MPI_SUM, spy_count(CALL_DIRECT)) > 0, true);
        spy_reset();
        CHECK(try_write(fh, slots.first, slots));
        if (i != 0)
            EXPECT(over_ranks(MPI_SUM, spy_count(CALL_DIRECT)) > 0, true);
        CHECK(try_read(fh, slots.first, slots, new_value));
        close_and_check(&fh);
    }
}

static void file_perm_is_for_new_files(void)
{
    static const struct {
        const char *hints;
        int mode;
    } opens[] = {{"file_perm=0604", 0604}, {"file_perm= 440", 0440}, {"file_perm=0777", 0755}};
    struct stat facts;
    mode_t previous = umask(022);
    for (int i = 0; i < LENGTH(opens); i++) {
        next_file();
        MPI_File fh = open_file(MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL, opens[i].hints);
        CHECK(MPI_File_write_at(fh, INTS(rank), &i, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(MPI_File_close(&fh));
        if (opens[i].mode & S_IWUSR) {
            fh = open_file(MPI_MODE_WRONLY | MPI_MODE_CREATE, "file_perm=0600");
            CHECK(MPI_File_close(&fh));
        }
        REQUIRE(rank != 0 || stat(posix_path, &facts) == 0);
        if (rank == 0)
            EXPECT(facts.st_mode & 07777, opens[i].mode);
    }
    umask(previous);
}

static void preallocation_writes_no_blocks(void)
{
    MPI_Offset size = -1;
    seed_file(0, 10);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    spy_fail(CALL_ALLOCATE, 0, INT_MAX, EOPNOTSUPP);
    CHECK(MPI_File_preallocate(fh, 1 << 24));
    CHECK(MPI_File_preallocate(fh, 8));
    CHECK(MPI_File_get_size(fh, &size));
    EXPECT(size, 1 << 24);
    EXPECT(spy_failures(), rank == 0 ? 2 : 0);
    EXPECT(spy_count(CALL_WRITE), 0);
    CHECK(MPI_File_set_size(fh, INTS(10)));
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(memory_is_bounded, ON_REQUEST, 2),    CASE(works_with_less_memory, ON_REQUEST, 2),
        CASE(requests_overlap, ONCE, 2),           CASE(slow_write_holds_up_no_other, ONCE, 2),
        CASE(works_without_threads, ONCE, 2),      CASE(direct_io_keeps_the_ends, EACH_WAY, 1),
        CASE(file_perm_is_for_new_files, ONCE, 1), CASE(preallocation_writes_no_blocks, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
