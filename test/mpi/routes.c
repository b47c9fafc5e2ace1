/*
 * Calls that take a shorter way than two-phase I/O of everything.  Each case checks the bytes, and
 * routes.test checks in its report that it took that way.
 */
#define _POSIX_C_SOURCE 200809L
#include "slots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static MPI_File open_as_ints(int count, const char *hints)
{
    seed_file(0, count);
    MPI_File fh = open_file(MPI_MODE_RDWR, hints);
    CHECK(try_view(fh, 0, int_run(1)));
    return fh;
}

/* One large piece a rank, which starts and ends inside a block. */
static void ragged_edges(void)
{
    enum {
        N = 1000003
    };
    MPI_File fh = open_as_ints(N * ranks + 10, "striping_unit=64K");
    CHECK(try_write(fh, 5 + rank * N, (struct slots){5 + rank * N, 1, N}));
    close_and_check(&fh);
}

/* On hosts that write behind, the size and the order of two such calls need flushes. The second
 * call gives each piece to the next rank. */
static void ragged_edges_twice(void)
{
    enum {
        N = 200003
    };
    struct slots slots = {(rank + 1) % ranks * N, 1, N};
    int *zeros = allocate(N, sizeof *zeros);
    MPI_Offset size = 0;
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_WRONLY, "striping_unit=64K");
    CHECK(MPI_File_write_at_all(fh, INTS(rank * N), zeros, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_get_size(fh, &size));
    EXPECT(size, INTS(N * ranks));
    CHECK(try_write(fh, INTS(slots.first), slots));
    free(zeros);
    close_and_check(&fh);
}

/* Several such pieces, from memory with gaps. */
static void ragged_pieces(void)
{
    enum {
        N = 100003,
        PIECES = 3
    };
    int *spaced = allocate(2 * (size_t)N * PIECES, sizeof *spaced);
    MPI_Datatype type = committed(every_nth_int(2));
    MPI_File fh = open_as_ints(N * PIECES * ranks, "striping_unit=16K");
    CHECK(try_view(fh, INTS(N * rank), with_extent(int_run(N), N * ranks)));
    for (int i = 0; i < N * PIECES; i++)
        spaced[2 * i] = new_value((i / N * ranks + rank) * N + i % N);
    CHECK(transfer(WRITE, fh, 0, spaced, N * PIECES, type, MPI_STATUS_IGNORE));
    for (int piece = 0; piece < PIECES; piece++)
        record((struct slots){(piece * ranks + rank) * N, 1, N}, WRITTEN);
    CHECK(MPI_Type_free(&type));
    free(spaced);
    close_and_check(&fh);
}

