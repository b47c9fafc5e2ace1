/* What safety costs on a shared file system, by counting. Each node has one rank.
 * TEST_HOST_LOCKS is 1 where a lock holds on one host only. */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    N = 1500,
    CALLS_MADE = 40,
    BLOCK = 8 * 1024, /* ints; enough for a rank to write itself where st_blksize is 4 KiB */
};

static const char blocks[] = "striping_unit=32K", sieving[] = "romio_ds_write=enable";

static bool host_locks(void)
{
    return setting("TEST_HOST_LOCKS", 0);
}

static MPI_File open_watched(MPI_Comm comm, int slots, int mode, const char *hints)
{
    seed_file(0, slots);
    spy_watch(posix_path);
    return open_on(comm, mpi_path, mode, hints);
}

/* Each rank streams into its own part of the file, so nothing depends on a flush. */
static void own_parts_need_no_flush(void)
{
    for (int reads = 0; reads < 2; reads++) {
        MPI_File fh =
            open_watched(MPI_COMM_WORLD, 0, reads ? MPI_MODE_RDWR : MPI_MODE_WRONLY, blocks);
        way = &ways[AT_ALL];
        for (int call = 0; call < CALLS_MADE; call++) {
            int first = (rank * CALLS_MADE + call) * BLOCK;
            CHECK(try_write(fh, INTS(first), (struct slots){first, 1, BLOCK}));
        }
        EXPECT(spy_count(CALL_SYNC), 0);
        EXPECT(spy_count(CALL_LOCK), 0);
        close_and_check(&fh);
    }
}

static void aggregators_flush_in_a_group(void)
{
    MPI_File fh = open_watched(MPI_COMM_WORLD, 0, MPI_MODE_WRONLY, "");
    way = &ways[AT_ALL];
    for (int call = 0; call < CALLS_MADE; call++) {
        int first = (call * ranks + rank) * N;
        CHECK(try_write(fh, INTS(first), (struct slots){first, 1, N}));
    }
    /* Or a rank's next write could overtake the one made for it. */
    EXPECT_WITHIN(over_ranks(MPI_SUM, spy_count(CALL_SYNC)), CALLS_MADE, CALLS_MADE * ranks);
    close_and_check(&fh);
}

/* Ranks write each other's parts in turn, and the last write must win. */
static void overwriting_flushes_first(void)
{
    static int early[BLOCK];
    MPI_File fh = open_watched(MPI_COMM_WORLD, 0, MPI_MODE_WRONLY, blocks);
    way = &ways[AT_ALL];
    for (int turn = 1; turn < ranks; turn++)
        CHECK(transfer(WRITE, fh, INTS((rank + turn) % ranks * BLOCK), early, BLOCK, MPI_INT,
                       MPI_STATUS_IGNORE));
    CHECK(try_write(fh, INTS(rank * BLOCK), (struct slots){rank * BLOCK, 1, BLOCK}));
    EXPECT(spy_count(CALL_SYNC), ranks - 1);
    close_and_check(&fh);
}

static long long bytes_written;

static void add_written(off_t offset, size_t bytes)
{
    (void)offset;
    __atomic_fetch_add(&bytes_written, (long long)bytes, __ATOMIC_RELAXED);
}

/* Returns whether this rank wrote more than its own bytes. */
static bool sieves(MPI_File fh)
{
    way = &ways[AT];
    set_cyclic_view(fh, ranks + 1);
    bytes_written = 0;
    spy_on_write(add_written);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    return bytes_written > INTS(N) + 1;
}

static void only_the_program_allows_sieving(void)
{
    MPI_File fh = open_watched(MPI_COMM_WORLD, N * (ranks + 1), MPI_MODE_RDWR, "");
    EXPECT(sieves(fh), false);
    EXPECT(spy_count(CALL_LOCK) + spy_count(CALL_TRY_LOCK), 0);
    close_and_check(&fh);

    seed_file(0, N * (ranks + 1));
    spy_watch(posix_path);
    for (int turn = 0; turn < ranks; turn++, barrier()) {
        if (turn != rank)
            continue;
        fh = open_on(MPI_COMM_SELF, mpi_path, MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN, "");
        EXPECT(sieves(fh), true);
        EXPECT(spy_count(CALL_LOCK) + spy_count(CALL_TRY_LOCK), 0);
        CHECK(MPI_File_close(&fh));
    }
    expect_file();
}

