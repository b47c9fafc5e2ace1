/*
 * One rank's mistake in a collective call: an error of one class on all ranks, never a hang, and a
 * handle that still works.
 */
#include "slots.h"

#include <limits.h>
#include <stdlib.h>

enum {
    COUNT = 50,
    CREATE = MPI_MODE_RDWR | MPI_MODE_CREATE
};

static bool is_culprit(void)
{
    return rank == ranks - 1;
}

static void finish(MPI_File *fh)
{
    CHECK(try_write(*fh, 0, cyclic(ranks, COUNT)));
    close_and_check(fh);
}

struct mistake {
    int count;
    MPI_Datatype type;
    bool null_buffer;
    int class;
};

/* The other ranks have no data, so that the file is known afterwards. */
static void make_mistake(MPI_File fh, struct mistake mistake)
{
    int values[4] = {0};
    struct mistake own = is_culprit() ? mistake : (struct mistake){.type = MPI_INT};
    void *buffer = own.null_buffer ? NULL : values;
    int want = is_culprit() || errors_are_agreed() ? mistake.class : MPI_SUCCESS;

    for (int direction = READ; direction <= WRITE; direction++)
        EXPECT_CLASS(transfer(direction, fh, 0, buffer, own.count, own.type, MPI_STATUS_IGNORE),
                     want);
    if (way != &ways[AT_ALL] && way != &ways[ALL])
        return;
    EXPECT_CLASS(MPI_File_write_ordered(fh, buffer, own.count, own.type, MPI_STATUS_IGNORE), want);
    EXPECT_CLASS(MPI_File_read_ordered_begin(fh, buffer, own.count, own.type), want);
}

static void bad_data(void)
{
    MPI_Datatype uncommitted, spaced = committed(every_nth_int(2));
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", COUNT);

    CHECK(MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted));
    for (int large = 0; large < 2; large++) {
        large_counts = large;
        make_mistake(fh, (struct mistake){-1, MPI_INT, false, MPI_ERR_COUNT});
        make_mistake(fh, (struct mistake){1, MPI_DATATYPE_NULL, false, MPI_ERR_TYPE});
        make_mistake(fh, (struct mistake){.count = 1, .class = MPI_ERR_TYPE});
        make_mistake(fh, (struct mistake){1, MPI_INT, true, MPI_ERR_ARG});
        make_mistake(fh, (struct mistake){2, spaced, true, MPI_ERR_ARG});
        make_mistake(fh, (struct mistake){1, uncommitted, false, MPI_ERR_TYPE});
    }
    large_counts = false;
    if (!way->moves_pointer)
        EXPECT_CLASS(
            transfer(WRITE, fh, is_culprit() ? -1 : 0, NULL, 0, MPI_INT, MPI_STATUS_IGNORE),
            is_culprit() || errors_are_agreed() ? MPI_ERR_ARG : MPI_SUCCESS);
    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_INT, is_culprit() ? uncommitted : MPI_INT, "native",
                                   MPI_INFO_NULL),
                 MPI_ERR_TYPE);
    CHECK(MPI_Type_free(&uncommitted));
    CHECK(MPI_Type_free(&spaced));
    finish(&fh);
}

static void bad_numbers(void)
{
    MPI_Offset number = is_culprit() ? -4 : 0;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", COUNT);

    EXPECT_CLASS(MPI_File_set_size(fh, number), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_preallocate(fh, number), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_set_view(fh, number, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                 MPI_ERR_ARG);
    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_INT, is_culprit() ? MPI_DATATYPE_NULL : MPI_INT,
                                   "native", MPI_INFO_NULL),
                 MPI_ERR_ARG);
    EXPECT_CLASS(
        MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, is_culprit() ? NULL : "native", MPI_INFO_NULL),
        MPI_ERR_UNSUPPORTED_DATAREP);
    for (int bad_whence = 0; bad_whence < 2; bad_whence++) {
        int class = class_of(MPI_File_seek_shared(fh, bad_whence ? 0 : number,
                                                  bad_whence && is_culprit() ? -7 : MPI_SEEK_SET));
        EXPECT(class != MPI_SUCCESS && class == over_ranks(MPI_MAX, class), true);
    }
    finish(&fh);
}

