/*
 * Faults that users of other MPI libraries have met, each widened to its kind: reading and
 * writing, in every way, on every path.  Section numbers are those of MPI 3.1.
 */
#define _GNU_SOURCE
#include "slots.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Reads and then writes the slots, through a view that must lead to them. */
static void round_trip(MPI_Offset displacement, MPI_Datatype filetype, struct slots slots)
{
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, displacement, filetype));
    CHECK(try_read(fh, 0, slots, old_value));
    CHECK(try_write(fh, 0, slots));
    close_and_check(&fh);
}

/* ---- Datatypes ---- */

/* Zero-length blocks in a filetype select nothing and displace nothing (4.1.2, 13.3). */
static void zero_len_blocks(void)
{
    int stride = ranks + 1;
    int lengths[] = {0, 0, 1, 0, 1, 0};
    int starts[] = {0, 1, 2 + rank, 1 + stride, 2 + stride + rank, 2 * stride + 1};
    MPI_Datatype type;
    seed_file(0, 8 * stride);
    CHECK(MPI_Type_indexed(LENGTH(starts), lengths, starts, MPI_INT, &type));
    round_trip(0, with_extent(type, 2 * stride), (struct slots){2 + rank, stride, 7});
}

/* A rank with an empty view, no buffer and count 0 may join any call (13.4.5). */
static void empty_rank(void)
{
    seed_file(0, 900 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    /* On the last turn every rank is empty. */
    for (int turn = 0; turn < 3; turn++) {
        MPI_Status status;
        bool empty = turn == 2 || rank == turn * (ranks - 1);
        struct slots slots = {rank + turn * 400 * ranks, ranks, 400};
        CHECK(try_view(fh, INTS(slots.first), empty ? int_run(0) : every_nth_int(ranks)));
        if (!empty) {
            CHECK(try_read(fh, 0, slots, old_value));
            CHECK(try_write(fh, 0, slots));
        }
        for (enum direction direction = READ; empty && direction <= WRITE; direction++) {
            CHECK(transfer(direction, fh, 0, NULL, 0, MPI_INT, &status));
            EXPECT(bytes_in(&status), 0);
        }
    }
    close_and_check(&fh);
}

/* Setting a view puts the file pointer at 0, even when the view selects nothing (13.3). */
static void empty_view_position(void)
{
    MPI_Offset position = -1;
    seed_file(0, 8);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    for (int padded = 0; padded < 2; padded++) {
        CHECK(MPI_File_seek(fh, rank % 2 || !padded ? 4 : 0, MPI_SEEK_SET));
        CHECK(try_view(fh, 8, padded ? int_run(rank % 2) : with_extent(int_run(rank % 2), 2)));
        CHECK(MPI_File_get_position(fh, &position));
        EXPECT(position, 0);
    }
    close_and_check(&fh);
}

/* Subarrays joined by MPI_Type_indexed lie one whole array apart (4.1.2, 4.1.3). */
static void indexed_subarrays(void)
{
    int sizes[] = {4, ranks}, column[] = {4, 1}, start[] = {0, rank};
    int lengths[] = {1, 1, 1}, arrays[] = {0, 1, 2};
    MPI_Datatype subarray, type;
    seed_file(0, 30 * ranks);
    CHECK(MPI_Type_create_subarray(2, sizes, column, start, MPI_ORDER_C, MPI_INT, &subarray));
    CHECK(MPI_Type_indexed(LENGTH(arrays), lengths, arrays, subarray, &type));
    CHECK(MPI_Type_free(&subarray));
    round_trip(0, type, cyclic(ranks, 26));
}

/* Large-count constructors and calls work like any other (MPI 4.0, 5.1). */
static void large_count_type(void)
{
#if MPI_VERSION >= 4
    MPI_Datatype type;
    seed_file(0, 800 * ranks);
    CHECK(MPI_Type_vector_c(800, 1, ranks, MPI_INT, &type));
    large_counts = true;
    round_trip(INTS(rank), type, cyclic(ranks, 800));
    large_counts = false;
#else
    skip_case("this MPI has no large-count calls");
#endif
}

/* Moves ints whose memory type is one block, some way from `origin`. */
static void transfer_displaced(bool absolute, MPI_Aint shift, bool strided)
{
    enum {
        N = 8
    };
    struct slots slots = strided ? cyclic(ranks, N) : (struct slots){rank * N, 1, N};
    int memory[3 * N] = {0}, *values = memory + N, *fresh = new_values(slots);
    void *origin = absolute ? MPI_BOTTOM : (char *)values - shift;
    seed_file(0, N * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, INTS(slots.first), every_nth_int(slots.stride)));
    if (absolute)
        CHECK(MPI_Get_address(values, &shift));
    MPI_Datatype type = committed(displaced(int_run(N), shift));
    CHECK(transfer(READ, fh, 0, origin, 1, type, MPI_STATUS_IGNORE));
    expect_values(values, slots, old_value);
    for (int i = 0; i < N; i++)
        EXPECT(memory[i] | memory[2 * N + i], 0);
    memcpy(values, fresh, N * sizeof *values);
    CHECK(transfer(WRITE, fh, 0, origin, 1, type, MPI_STATUS_IGNORE));
    record(slots, WRITTEN);
    CHECK(MPI_Type_free(&type));
    close_and_check(&fh);
    free(fresh);
}

