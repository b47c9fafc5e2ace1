/* What decides whether the driver scales, as counts and sizes, which are not noisy. */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 4096,
    KIB_A_MIB = 1024
};

/* ---- Who writes a block ---- */

/* Block b counts as unit b mod `units`. */
static int block_bytes, units = MOST_BLOCKS, written[MOST_BLOCKS];
static pthread_mutex_t noting = PTHREAD_MUTEX_INITIALIZER; /* workers write too */

static void note_write(off_t offset, size_t bytes)
{
    REQUIRE((offset + (off_t)bytes) / block_bytes < MOST_BLOCKS);
    pthread_mutex_lock(&noting);
    for (off_t block = offset / block_bytes; block * block_bytes < offset + (off_t)bytes; block++)
        written[block % units] = 1;
    pthread_mutex_unlock(&noting);
}

/* Of the blocks written since the last call, none may have had writers on two nodes. */
static void expect_one_node_a_block(MPI_Comm node)
{
    int place = 0, blocks = 0;
    CHECK(MPI_Comm_rank(node, &place));
    CHECK(MPI_Allreduce(MPI_IN_PLACE, written, MOST_BLOCKS, MPI_INT, MPI_MAX, node));
    if (place != 0)
        memset(written, 0, sizeof written);
    CHECK(MPI_Allreduce(MPI_IN_PLACE, written, MOST_BLOCKS, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    for (int block = 0; block < MOST_BLOCKS; block++) {
        EXPECT_WITHIN(written[block], 0, 1);
        blocks += written[block];
    }
    EXPECT(blocks > 0, true);
    memset(written, 0, sizeof written);
}

/* Three calls, each of `count` ints a rank, interleaved or one unaligned piece after another. */
static void watch_blocks(MPI_Comm node, const char *hints, bool interleaved, int count)
{
    set_context("one_node_writes_a_block, hints \"%s\", %d ints", hints, count);
    seed_file(0, 0);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_WRONLY, hints);
    block_bytes = (int)strtol(hint_of(fh, "striping_unit"), NULL, 10);
    REQUIRE(block_bytes > 0);
    spy_on_write(note_write);
    for (int call = 0; call < 3; call++) {
        int first = 5 + call * count * ranks + (interleaved ? rank : rank * count);
        struct slots slots = {first, interleaved ? ranks : 1, count};
        CHECK(try_view(fh, INTS(first), every_nth_int(slots.stride)));
        CHECK(try_write(fh, 0, slots));
        expect_one_node_a_block(node);
    }
    spy_reset();
    close_and_check(&fh);
}

static void one_node_writes_a_block(void)
{
    MPI_Comm node;
    int neighbours = 0;
    CHECK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    CHECK(MPI_Comm_size(node, &neighbours));
    EXPECT(neighbours < ranks, true);
    watch_blocks(node, "", true, 150000);
    watch_blocks(node, "", false, 47008 / 4);
    watch_blocks(node, "striping_unit=1000;cb_buffer_size=4096", true, 3001);
    watch_blocks(node, "striping_unit=65536;cb_buffer_size=5000;cb_nodes=5", true, 20001);
    watch_blocks(node, "striping_unit=4096;romio_cb_write=enable;cb_nodes=64", false, 5003);
    CHECK(MPI_Comm_free(&node));
}

/* The directory gives files five stripes of 64 KiB, and a lock covers all of one server's. */
static void one_node_writes_a_server(void)
{
    MPI_Comm node;
    CHECK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    units = 5;
    watch_blocks(node, "striping_unit=64K", true, 50000);
    watch_blocks(node, "striping_unit=64K;cb_buffer_size=5000", true, 20001);
    watch_blocks(node, "striping_unit=64K", false, 4 * 65536);
    CHECK(MPI_Comm_free(&node));
}

/* ---- Memory ---- */

static bool skip_if_sanitized(void)
{
    bool sanitized = dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
    if (sanitized)
        skip_case("AddressSanitizer has its own allocator");
    return sanitized;
}

/* Writes and reads 8-byte pieces, described as one large vector. */
static void move_pieces(double *pieces, int count)
{
    MPI_Datatype filetype;
    next_file();
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    CHECK(MPI_Type_vector(count, 1, ranks, MPI_DOUBLE, &filetype));
    CHECK(
        MPI_File_set_view(fh, 8 * rank, MPI_DOUBLE, committed(filetype), "native", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&filetype));
    CHECK(MPI_File_write_at_all(fh, 0, pieces, count, MPI_DOUBLE, MPI_STATUS_IGNORE));
    pieces[count - 1] = -1;
    CHECK(MPI_File_read_at_all(fh, 0, pieces, count, MPI_DOUBLE, MPI_STATUS_IGNORE));
    EXPECT(pieces[count - 1], count - 1);
    CHECK(MPI_File_close(&fh));
}

/* Run it first in a job, since the peak is the process's and earlier cases would have raised it. */
static void memory_ignores_the_request(void)
{
    int small = (16 << 20) / 8 / ranks;
    if (skip_if_sanitized())
        return;
    double *pieces = allocate(10 * (size_t)small, sizeof *pieces);
    /* The network's own buffers, made when ranks first speak, are not the driver's. */
    CHECK(MPI_Alltoall(pieces, 4096, MPI_DOUBLE, pieces + small, 4096, MPI_DOUBLE, MPI_COMM_WORLD));
    for (int i = 0; i < 10 * small; i++)
        pieces[i] = i;
    long before = status_kib("VmRSS:");
    move_pieces(pieces, small);
    long extra_for_small = status_kib("VmHWM:") - before;
    move_pieces(pieces, 10 * small);
    long extra_for_tenfold = status_kib("VmHWM:") - before;
    EXPECT_WITHIN(extra_for_tenfold, 0, 32 * KIB_A_MIB);
    /* One byte for each of the extra pieces would be more than this. */
    EXPECT_WITHIN(extra_for_tenfold - extra_for_small, -KIB_A_MIB, 2 * KIB_A_MIB);
    free(pieces);
}

static long heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

enum {
    HANDLES = 4
};

/* The heap that this rank holds for each open file that has a collective write under way. */
static long heap_for_a_file(MPI_Comm comm)
{
    static const int values[200];
    MPI_File handles[HANDLES];
    MPI_Request requests[HANDLES];
    int place = 0, size = 0;
    CHECK(MPI_Comm_rank(comm, &place));
    CHECK(MPI_Comm_size(comm, &size));
    long held = -heap_bytes();
    for (int i = 0; i < HANDLES; i++) {
        handles[i] = open_on(comm, mpi_path, MPI_MODE_WRONLY | MPI_MODE_CREATE, "");
        CHECK(try_view(handles[i], INTS(place), every_nth_int(size)));
        CHECK(MPI_File_write_all(handles[i], values, LENGTH(values), MPI_INT, MPI_STATUS_IGNORE));
    }
    for (int i = 0; i < HANDLES; i++) {
        requests[i] = MPI_REQUEST_NULL;
        /* Else the rank would sieve, across the pieces of all the others. */
        if (collectives_progress())
            CHECK(MPI_File_iwrite_all(handles[i], values, LENGTH(values), MPI_INT, &requests[i]));
    }
    held += heap_bytes();
    for (int i = 0; i < HANDLES; i++) {
        CHECK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        CHECK(MPI_File_close(&handles[i]));
    }
    return held / HANDLES;
}

/* What MPI itself holds for a file's communicator. */
static long heap_for_communicators(MPI_Comm comm)
{
    MPI_Comm made[HANDLES];
    long held = -heap_bytes();
    for (int i = 0; i < HANDLES; i++)
        CHECK(MPI_Comm_dup(comm, &made[i]));
    held += heap_bytes();
    for (int i = 0; i < HANDLES; i++)
        CHECK(MPI_Comm_free(&made[i]));
    return held / HANDLES;
}

/* The lesser of two tries, since MPI's own pools grow now and then. */
static long least_of(long (*measure)(MPI_Comm), MPI_Comm comm)
{
    long least = LONG_MAX;
    for (int try = 0; try < 2; try++) {
        long held = measure(comm);
        least = held < least ? held : least;
    }
    return least;
}

/* On two nodes taken in turn, the third last rank is neither its node's aggregator nor its
 * leader, in a job of all the ranks or of only the first two and last four. */
static void plain_rank_ignores_the_job(void)
{
    MPI_Comm few;
    long growth = 0;
    if (skip_if_sanitized())
        return;
    CHECK(
        MPI_Comm_split(MPI_COMM_WORLD, rank < 2 || rank >= ranks - 4 ? 0 : MPI_UNDEFINED, 0, &few));
    if (few != MPI_COMM_NULL) {
        growth -= least_of(heap_for_a_file, few) - least_of(heap_for_communicators, few);
        CHECK(MPI_Comm_free(&few));
    }
    growth += least_of(heap_for_a_file, MPI_COMM_WORLD);
    growth -= least_of(heap_for_communicators, MPI_COMM_WORLD);
    /* Less than one int for each added rank. */
    if (rank == ranks - 3)
        EXPECT_WITHIN(growth, LONG_MIN, INTS(ranks - 6) - 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(memory_ignores_the_request, ON_REQUEST, 2),
        CASE(one_node_writes_a_block, ON_REQUEST, 2),
        CASE(one_node_writes_a_server, ON_REQUEST, 2),
        CASE(plain_rank_ignores_the_job, ON_REQUEST, 32),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