static void locks_are_tried_once(void)
{
    MPI_File fh = open_watched(MPI_COMM_WORLD, N * (ranks + 1), MPI_MODE_RDWR, sieving);
    CHECK(try_view(fh, 0, int_run(1)));
    EXPECT(spy_count(CALL_TRY_LOCK), 0);
    set_cyclic_view(fh, ranks + 1);
    EXPECT(sieves(fh), !host_locks());
    EXPECT(spy_count(CALL_TRY_LOCK), 1);
    EXPECT(spy_count(CALL_LOCK), !host_locks());
    close_and_check(&fh);
}

static void another_programs_lock_stops_nothing(void)
{
    seed_file(0, N * ranks);
    int fd = open(posix_path, O_RDWR);
    REQUIRE(fd >= 0 && (rank != 0 || lockf(fd, F_LOCK, 0) == 0));
    barrier();
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    way = &ways[AT];
    CHECK(try_write(fh, INTS(rank * N), (struct slots){rank * N, 1, N}));
    close_and_check(&fh);
    REQUIRE(close(fd) == 0);
}

/* An independent call comes between the start and the end of a write under a group lock. */
static void pending_write_is_read_back(void)
{
    const struct slots own = cyclic(ranks, N), other = {N * ranks + rank, ranks, 1};
    MPI_Request request = MPI_REQUEST_NULL;
    int *values = new_values(own), done = 0;
    MPI_File fh = open_watched(MPI_COMM_WORLD, 3 * N * ranks, MPI_MODE_RDWR,
                               "oceanfs_group_lock=enable;cb_nodes=1");
    set_cyclic_view(fh, ranks);
    way = &ways[AT_ALL];
    CHECK(try_write(fh, 2 * N, (struct slots){2 * N * ranks + rank, ranks, N}));
    way = &ways[AT];
    CHECK(MPI_File_iwrite_at_all(fh, 0, values, N, MPI_INT, &request));
    while (CHECK(MPI_Test(&request, &done, MPI_STATUS_IGNORE)) && !done)
        CHECK(try_read(fh, N, other, old_value));
    record(own, WRITTEN);
    CHECK(try_read(fh, 0, own, new_value));
    free(values);
    close_and_check(&fh);
}

static void a_site_may_vouch_for_its_locks(void)
{
    MPI_File fh = open_watched(MPI_COMM_SELF, N * (ranks + 1), MPI_MODE_RDWR,
                               "oceanfs_file_system= Coherent");
    EXPECT_TEXT(hint_of(fh, "oceanfs_file_system"), "coherent");
    CHECK(MPI_File_close(&fh));
    barrier();
    fh = open_file(MPI_MODE_RDWR, "oceanfs_file_system=coherent;romio_ds_write=enable");
    spy_reset();
    set_cyclic_view(fh, ranks + 1);
    EXPECT(spy_count(CALL_TRY_LOCK), 1);
    way = &ways[AT];
    for (int turn = 0; turn < ranks; turn++, barrier())
        if (turn == rank)
            CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    EXPECT(spy_count(CALL_LOCK), 1);
    close_and_check(&fh);
}

/* A client may go on saying that the name is missing, until it is asked to create it. */
static void missing_name_is_looked_up_again(void)
{
    for (int times = 1; times < 3; times++) {
        seed_file(0, 4);
        spy_watch(posix_path);
        if (rank > 0)
            spy_fail(CALL_OPEN, 0, times, ENOENT);
        MPI_File fh = open_file(MPI_MODE_RDWR, "");
        EXPECT(spy_failures(), rank > 0 ? times : 0);
        close_and_check(&fh);
    }
}

/* Read-modify-write must see what was written while nobody locked. */
static void holes_flush_earlier_writes(void)
{
    MPI_File fh =
        open_watched(MPI_COMM_WORLD, BLOCK * ranks, MPI_MODE_WRONLY,
                     "oceanfs_file_system=BeeGFS;oceanfs_group_lock=disable;romio_ds_write=enable");
    way = &ways[AT];
    CHECK(try_write(fh, INTS(rank * BLOCK), (struct slots){rank * BLOCK, 1, BLOCK}));
    EXPECT(spy_count(CALL_CLOSE_COPY), 0);
    set_cyclic_view(fh, ranks + 1);
    EXPECT(spy_count(CALL_CLOSE_COPY), 1);
    EXPECT(spy_count(CALL_SYNC), 0);
    close_and_check(&fh);
}