/* A memory type may select data that lies before the buffer address (4.1). */
static void mem_negative_lb(void)
{
    transfer_displaced(false, -(MPI_Aint)INTS(8), true);
    transfer_displaced(false, -(MPI_Aint)INTS(8), false);
}

/* Or it may hold absolute addresses (4.1.12). */
static void mem_bottom(void)
{
    transfer_displaced(true, 0, false);
}

/* Displacements on both sides of 4 GiB are not cut to 32 bits (13.3).  The file is sparse. */
static void far_offset(void)
{
    const MPI_Offset base = ((MPI_Offset)1 << 32) - INTS(1000);
    MPI_Datatype type;
    seed_file(base, 1024 * ranks);
    CHECK(MPI_Type_vector(1024, 1, ranks, MPI_INT, &type));
    round_trip(0, displaced(type, (MPI_Aint)(base + INTS(rank))), cyclic(ranks, 1024));
}

/* Nor is an offset of more than 2^32 etypes. */
static void far_index(void)
{
    const MPI_Offset index = ((MPI_Offset)1 << 32) - 300;
    seed_file(INTS(index * ranks), 600 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, INTS(rank), every_nth_int(ranks)));
    CHECK(try_read(fh, index, cyclic(ranks, 600), old_value));
    CHECK(try_write(fh, index, cyclic(ranks, 600)));
    close_and_check(&fh);
}

/* ---- End of file and file pointers ---- */

static void read_past_end(MPI_File fh, int file_slots, struct slots slots)
{
    MPI_Status status;
    int *got = allocate((size_t)slots.count, sizeof *got);
    int asked = slots.count;
    CHECK(try_view(fh, INTS(slots.first), every_nth_int(slots.stride)));
    CHECK(transfer(READ, fh, 0, got, asked, MPI_INT, &status));
    while (slots.count > 0 && slots.first + (slots.count - 1) * slots.stride >= file_slots)
        EXPECT(got[--slots.count], 0);
    EXPECT(bytes_in(&status), INTS(slots.count));
    expect_values(got, slots, old_value);
    free(got);
}

/* A read that meets end of file counts only what it read, and leaves the rest (13.4.1). */
static void eof_count_coll(void)
{
    static const int sizes[] = {0, 7, 2048};
    for (int i = 0; i < LENGTH(sizes); i++) {
        seed_file(0, sizes[i]);
        MPI_File fh = open_file(MPI_MODE_RDONLY, "");
        read_past_end(fh, sizes[i], cyclic(ranks, 2500));
        read_past_end(fh, sizes[i], (struct slots){rank * 1500, 1, 1500});
        CHECK(MPI_File_close(&fh));
    }
}

