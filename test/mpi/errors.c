/*
 * Everyday errors and input past the limits: the right class on every rank, a message that names
 * the cause, and a handle that still works.
 */
#define _GNU_SOURCE
#include "slots.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    DEEPEST_NESTING = 1024
};

static void expect_open_fails(const char *path, int mode, int class, int cause)
{
    static const char *const hints[] = {"", "romio_no_indep_rw=true"};
    for (int i = 0; i < LENGTH(hints); i++) {
        MPI_File fh = MPI_FILE_NULL;
        int code = try_open(MPI_COMM_WORLD, path, mode, hints[i], &fh);
        EXPECT_CLASS(code, class);
        EXPECT_MESSAGE(code, file_name());
        EXPECT_MESSAGE(code, strerror(cause));
        EXPECT(fh == MPI_FILE_NULL, true);
    }
}

static void missing_file(void)
{
    char inside[PATH_MAX];
    expect_open_fails(mpi_path, MPI_MODE_RDONLY, MPI_ERR_NO_SUCH_FILE, ENOENT);
    expect_open_fails(mpi_path, MPI_MODE_WRONLY, MPI_ERR_NO_SUCH_FILE, ENOENT);
    FORMAT(inside, "%s/child", mpi_path);
    expect_open_fails(inside, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_ERR_NO_SUCH_FILE, ENOENT);
    int code = MPI_File_delete(mpi_path, MPI_INFO_NULL);
    EXPECT_CLASS(code, MPI_ERR_NO_SUCH_FILE);
    EXPECT_MESSAGE(code, file_name());
    EXPECT(access(posix_path, F_OK), -1);
}

static void existing_file(void)
{
    seed_file(0, 10);
    expect_open_fails(mpi_path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL,
                      MPI_ERR_FILE_EXISTS, EEXIST);
    expect_file();
}

/* Root is never denied, so it takes an ordinary user's rights to files for a while. */
static void act_as(uid_t user)
{
    if (geteuid() != 0)
        return;
    setfsuid(user);
    REQUIRE((uid_t)setfsuid(user) == user && prctl(PR_SET_DUMPABLE, 1) == 0);
}

static void denied_permission(void)
{
    seed_file(0, 10);
    REQUIRE(rank != 0 || chmod(posix_path, 0) == 0);
    barrier();
    act_as(NOBODY);
    expect_open_fails(mpi_path, MPI_MODE_RDONLY, MPI_ERR_ACCESS, EACCES);
    expect_open_fails(mpi_path, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_ERR_ACCESS, EACCES);
    act_as(0);
}

/* The kernel's own full disk.  faults.c fills one at every other moment. */
static void full_disk(void)
{
    REQUIRE(rank != 0 || symlink("/dev/full", posix_path) == 0);
    barrier();
    MPI_File fh = open_file(MPI_MODE_WRONLY, "oceanfs_group_lock=disable");
    for (int stride = 1; stride < 3; stride++) {
        CHECK(try_view(fh, INTS(stride == 1 ? 2000 * rank : rank), every_nth_int(stride)));
        int code = try_write(fh, 0, cyclic(ranks, 2000));
        EXPECT_CLASS(code, MPI_ERR_NO_SPACE);
        EXPECT_MESSAGE(code, file_name());
        EXPECT_MESSAGE(code, strerror(ENOSPC));
    }
    /* The device cannot be synchronised, so this may fail, but alike on all ranks. */
    int class = class_of(MPI_File_close(&fh));
    EXPECT(over_ranks(MPI_MAX, class), class);
}