static void views_differ(void)
{
    MPI_Datatype etype = is_culprit() ? MPI_DOUBLE : MPI_INT, nothing;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", COUNT), other = open_file(MPI_MODE_RDONLY, "");

    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, is_culprit() ? "external32" : "native",
                                   MPI_INFO_NULL),
                 MPI_ERR_NOT_SAME);
    EXPECT_CLASS(MPI_File_set_view(fh, 0, etype, etype, "native", MPI_INFO_NULL), MPI_ERR_NOT_SAME);

    /* Only extents in the file count, and not those of a rank that selects nothing. */
    CHECK(MPI_Type_contiguous(0, etype, &nothing));
    CHECK(MPI_Type_commit(&nothing));
    CHECK(MPI_File_set_view(other, 0, etype, is_culprit() ? nothing : etype, "native",
                            MPI_INFO_NULL));
    etype = is_culprit() ? MPI_LONG : MPI_INT;
    CHECK(MPI_File_set_view(other, 0, etype, etype, "external32", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&nothing));
    CHECK(MPI_File_close(&other));
    finish(&fh);
}

static void bad_open(void)
{
    static const int modes[] = {0, MPI_MODE_RDONLY | MPI_MODE_CREATE,
                                MPI_MODE_RDWR | MPI_MODE_WRONLY,
                                MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL};
    MPI_File fh = MPI_FILE_NULL;

    for (int culprit = 0; culprit < ranks; culprit++) {
        bool own = rank == culprit;
        for (int i = 0; i < LENGTH(modes); i++)
            EXPECT_CLASS(try_open(world, mpi_path, own ? modes[i] : CREATE, "", &fh),
                         MPI_ERR_AMODE);
        EXPECT_CLASS(
            try_open(world, mpi_path, own ? MPI_MODE_WRONLY | MPI_MODE_CREATE : CREATE, "", &fh),
            MPI_ERR_NOT_SAME);
        EXPECT_CLASS(MPI_File_open(world, own ? NULL : mpi_path, CREATE, MPI_INFO_NULL, &fh),
                     MPI_ERR_ARG);
        EXPECT_CLASS(MPI_File_open(world, mpi_path, CREATE, MPI_INFO_NULL, own ? NULL : &fh),
                     MPI_ERR_ARG);
        EXPECT(fh == MPI_FILE_NULL, true);
    }
}

static void second_split_begin(void)
{
    int value = 0;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", COUNT);

    CHECK(MPI_File_read_all_begin(fh, &value, 1, MPI_INT));
    if (!is_culprit())
        CHECK(MPI_File_read_all_end(fh, &value, MPI_STATUS_IGNORE));
    EXPECT_CLASS(MPI_File_write_all_begin(fh, &value, 1, MPI_INT), MPI_ERR_IO);
    EXPECT_CLASS(MPI_File_read_all_end(fh, &value, MPI_STATUS_IGNORE),
                 is_culprit() ? MPI_SUCCESS : MPI_ERR_IO);
    EXPECT(value, old_value(rank));
    finish(&fh);
}

/* The culprit goes first, and must not wait for the others. */
static void null_request(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Offset position = -1;
    int value = 0;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", COUNT);

    if (is_culprit())
        EXPECT_CLASS(MPI_File_iwrite_all(fh, &value, 1, MPI_INT, NULL), MPI_ERR_ARG);
    barrier();
    if (!is_culprit()) {
        CHECK(MPI_File_iwrite_all(fh, &value, 0, MPI_INT, &request));
        EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE),
                     collectives_progress() ? MPI_ERR_ARG : MPI_SUCCESS);
    }
    EXPECT_CLASS(MPI_File_iread(fh, &value, 1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK(MPI_File_get_position(fh, &position));
    EXPECT(position, 0);
    finish(&fh);
}

/* The file is short, so the buffer need not be long. */
static void count_above_int(void)
{
#if MPI_VERSION >= 4
    const MPI_Count count = (MPI_Count)INT_MAX + 5;
    char *buffer = malloc((size_t)count);
    MPI_Status status;
    MPI_Offset position = -1;

    REQUIRE(buffer != NULL);
    seed_file(0, COUNT);
    MPI_File fh = open_file(MPI_MODE_RDONLY, "");
    CHECK(MPI_File_read_at_all_c(fh, 0, buffer, count, MPI_BYTE, &status));
    EXPECT(bytes_in(&status), INTS(COUNT));
    expect_values((int *)buffer, (struct slots){0, 1, COUNT}, old_value);
    CHECK(MPI_File_read_ordered_c(fh, buffer, count, MPI_BYTE, &status));
    CHECK(MPI_File_get_position_shared(fh, &position));
    EXPECT(position, count * ranks);
    CHECK(MPI_File_close(&fh));
    free(buffer);
#else
    skip_case("this MPI has no large-count calls");
#endif
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(bad_data, EACH_COLLECTIVE, 2), CASE(bad_numbers, ONCE, 2),
        CASE(views_differ, ONCE, 2),        CASE(bad_open, ONCE, 2),
        CASE(second_split_begin, ONCE, 2),  CASE(null_request, ONCE, 2),
        CASE(count_above_int, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