/* MPI_MODE_APPEND starts both pointers at the end, but offsets still hold (13.2.1). */
static void append_shared(void)
{
    int seeded = ranks + 4, tail = new_value(seeded + rank);
    MPI_Offset own = -1, shared = -1;
    seed_file(0, seeded);
    MPI_File fh = open_file(MPI_MODE_WRONLY | MPI_MODE_APPEND, "");
    CHECK(MPI_File_get_position(fh, &own));
    CHECK(MPI_File_get_position_shared(fh, &shared));
    EXPECT(own, INTS(seeded));
    EXPECT(shared, INTS(seeded));
    barrier();
    CHECK(MPI_File_write_ordered(fh, &tail, sizeof tail, MPI_BYTE, MPI_STATUS_IGNORE));
    record((struct slots){seeded + rank, 1, 1}, WRITTEN);
    CHECK(try_write(fh, INTS(rank), cyclic(1, 1)));
    close_and_check(&fh);
}

/* ---- Holes and concurrent writers ---- */

/* A write-only write leaves the holes in its view as they were, or zero past the end (13.3). */
static void wronly_holes(void)
{
    seed_file(0, 1000 * (ranks + 1));
    MPI_File fh = open_file(MPI_MODE_WRONLY, "");
    set_cyclic_view(fh, ranks + 1);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, 1500)));
    close_and_check(&fh);
}

/* Two ranks write the same slots, so the bytes add up to the whole span though it has holes. */
static void overlap_hides_holes(void)
{
    struct slots slots = {0, 2, rank < 2 ? 1500 : 0};
    seed_file(0, 3000);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, 0, every_nth_int(2)));
    CHECK(try_write(fh, 0, slots));
    close_and_check(&fh);
}

enum {
    NEIGHBOUR_SLOTS = 500
};

/* Rank 0 sees the even slots and the others see them all. */
static MPI_File open_for_neighbours(void)
{
    seed_file(0, 2 * NEIGHBOUR_SLOTS);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, 0, every_nth_int(rank == 0 ? 2 : 1)));
    return fh;
}