static void wrong_access_mode(void)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDONLY, "", 4);
    int value = 0, class = class_of(transfer(WRITE, fh, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(class == MPI_ERR_READ_ONLY || class == MPI_ERR_ACCESS, true);
    EXPECT(class_of(MPI_File_set_size(fh, 0)) != MPI_SUCCESS, true);
    close_and_check(&fh);
    fh = open_file(MPI_MODE_WRONLY, "");
    EXPECT_CLASS(try_read(fh, 0, cyclic(1, 1), old_value), MPI_ERR_ACCESS);
    close_and_check(&fh);
}

/* ---- Views and datatypes ---- */

static MPI_Datatype two_runs(MPI_Aint first, MPI_Aint second)
{
    MPI_Datatype type;
    CHECK(MPI_Type_create_hindexed(2, (int[]){2, 2}, (MPI_Aint[]){first, second}, MPI_INT, &type));
    return type;
}

/* The culprit alone offers the filetype.  All are refused, and the old view stays. */
static void expect_view_refused(int culprit, MPI_Datatype filetype, int class, const char *cause)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 20);
    if (rank != culprit) {
        CHECK(MPI_Type_free(&filetype));
        filetype = int_run(1);
    }
    int code = try_view(fh, 0, filetype);
    EXPECT_CLASS(code, class);
    EXPECT_MESSAGE(code, file_name());
    EXPECT_MESSAGE(code, cause);
    CHECK(try_write(fh, 0, cyclic(ranks, 20)));
    close_and_check(&fh);
}

static void illegal_view(void)
{
    for (int culprit = 0; culprit < ranks; culprit++) {
        MPI_Datatype backwards;
        CHECK(MPI_Type_vector(3, 1, -2, MPI_INT, &backwards));
        expect_view_refused(culprit, two_runs(-8, 8), MPI_ERR_IO, "negative");
        expect_view_refused(culprit, two_runs(16, 0), MPI_ERR_IO, "decreas");
        expect_view_refused(culprit, displaced(backwards, 64), MPI_ERR_IO, "decreas");
        expect_view_refused(culprit, two_runs(0, 4), MPI_ERR_IO, "overlap");
    }
}

/* Every `stride`th int, inside `depth` constructors. */
static MPI_Datatype deep_type(int depth, int stride)
{
    MPI_Datatype type;
    CHECK(MPI_Type_vector(2, 1, stride, MPI_INT, &type));
    for (int level = 1; level < depth; level++)
        type = level % 2 ? with_extent(type, 2 * stride) : displaced(type, 0);
    return committed(type);
}

static void nesting_limit(void)
{
    int values[6] = {0};
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 20);
    CHECK(try_view(fh, INTS(rank), deep_type(DEEPEST_NESTING - 2, ranks)));
    CHECK(try_write(fh, 0, cyclic(ranks, 20)));
    MPI_Datatype too_deep = deep_type(DEEPEST_NESTING + 2, 2);
    for (way = ways; way < ways + WAYS; way++) {
        int code = transfer(WRITE, fh, 0, values, 1, too_deep, MPI_STATUS_IGNORE);
        EXPECT_CLASS(code, MPI_ERR_TYPE);
        EXPECT_MESSAGE(code, "1024");
    }
    way = ways;
    close_and_check(&fh);
    expect_view_refused(ranks - 1, too_deep, MPI_ERR_TYPE, "1024");
}

/* Only the last rank goes too far, directly or by a product that overflows. */
static void offset_limit(void)
{
    static const MPI_Offset offsets[] = {(MPI_Offset)1 << 59, (MPI_Offset)1 << 61, LLONG_MAX - 8};
    bool culprit = rank == ranks - 1;
    int values[2] = {0};
    seed_file(0, 8 * ranks);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    set_cyclic_view(fh, 2 * ranks);
    /* The last offset cannot even be sought. */
    EXPECT_CLASS(MPI_File_seek(fh, offsets[2], MPI_SEEK_SET), MPI_ERR_ARG);
    for (int i = 0; i < 2 * (LENGTH(offsets) - way->moves_pointer); i++) {
        int code = transfer(i % 2 ? READ : WRITE, fh, culprit ? offsets[i / 2] : 0, values,
                            culprit ? 2 : 0, MPI_INT, MPI_STATUS_IGNORE);
        EXPECT_CLASS(code, culprit || errors_are_agreed() ? MPI_ERR_ARG : MPI_SUCCESS);
    }
    CHECK(try_write(fh, 0, cyclic(2 * ranks, 4)));
    close_and_check(&fh);
}