/* All ranks read the same ints, once within the file and once past its end. */
static void common_read(void)
{
    enum {
        N = 600000 /* for several broadcasts, and a short last one */
    };
    int *values = allocate(N, sizeof *values);
    MPI_Status status;
    MPI_File fh = open_as_ints(N + 7, "oceanfs_file_system=coherent");
    CHECK(try_read(fh, 7, (struct slots){7, 1, N}, old_value));
    CHECK(MPI_File_read_at_all(fh, N, values, N, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(7));
    expect_values(values, (struct slots){N, 1, 7}, old_value);
    EXPECT(values[7] | values[N - 1], 0);
    free(values);
    close_and_check(&fh);
}

/* Each call covers a few blocks for each aggregator, and shares its last with the next call. */
static void few_rows(void)
{
    enum {
        N = 60000
    };
    MPI_File fh =
        open_as_ints(0, "oceanfs_file_system=coherent;striping_unit=256K;oceanfs_io_depth=8");
    set_cyclic_view(fh, ranks);
    for (int call = 0; call < 8; call++)
        CHECK(try_write(fh, call * N, (struct slots){call * N * ranks + rank, ranks, N}));
    for (int call = 0; call < 8; call++)
        CHECK(try_read(fh, call * N, (struct slots){call * N * ranks + rank, ranks, N}, new_value));
    close_and_check(&fh);
}

enum {
    CALLS = 100,
    RECORD = 30
};

static struct slots record_of(int call)
{
    return (struct slots){(call * ranks + rank) * RECORD, 1, RECORD};
}

static void series(void)
{
    MPI_File fh = open_as_ints(CALLS * RECORD * ranks, "");
    for (int call = 0; call < CALLS; call++)
        CHECK(try_write(fh, record_of(call).first, record_of(call)));
    close_and_check(&fh);
}

/* In every fifth call the last rank does something else. The last call is short. */
static void broken_series(void)
{
    MPI_File fh = open_as_ints(0, "");
    MPI_Offset size = 0;
    int zeros[RECORD] = {0};
    for (int call = 0; call < CALLS; call++) {
        struct slots slots = record_of(call);
        int oddity = call % 5 == 4 ? call / 5 % 4 : -1;
        if (oddity == 0)
            EXPECT_CLASS(MPI_File_write_at_all(fh, slots.first, rank == ranks - 1 ? NULL : zeros,
                                               RECORD, MPI_INT, MPI_STATUS_IGNORE),
                         MPI_ERR_ARG);
        if (oddity == 1 && rank == ranks - 1)
            CHECK(MPI_File_write_at(fh, slots.first, zeros, RECORD, MPI_INT, MPI_STATUS_IGNORE));
        if (oddity == 2) {
            struct slots earlier = record_of(rank == ranks - 1 ? 0 : call);
            CHECK(try_write(fh, earlier.first, earlier));
        }
        if (call == CALLS - 1 && rank == ranks - 1)
            slots.count = 7;
        CHECK(try_write(fh, slots.first, slots));
    }
    CHECK(MPI_File_get_size(fh, &size));
    EXPECT(size, INTS((CALLS * ranks - 1) * RECORD + 7));
    close_and_check(&fh);
}

enum {
    WITH_HOLES = 500000
};

static MPI_File open_with_holes(void)
{
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    set_cyclic_view(fh, ranks + 1);
    return fh;
}

static void holes_in_a_new_file(void)
{
    MPI_File fh = open_with_holes();
    CHECK(try_write(fh, 0, cyclic(ranks + 1, WITH_HOLES)));
    close_and_check(&fh);
}

/* The handle cannot know of these bytes. */
static void holes_that_another_filled(void)
{
    MPI_File fh = open_with_holes();
    if (rank == 0) {
        struct slots slot = {WITH_HOLES / 2 * (ranks + 1) + ranks, 1, 1};
        int fd = open(posix_path, O_WRONLY), value = new_value(slot.first);
        EXPECT(pwrite(fd, &value, sizeof value, INTS(slot.first)), sizeof value);
        EXPECT(close(fd), 0);
        record(slot, WRITTEN);
    }
    barrier();
    CHECK(try_write(fh, 0, cyclic(ranks + 1, WITH_HOLES)));
    close_and_check(&fh);
}

/* The first rank has a few pieces far apart, and the others many close together. */
static void one_sparse_rank(void)
{
    struct slots slots = rank == 0 ? (struct slots){0, 300000 * ranks, 3} : cyclic(ranks, 2000);
    MPI_File fh = open_as_ints(700000 * ranks, "");
    set_cyclic_view(fh, slots.stride);
    CHECK(try_read(fh, 0, slots, old_value));
    CHECK(try_write(fh, 0, slots));
    close_and_check(&fh);
}

/* Each rank is sparse, but they all write the same two blocks. */
static void two_far_variables(void)
{
    struct slots slots = {rank, 4000000, 2};
    MPI_File fh = open_as_ints(slots.stride + ranks, "");
    set_cyclic_view(fh, slots.stride);
    CHECK(try_write(fh, 0, slots));
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(ragged_edges, ONCE, 2),
        CASE(ragged_edges_twice, ONCE, 2),
        CASE(ragged_pieces, ONCE, 2),
        CASE(common_read, ONCE, 2),
        CASE(few_rows, ONCE, 2),
        CASE(series, ONCE, 2),
        CASE(broken_series, ONCE, 2),
        CASE(holes_in_a_new_file, ONCE, 2),
        CASE(holes_that_another_filled, ONCE, 2),
        CASE(one_sparse_rank, ONCE, 3),
        CASE(two_far_variables, ONCE, 2),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