static void write_odd_slot(MPI_File fh, int index)
{
    int slot = 2 * index + 1, value = new_value(slot);
    CHECK(MPI_File_write_at(fh, slot, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    record((struct slots){slot, 1, 1}, WRITTEN);
}

/* Concurrent writes to disjoint bytes all land, even inside a neighbour's holes (13.6.1). */
static void neighbour_sieve(void)
{
    MPI_Request finished;
    if (way->collective)
        return;
    MPI_File fh = open_for_neighbours();
    for (int i = 0; rank == ranks - 1 && i < NEIGHBOUR_SLOTS; i++)
        write_odd_slot(fh, i);
    CHECK(MPI_Ibarrier(MPI_COMM_WORLD, &finished));
    for (int done = 0; !done; CHECK(MPI_Test(&finished, &done, MPI_STATUS_IGNORE)))
        if (rank == 0)
            CHECK(try_write(fh, 0, cyclic(2, NEIGHBOUR_SLOTS)));
    close_and_check(&fh);
}

/* The same while the writer of the even slots is in a collective call. */
static void neighbour_of_collective(void)
{
    struct slots even = {0, 2, rank == 0 ? NEIGHBOUR_SLOTS : 0};
    int *values = new_values(even);
    MPI_File fh = open_for_neighbours();
    for (int next = 0; next < NEIGHBOUR_SLOTS; next += 10) {
        MPI_Request request;
        CHECK(MPI_File_iwrite_at_all(fh, 0, values, even.count, MPI_INT, &request));
        for (int i = next, done = 0; rank == ranks - 1 && i < next + 10; i++) {
            CHECK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
            write_odd_slot(fh, i);
        }
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    record(even, WRITTEN);
    close_and_check(&fh);
    free(values);
}

/* Reads the ints, which must all be the same, and returns them. */
static int read_uniform(MPI_File fh, int *values, int count)
{
    CHECK(transfer(READ, fh, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 1; i < count && EXPECT(values[i], values[0]);)
        i++;
    return values[0];
}

/* In atomic mode a read sees one of the overlapping writes, never a mix (13.6.1). */
static void atomic_overlap(void)
{
    enum {
        N = 1500
    };
    static int values[N];
    seed_file(0, 2 * N);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(MPI_File_set_atomicity(fh, 1));
    for (int round = 0; round < (long_run() ? 20 : 4); round++) {
        CHECK(try_view(fh, 0, every_nth_int(1 + round % 2)));
        for (int i = 0; i < N; i++)
            values[i] = round * ranks + rank;
        CHECK(transfer(WRITE, fh, 0, values, N, MPI_INT, MPI_STATUS_IGNORE));
        read_uniform(fh, values, N);
        barrier();
        int winner = read_uniform(fh, values, N);
        EXPECT_WITHIN(winner, round * ranks, round * ranks + ranks - 1);
        EXPECT(over_ranks(MPI_MAX, winner), winner);
    }
    CHECK(MPI_File_close(&fh));
}

/* ---- Nonblocking collectives ---- */

static void two_pending(MPI_File fh, enum direction direction, int *values, int count)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++) {
        int first = i * count, done = 0;
        if (direction == WRITE)
            CHECK(MPI_File_iwrite_at_all(fh, first, values + first, count, MPI_INT, &requests[i]));
        else
            CHECK(MPI_File_iread_at_all(fh, first, values + first, count, MPI_INT, &requests[i]));
        for (double end = MPI_Wtime() + 0.03; rank == 0 && i == 0 && !done && MPI_Wtime() < end;)
            CHECK(MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE));
    }
    CHECK(MPI_Waitall(2, requests, statuses));
    EXPECT(bytes_in(&statuses[1]), INTS(count));
}

/* Two may be pending on a handle while ranks progress unevenly (13.6.5). */
static void iwrite_two(void)
{
    enum {
        N = 2000
    };
    static int got[2 * N];
    struct slots slots = cyclic(ranks, 2 * N);
    int *values = new_values(slots);
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 2 * N);
    memset(got, 0, sizeof got);
    two_pending(fh, READ, got, N);
    expect_values(got, slots, old_value);
    two_pending(fh, WRITE, values, N);
    record(slots, WRITTEN);
    close_and_check(&fh);
    free(values);
}

/* ---- I/O errors ---- */

/* Sets this process's file size limit and returns the previous one. */
static rlim_t limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    rlim_t previous = limit.rlim_cur;
    limit.rlim_cur = bytes;
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    return previous;
}

/* When a rank cannot write past a point, all return, and success means the data is stored. */
static void write_error(void)
{
    const MPI_Offset base = 512 << 20; /* keeps the limit above any shared-memory file's size */
    for (int turn = 0; turn < 3; turn++) {
        bool everyone = turn == 2, limited = everyone || rank == turn * (ranks - 1);
        seed_file(base, 0);
        MPI_File fh = open_file(MPI_MODE_RDWR, "");
        set_cyclic_view(fh, ranks);
        rlim_t previous = limited ? limit_file_size((rlim_t)base + 6001) : 0;
        int class = class_of(try_write(fh, 0, cyclic(ranks, 2000)));
        if (limited)
            limit_file_size(previous);
        if (everyone)
            EXPECT(class, MPI_ERR_IO);
        if (errors_are_agreed())
            EXPECT(over_ranks(MPI_MAX, class), class);
        close_and_check(&fh);
    }
}

/* When the path is a directory, all ranks are refused, at the open or at the read. */
static void read_error(void)
{
    MPI_File fh;
    REQUIRE(rank != 0 || mkdir(posix_path, 0755) == 0);
    barrier();
    int class = class_of(try_open(MPI_COMM_WORLD, mpi_path, MPI_MODE_RDONLY, "", &fh));
    if (class == MPI_SUCCESS) {
        CHECK(try_view(fh, INTS(rank), every_nth_int(ranks)));
        class = class_of(try_read(fh, 0, cyclic(ranks, 16), old_value));
        CHECK(MPI_File_close(&fh));
    }
    EXPECT(class != MPI_SUCCESS, true);
    EXPECT(over_ranks(MPI_MAX, class), class);
}