static void data_for_an_empty_view(void)
{
    int value = 0;
    seed_file(0, 4);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, 0, int_run(0)));
    int code = transfer(WRITE, fh, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(code != MPI_SUCCESS, true);
    close_and_check(&fh);
}

/* ---- Hints ---- */

static const char *const rival_hints[] = {
    "cb_buffer_size=4096;striping_unit=512;romio_cb_write=enable;romio_cb_read=enable;cb_nodes=2",
    "",
    "cb_buffer_size=64M;romio_no_indep_rw=true;cb_config_list=*:*;oceanfs_window_size=8M",
    "romio_cb_write=disable;romio_cb_read=disable;romio_ds_write=disable;cb_nodes=1",
    "cb_buffer_size=0;striping_unit=-3;cb_nodes=1000000;oceanfs_group_lock=disable",
};

static const char *rival(int index)
{
    return rival_hints[index % LENGTH(rival_hints)];
}

static void expect_same_on_all_ranks(MPI_File fh, const char *key)
{
    char first[MPI_MAX_INFO_VAL + 1];
    FORMAT(first, "%s", hint_of(fh, key));
    CHECK(MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD));
    EXPECT_TEXT(hint_of(fh, key), first);
}

/* Each rank has other hints than its neighbour, and others again at each step. */
static void rival_hints_from(int first, int count)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, rival(first + rank), 4 * count);
    for (int step = 0; step < 4; step++) {
        struct slots slots = {rank + step * count * ranks, ranks, count};
        MPI_Info info = make_info(rival(first + rank + 1 + step));
        MPI_Datatype filetype = committed(every_nth_int(ranks));
        CHECK(try_read(fh, (MPI_Offset)step * count, slots, old_value));
        if (step % 2)
            CHECK(MPI_File_set_info(fh, info));
        else
            CHECK(MPI_File_set_view(fh, INTS(rank), MPI_INT, filetype, "native",
                                    (rank + step / 2) % 2 ? MPI_INFO_NULL : info));
        CHECK(try_write(fh, (MPI_Offset)step * count, slots));
        expect_same_on_all_ranks(fh, "cb_buffer_size");
        expect_same_on_all_ranks(fh, "romio_cb_write");
        CHECK(MPI_Type_free(&filetype));
        CHECK(MPI_Info_free(&info));
    }
    close_and_check(&fh);
}

static void hints_differ_and_change(void)
{
    for (int first = 0; first < LENGTH(rival_hints); first++)
        rival_hints_from(first, 1500);
}

/* ROMIO sizes its buffer at open, and overruns it when the hint grows. */
static void buffer_grows_after_open(void)
{
    int count = (2 << 20) / ranks;
    MPI_Info info = make_info("cb_buffer_size=16777216;oceanfs_window_size=16777216");
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, rival(0), count);
    CHECK(try_read(fh, 0, cyclic(ranks, 10), old_value));
    CHECK(MPI_File_set_info(fh, info));
    CHECK(MPI_Info_free(&info));
    CHECK(try_read(fh, 0, cyclic(ranks, count), old_value));
    CHECK(try_write(fh, 0, cyclic(ranks, count)));
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(missing_file, ONCE, 1),
        CASE(existing_file, ONCE, 1),
        CASE(denied_permission, ONCE, 1),
        CASE(full_disk, EACH_WAY, 1),
        CASE(wrong_access_mode, EACH_WAY, 1),
        CASE(illegal_view, ONCE, 1),
        CASE(nesting_limit, ONCE, 1),
        CASE(offset_limit, EACH_WAY, 1),
        CASE(data_for_an_empty_view, EACH_WAY, 1),
        CASE(hints_differ_and_change, ONCE, 1),
        CASE(buffer_grows_after_open, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
