/* Individual and shared file pointers, under views with holes. */
#include "slots.h"

#include <stdlib.h>

static MPI_Offset position(MPI_File fh)
{
    MPI_Offset offset = -1;
    CHECK(MPI_File_get_position(fh, &offset));
    return offset;
}

/* The shared pointer, while no rank is moving it. */
static MPI_Offset shared_position(MPI_File fh)
{
    MPI_Offset offset = -1;
    barrier();
    CHECK(MPI_File_get_position_shared(fh, &offset));
    barrier();
    return offset;
}

/* ---- The individual pointer ---- */

static void each_call_continues_the_last(void)
{
    enum {
        N = 333
    };
    struct slots slots = cyclic(ranks, 5 * N);
    int *values = new_values(slots), *got = allocate(5 * N, sizeof *got);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 5 * N);
    CHECK(MPI_File_read(fh, got, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_iread_all(fh, got + N, N, MPI_INT, &requests[0]));
    CHECK(MPI_File_iread(fh, got + 2 * N, N, MPI_INT, &requests[1]));
    EXPECT(position(fh), 3 * N);
    CHECK(MPI_Waitall(2, requests, statuses));
    CHECK(MPI_File_read_all_begin(fh, got + 3 * N, N, MPI_INT));
    CHECK(MPI_File_read_all_end(fh, got + 3 * N, MPI_STATUS_IGNORE));
    CHECK(MPI_File_read_all(fh, got + 4 * N, N, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(got, slots, old_value);

    CHECK(MPI_File_seek(fh, -5 * N, MPI_SEEK_CUR));
    CHECK(MPI_File_write_all(fh, values, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_iwrite(fh, values + N, N, MPI_INT, &requests[0]));
    CHECK(MPI_File_iwrite_all(fh, values + 2 * N, N, MPI_INT, &requests[1]));
    CHECK(MPI_File_write(fh, values + 3 * N, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_Waitall(2, requests, statuses));
    CHECK(MPI_File_write_all_begin(fh, values + 4 * N, N, MPI_INT));
    CHECK(MPI_File_write_all_end(fh, values + 4 * N, MPI_STATUS_IGNORE));
    EXPECT(position(fh), 5 * N);
    EXPECT(shared_position(fh), 0);
    record(slots, WRITTEN);
    close_and_check(&fh);
    free(values);
    free(got);
}

/* A contiguous view with a displacement takes ROMIO's other entries than a strided one. */
static void only_pointer_calls_move_it(void)
{
    seed_file(0, 20 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    for (int strided = 0; strided < 2; strided++) {
        int stride = strided ? ranks : 1, start = strided ? 10 * ranks + rank : 10 * rank;
        struct slots slots = {start + 2 * stride, stride, 5};
        CHECK(try_view(fh, INTS(start), every_nth_int(stride)));
        CHECK(MPI_File_seek(fh, 1, MPI_SEEK_SET));
        CHECK(try_read(fh, 2, slots, old_value));
        EXPECT(position(fh), way->moves_pointer ? 7 : 1);
        CHECK(try_write(fh, 2, slots));
        EXPECT(position(fh), way->moves_pointer ? 7 : 1);
    }
    close_and_check(&fh);
}

/* After byte 10, the view has ints 1, 2 and 5 of every 7. */
static MPI_Offset byte_of(MPI_Offset etype)
{
    static const int in_tile[] = {1, 2, 5};
    return 10 + INTS(etype / 3 * 7 + in_tile[etype % 3]);
}

static void set_uneven_view(MPI_File fh)
{
    MPI_Datatype type;
    CHECK(MPI_Type_indexed(2, (int[]){2, 1}, (int[]){1, 5}, MPI_INT, &type));
    CHECK(try_view(fh, 10, with_extent(type, 7)));
}

static void seek_and_tell(void)
{
    static const MPI_Offset offsets[] = {0, 1, 2, 3, 4, 5, 6, 1000, (MPI_Offset)1 << 40};
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    set_uneven_view(fh);
    for (int i = 0; i < LENGTH(offsets); i++) {
        MPI_Offset byte = -1;
        CHECK(MPI_File_seek(fh, offsets[i] + rank, MPI_SEEK_SET));
        EXPECT(position(fh), offsets[i] + rank);
        CHECK(MPI_File_seek(fh, -rank, MPI_SEEK_CUR));
        EXPECT(position(fh), offsets[i]);
        CHECK(MPI_File_get_byte_offset(fh, offsets[i], &byte));
        EXPECT(byte, byte_of(offsets[i]));
    }
    CHECK(MPI_File_seek(fh, 2, MPI_SEEK_SET));
    EXPECT_CLASS(MPI_File_seek(fh, -3, MPI_SEEK_CUR), MPI_ERR_ARG);
    EXPECT(position(fh), 2);
    CHECK(MPI_File_close(&fh));
}

/* The end is the first etype that starts after the last byte, wherever in a tile that lies. */
static void seek_to_end(void)
{
    static const int sizes[] = {0, 9, 14, 15, 18, 22, 25, 30, 31, 34, 38, 42, 43, 1000};
    for (int i = 0; i < LENGTH(sizes); i++) {
        MPI_Offset end = 0;
        while (byte_of(end) < sizes[i])
            end++;
        seed_file(sizes[i], 0);
        MPI_File fh = open_file(MPI_MODE_RDONLY, "");
        CHECK(MPI_File_seek(fh, 0, MPI_SEEK_END));
        EXPECT(position(fh), sizes[i]);
        set_uneven_view(fh);
        CHECK(MPI_File_seek(fh, 2, MPI_SEEK_END));
        EXPECT(position(fh), end + 2);
        CHECK(MPI_File_seek_shared(fh, 0, MPI_SEEK_END));
        EXPECT(shared_position(fh), end);
        CHECK(MPI_File_close(&fh));
    }
}

/* What get_view returns is the caller's to free, and can be set again. */
static void view_comes_back(void)
{
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Offset displacement = -1;
    MPI_Datatype etype, filetype;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 9);
    CHECK(MPI_File_get_view(fh, &displacement, &etype, &filetype, representation));
    EXPECT(displacement, INTS(rank));
    EXPECT(etype == MPI_INT, true);
    EXPECT_TEXT(representation, "native");
    CHECK(try_view(fh, 0, int_run(3)));
    CHECK(try_view(fh, displacement, filetype));
    CHECK(try_write(fh, 0, cyclic(ranks, 9)));
    close_and_check(&fh);
}

/* Offsets count whole etypes, here records of two ints around a hole. */
static void derived_etype(void)
{
    MPI_Datatype etype, filetype;
    MPI_Offset byte = -1;
    seed_file(0, 24 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(MPI_Type_vector(2, 1, 2, MPI_INT, &etype));
    etype = committed(with_extent(etype, 4));
    CHECK(MPI_Type_contiguous(3, etype, &filetype));
    CHECK(MPI_Type_commit(&filetype));
    CHECK(MPI_File_set_view(fh, INTS(24 * rank), etype, filetype, "native", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&etype));
    CHECK(MPI_Type_free(&filetype));
    CHECK(try_read(fh, 1, (struct slots){24 * rank + 4, 2, 8}, old_value));
    CHECK(try_write(fh, 2, (struct slots){24 * rank + 8, 2, 6}));
    EXPECT(position(fh), way->moves_pointer ? 5 : 0);
    CHECK(MPI_File_get_byte_offset(fh, 4, &byte));
    EXPECT(byte, INTS(24 * rank + 16));
    close_and_check(&fh);
}

/* ---- The shared pointer ---- */

enum {
    RECORDS = 12,
    RECORD_INTS = 3
};

static void move_record(MPI_File fh, enum direction direction, bool nonblocking, int *ints)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    if (nonblocking && direction == WRITE)
        CHECK(MPI_File_iwrite_shared(fh, ints, RECORD_INTS, MPI_INT, &request));
    else if (nonblocking)
        CHECK(MPI_File_iread_shared(fh, ints, RECORD_INTS, MPI_INT, &request));
    else if (direction == WRITE)
        CHECK(MPI_File_write_shared(fh, ints, RECORD_INTS, MPI_INT, &status));
    else
        CHECK(MPI_File_read_shared(fh, ints, RECORD_INTS, MPI_INT, &status));
    if (nonblocking)
        CHECK(MPI_Wait(&request, &status));
    EXPECT(bytes_in(&status), INTS(RECORD_INTS));
}

/* Ranks race to write records and then to read them.  Each is whole, and is read once. */
static void race_for_records(int stride)
{
    int total = RECORDS * ranks, *seen = allocate((size_t)total, sizeof *seen);
    next_file();
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    CHECK(try_view(fh, 8, every_nth_int(stride)));
    for (int id = rank; id < total; id += ranks)
        move_record(fh, WRITE, id / ranks % 2, (int[]){id, id + 1000, id + 2000});
    EXPECT(shared_position(fh), total * RECORD_INTS);
    sync_all(fh);
    CHECK(MPI_File_seek_shared(fh, 0, MPI_SEEK_SET));
    for (int i = 0; i < RECORDS; i++) {
        int got[RECORD_INTS] = {-1};
        move_record(fh, READ, i % 2, got);
        EXPECT(got[1], got[0] + 1000);
        EXPECT(got[2], got[0] + 2000);
        if (EXPECT_WITHIN(got[0], 0, total - 1))
            seen[got[0]]++;
    }
    CHECK(MPI_Allreduce(MPI_IN_PLACE, seen, total, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    for (int id = 0; id < total; id++)
        EXPECT(seen[id], 1);
    EXPECT(position(fh), 0);
    CHECK(MPI_File_close(&fh));
    free(seen);
}

static void shared_records(void)
{
    race_for_records(1);
    race_for_records(2);
}

/* Rank r has 300 r ints, so the first has none.  The view leads to every `stride`th slot. */
static int move_in_order(MPI_File fh, enum direction direction, bool split, int done, int stride)
{
    struct slots slots = {stride * (done + 150 * rank * (rank - 1)), stride, 300 * rank};
    int *values = new_values(slots);
    MPI_Status status;
    if (direction == WRITE && split) {
        CHECK(MPI_File_write_ordered_begin(fh, values, slots.count, MPI_INT));
        CHECK(MPI_File_write_ordered_end(fh, values, &status));
    } else if (direction == WRITE) {
        CHECK(MPI_File_write_ordered(fh, values, slots.count, MPI_INT, &status));
    } else if (split) {
        CHECK(MPI_File_read_ordered_begin(fh, values, slots.count, MPI_INT));
        CHECK(MPI_File_read_ordered_end(fh, values, &status));
    } else {
        CHECK(MPI_File_read_ordered(fh, values, slots.count, MPI_INT, &status));
    }
    EXPECT(bytes_in(&status), INTS(slots.count));
    expect_values(values, slots, direction == WRITE ? new_value : old_value);
    record(slots, direction == WRITE ? WRITTEN : UNTOUCHED);
    free(values);
    return done + 150 * ranks * (ranks - 1);
}

static void ordered(void)
{
    for (int stride = 1; stride < 3; stride++) {
        int done = 0;
        seed_file(0, 600 * stride * ranks * ranks);
        MPI_File fh = open_file(MPI_MODE_RDWR, "");
        CHECK(try_view(fh, 0, every_nth_int(stride)));
        for (int step = 0; step < 4; step++)
            done = move_in_order(fh, step % 2 ? READ : WRITE, step / 2, done, stride);
        EXPECT(shared_position(fh), done);
        /* Forward first, since a lone rank has moved nothing. */
        CHECK(MPI_File_seek_shared(fh, 8, MPI_SEEK_CUR));
        CHECK(MPI_File_seek_shared(fh, -5, MPI_SEEK_CUR));
        EXPECT(shared_position(fh), done + 3);
        CHECK(try_view(fh, 0, int_run(1)));
        EXPECT(shared_position(fh), 0);
        close_and_check(&fh);
    }
}

/* In sequential mode a new view starts where the shared pointer stands. */
static void sequential_mode(void)
{
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, "");
    for (int step = 0; step < 3; step++) {
        struct slots slots = {step * ranks + rank, 1, 1};
        int value = new_value(slots.first);
        CHECK(try_view(fh, MPI_DISPLACEMENT_CURRENT, int_run(1)));
        CHECK(MPI_File_write_ordered(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        record(slots, WRITTEN);
    }
    EXPECT_CLASS(MPI_File_seek(fh, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(each_call_continues_the_last, EACH_TUNING, 1),
        CASE(only_pointer_calls_move_it, EACH_WAY, 1),
        CASE(seek_and_tell, ONCE, 1),
        CASE(seek_to_end, ONCE, 1),
        CASE(view_comes_back, ONCE, 1),
        CASE(derived_etype, EACH_WAY, 1),
        CASE(shared_records, ONCE, 1),
        CASE(ordered, EACH_TUNING, 1),
        CASE(sequential_mode, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