/* ---- Hints ---- */

/* The hints that MPI_File_get_info returns can be handed back, under deferred open (13.2.8). */
static void deferred_info(void)
{
    MPI_Info info;
    seed_file(0, 8 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "romio_no_indep_rw=true");
    CHECK(MPI_File_get_info(fh, &info));
    CHECK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", info));
    CHECK(MPI_File_set_info(fh, info));
    CHECK(MPI_Info_free(&info));
    set_cyclic_view(fh, ranks);
    CHECK(try_read(fh, 0, cyclic(ranks, 8), old_value));
    CHECK(try_write(fh, 0, cyclic(ranks, 8)));
    close_and_check(&fh);
}

/* An absurd size or count changes no result (13.2.8). */
static void cb_size_bad(void)
{
    static const char *const keys[] = {
        "cb_buffer_size",      "striping_unit",      "cb_nodes",           "cb_config_list",
        "oceanfs_window_size", "ind_rd_buffer_size", "ind_wr_buffer_size", "striping_factor",
    };
    static const char *const values[] = {
        "1",          "7",
        "4M",         "0",
        "-1",         "big",
        "2147483647", "*:0",
        "4294967296", "9999999999999999999999",
        "8E",         "9223372036854775807",
    };
    for (int i = 0; i < LENGTH(keys) * LENGTH(values); i++) {
        char hints[200];
        FORMAT(hints, "romio_cb_write=enable;romio_cb_read=enable;%s=%s", keys[i % LENGTH(keys)],
               values[i / LENGTH(keys)]);
        way = &ways[i / LENGTH(keys) % 2 == i % 2 ? AT_ALL : I_ALL];
        set_context("cb_size_bad, %s", hints);
        MPI_File fh = open_cyclic(MPI_MODE_RDWR, hints, 12);
        CHECK(try_read(fh, 0, cyclic(ranks, 12), old_value));
        CHECK(try_write(fh, 0, cyclic(ranks, 6)));
        way = &ways[AT];
        CHECK(try_read(fh, 6, (struct slots){6 * ranks + rank, ranks, 6}, old_value));
        CHECK(try_write(fh, 6, (struct slots){6 * ranks + rank, ranks, 6}));
        close_and_check(&fh);
    }
}

/* The end of one copy of a filetype and the start of the next make one stretch, whose ends are
 * better aligned than its middle. */
static void tiles_that_touch(void)
{
    MPI_Datatype ends;
    struct slots own = {4 * rank + 2, 1, 2};
    seed_file(0, 4 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(MPI_Type_vector(2, 1, 2, MPI_INT, &ends));
    CHECK(try_view(fh, INTS(4 * rank), ends));
    CHECK(try_write(fh, 1, own));
    CHECK(try_read(fh, 1, own, new_value));
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(zero_len_blocks, EACH_WAY, 1),  CASE(empty_rank, EACH_WAY, 2),
        CASE(empty_view_position, ONCE, 1),  CASE(indexed_subarrays, EACH_WAY, 1),
        CASE(tiles_that_touch, EACH_WAY, 1), CASE(large_count_type, EACH_WAY, 1),
        CASE(mem_negative_lb, EACH_WAY, 1),  CASE(mem_bottom, EACH_WAY, 1),
        CASE(far_offset, EACH_WAY, 1),       CASE(far_index, EACH_WAY, 1),
        CASE(eof_count_coll, EACH_WAY, 1),   CASE(append_shared, EACH_WAY, 1),
        CASE(wronly_holes, EACH_WAY, 1),     CASE(overlap_hides_holes, EACH_WAY, 2),
        CASE(neighbour_sieve, EACH_WAY, 2),  CASE(neighbour_of_collective, EACH_TUNING, 2),
        CASE(atomic_overlap, EACH_WAY, 2),   CASE(iwrite_two, EACH_TUNING, 2),
        CASE(write_error, EACH_WAY, 2),      CASE(read_error, EACH_WAY, 1),
        CASE(deferred_info, EACH_WAY, 2),    CASE(cb_size_bad, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