/* When all ranks write large pieces themselves, none reads, modifies and writes. */
static void large_pieces_need_no_lock(void)
{
    const struct slots own = {rank * BLOCK, 1, BLOCK};
    MPI_File fh = open_watched(MPI_COMM_WORLD, BLOCK * ranks, MPI_MODE_RDWR, blocks);
    CHECK(try_view(fh, INTS(own.first), with_extent(int_run(BLOCK), BLOCK * ranks)));
    way = &ways[AT_ALL];
    CHECK(try_write(fh, 0, own));
    EXPECT(spy_count(CALL_WRITE), 1);
    EXPECT(spy_count(CALL_LOCK), 0);
    close_and_check(&fh);
}

/* Its client might widen a write to a page, or keep it back. */
static void unknown_is_not_trusted(void)
{
    MPI_File fh = open_watched(MPI_COMM_SELF, N * ranks, MPI_MODE_RDWR, "");
    way = &ways[AT];
    EXPECT_TEXT(hint_of(fh, "oceanfs_file_system"), "automatic");
    EXPECT_TEXT(hint_of(fh, "romio_visibility_immediate"), "true");
    CHECK(try_write(fh, INTS(rank * N), (struct slots){rank * N, 1, N}));
    EXPECT(spy_dirty(), false);
    close_and_check(&fh);
}

/* MooseFS's client keeps what a descriptor has read, and learns late of another host's write. */
static void fuse_reads_through_a_new_descriptor(void)
{
    MPI_File fh =
        open_watched(MPI_COMM_WORLD, N * ranks, MPI_MODE_RDONLY, "oceanfs_file_system=FUSE");
    way = &ways[AT];
    for (int round = 1; round < 4; round++) {
        CHECK(MPI_File_sync(fh));
        CHECK(try_read(fh, 0, (struct slots){0, 1, N}, old_value));
        EXPECT(spy_count(CALL_OPEN), 1 + round);
    }
    spy_reset();
    CHECK(MPI_File_close(&fh));
    EXPECT(spy_count(CALL_CLOSE), 2);
}

static atomic_int most_cores;

static void note_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > most_cores)
        most_cores = CPU_COUNT(&cores);
}

/* It must be the job's first case. */
static void workers_use_the_nodes_cores(void)
{
    cpu_set_t allowed, own;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    if (CPU_COUNT(&allowed) < ranks) {
        skip_case("it needs a core for each rank");
        return;
    }
    CPU_ZERO(&own);
    for (int core = 0, passed = 0; passed <= rank; core++)
        if (CPU_ISSET(core, &allowed) && passed++ == rank)
            CPU_SET(core, &own);
    REQUIRE(sched_setaffinity(0, sizeof own, &own) == 0);

    MPI_File fh = open_watched(MPI_COMM_WORLD, 0, MPI_MODE_RDWR, "cb_nodes=1");
    spy_before_transfer(note_cores);
    set_cyclic_view(fh, ranks);
    CHECK(try_write(fh, 0, cyclic(ranks, 100000)));
    EXPECT(most_cores, rank == 0 ? ranks : 0);
    REQUIRE(sched_getaffinity(0, sizeof own, &own) == 0);
    EXPECT(CPU_COUNT(&own), 1);
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(locks_are_tried_once, ONCE, 2),
        CASE(only_the_program_allows_sieving, ONCE, 2),
        CASE(a_site_may_vouch_for_its_locks, ONCE, 2),
        CASE(another_programs_lock_stops_nothing, ONCE, 1),
        CASE(pending_write_is_read_back, ONCE, 2),
        CASE(own_parts_need_no_flush, ONCE, 2),
        CASE(aggregators_flush_in_a_group, ONCE, 2),
        CASE(overwriting_flushes_first, ONCE, 2),
        CASE(holes_flush_earlier_writes, ONCE, 2),
        CASE(large_pieces_need_no_lock, ONCE, 2),
        CASE(missing_name_is_looked_up_again, ON_REQUEST, 2),
        CASE(fuse_reads_through_a_new_descriptor, ONCE, 1),
        CASE(workers_use_the_nodes_cores, ON_REQUEST, 2),
        CASE(unknown_is_not_trusted, ON_REQUEST, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
