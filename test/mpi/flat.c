/*
 * Contiguous calls, repeated on one handle, and with buffers that lie anywhere in a page.
 */
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL = 24,
    LARGE = 40000, /* ints; a rank writes so many on its own */
    PAGE_INTS = 1024,
    MOST = 150 * PAGE_INTS,
};

static struct slots block(int count)
{
    return (struct slots){rank * count, 1, count};
}

/* Opens a seeded file with a view of all its ints, and makes the first call. */
static MPI_File open_warm(int count)
{
    seed_file(0, count);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, 0, int_run(1)));
    CHECK(try_read(fh, rank, block(1), old_value));
    barrier();
    return fh;
}

static void expect_pointer(MPI_File fh, MPI_Offset want)
{
    MPI_Offset position = -1;
    CHECK(MPI_File_get_position(fh, &position));
    EXPECT(position, way->moves_pointer ? want : 0);
}

/* A buffer that lies `lead` ints further into its page than the slots lie in theirs, among zeros.
 * It lasts until the next call. */
static int *placed(struct slots slots, int lead)
{
    static _Alignas(4096) int pages[MOST + 3 * PAGE_INTS];

    memset(pages, 0, sizeof pages);
    return pages + PAGE_INTS + slots.first % PAGE_INTS + lead;
}

/* As try_read and try_write do, but with the caller's buffer. */
static int try_block(MPI_File fh, enum direction direction, struct slots own)
{
    int *values = placed(own, 0);

    for (int i = 0; direction == WRITE && i < own.count; i++)
        values[i] = new_value(own.first + i);
    int code = transfer(direction, fh, own.first, values, own.count, MPI_INT, MPI_STATUS_IGNORE);
    if (direction == WRITE)
        record(own, code == MPI_SUCCESS ? WRITTEN : PERHAPS_WRITTEN);
    else if (code == MPI_SUCCESS)
        expect_values(values, own, old_value);
    return code;
}

/* A rank that is done at once may still have to serve the others as their aggregator. */
static void some_ranks_go_alone(void)
{
    for (int turn = 0; turn < 2; turn++) {
        MPI_File fh = open_warm(LARGE * ranks);
        bool alone = rank % 2 == turn;
        struct slots own = {rank * LARGE, 1, alone ? LARGE : SMALL};

        CHECK(try_block(fh, WRITE, own));
        expect_pointer(fh, own.first + own.count);
        CHECK(try_view(fh, 0, every_nth_int(alone ? 1 : 2)));
        struct slots seen = alone ? own : (struct slots){own.first, 2, SMALL / 2};
        CHECK(try_read(fh, own.first / seen.stride, seen, new_value));
        close_and_check(&fh);
    }
}

static void end_of_file(void)
{
    int got[SMALL] = {0};
    MPI_Status status;
    MPI_File fh = open_warm(SMALL + 5);
    struct slots present = {rank * SMALL, 1, rank == 0 ? SMALL : rank == 1 ? 5 : 0};

    CHECK(transfer(READ, fh, present.first, got, SMALL, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(present.count));
    expect_values(got, present, old_value);
    for (int i = present.count; i < SMALL; i++)
        EXPECT(got[i], 0);
    expect_pointer(fh, present.first + SMALL);
    close_and_check(&fh);
}

/* The last that makes a system call, which depends on who aggregates. The file stays as it is. */
static int transferring_rank(MPI_File fh, enum direction direction, enum call call)
{
    struct slots own = block(LARGE);
    int *values = placed(own, 0);

    for (int i = 0; i < own.count; i++)
        values[i] = old_value(own.first + i);
    spy_reset();
    CHECK(transfer(direction, fh, own.first, values, own.count, MPI_INT, MPI_STATUS_IGNORE));
    return (int)over_ranks(MPI_MAX, spy_count(call) > 0 ? rank : -1);
}

static void one_rank_fails(void)
{
    struct slots own = block(LARGE);
    MPI_File fh = open_warm(LARGE * ranks);

    for (enum direction direction = READ; direction <= WRITE; direction++) {
        enum call call = direction == WRITE ? CALL_WRITE : CALL_READ;
        int victim = transferring_rank(fh, direction, call);
        REQUIRE(victim >= 0);
        spy_reset();
        if (rank == victim)
            spy_fail(call, 0, 1, EIO);
        bool told = rank == victim || errors_are_agreed();
        EXPECT_CLASS(try_block(fh, direction, own), told ? MPI_ERR_IO : MPI_SUCCESS);
        if (!way->nonblocking)
            expect_pointer(fh, own.first + (told ? 0 : own.count));
        CHECK(try_block(fh, direction, own));
    }
    close_and_check(&fh);
}

static void round_trip_at(int lead)
{
    enum {
        MISSING = 7
    };
    struct slots own = block(MOST), present = own;
    int *values = placed(own, lead), *fresh = new_values(own);
    MPI_Status status;
    MPI_File fh = open_warm(MOST * ranks - MISSING);
    present.count -= rank == ranks - 1 ? MISSING : 0;
    CHECK(transfer(READ, fh, own.first, values, MOST, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(present.count));
    expect_values(values, present, old_value);
    EXPECT(values[-1] | values[present.count], 0);

    memcpy(values, fresh, INTS(MOST));
    CHECK(transfer(WRITE, fh, own.first, values, MOST, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(MOST));
    record(own, WRITTEN);
    close_and_check(&fh);
    free(fresh);
}

static void any_place_in_a_page(void)
{
    for (way = &ways[AT_ALL]; way <= &ways[POINTER]; way++)
        for (int lead = -4; lead <= 4; lead += 4)
            round_trip_at(lead);
    way = ways;
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(some_ranks_go_alone, EACH_COLLECTIVE, 2),
        CASE(end_of_file, EACH_WAY, 1),
        CASE(one_rank_fails, EACH_WAY, 2),
        CASE(any_place_in_a_page, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
