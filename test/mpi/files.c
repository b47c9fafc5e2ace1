/* Opening, closing, sizing and synchronising files, and what a handle reports. */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static MPI_Offset size_of(MPI_File fh)
{
    MPI_Offset size = -1;
    CHECK(MPI_File_get_size(fh, &size));
    return size;
}

static void exclusive_create(void)
{
    struct stat facts;
    mode_t previous = umask(027);
    MPI_File fh = open_file(MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL, "");
    umask(previous);
    EXPECT(size_of(fh), 0);
    CHECK(MPI_File_close(&fh));
    EXPECT(fh == MPI_FILE_NULL, true);
    REQUIRE(stat(posix_path, &facts) == 0);
    EXPECT(facts.st_mode & 0777, 0640);
}

static void create_keeps_the_contents(void)
{
    seed_file(0, 100);
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_UNIQUE_OPEN, "");
    EXPECT(size_of(fh), INTS(100));
    close_and_check(&fh);
}

static void deletion(void)
{
    for (int on_close = 0; on_close < 2; on_close++) {
        MPI_File fh = open_cyclic(MPI_MODE_RDWR | (on_close ? MPI_MODE_DELETE_ON_CLOSE : 0), "", 9);
        CHECK(try_write(fh, 0, cyclic(ranks, 9)));
        CHECK(MPI_File_close(&fh));
        barrier();
        if (!on_close && rank == 0)
            CHECK(MPI_File_delete(mpi_path, MPI_INFO_NULL));
        /* Other hosts may remember the name for a while, but cannot open it. */
        barrier();
        EXPECT_CLASS(try_open(MPI_COMM_WORLD, mpi_path, MPI_MODE_RDONLY, "", &fh),
                     MPI_ERR_NO_SUCH_FILE);
    }
}

static void append_past_4_gib(void)
{
    const MPI_Offset size = (MPI_Offset)5 << 30;
    MPI_Offset position = -1;
    int value = new_value(rank);
    seed_file(size, 0);
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_APPEND, "");
    CHECK(MPI_File_get_position(fh, &position));
    EXPECT(position, size);
    CHECK(MPI_File_seek(fh, INTS(rank), MPI_SEEK_CUR));
    CHECK(MPI_File_write_all(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    record(cyclic(1, 1), WRITTEN);
    close_and_check(&fh);
}

static void resize_and_preallocate(void)
{
    static const char *const hints[] = {"", "romio_no_indep_rw=true;cb_nodes=1"};
    static int want[5000];
    for (int i = 0; i < 30; i++)
        want[i] = old_value(i);
    for (int i = 0; i < LENGTH(hints); i++) {
        MPI_Offset position = -1;
        seed_file(0, 100);
        MPI_File fh = open_file(MPI_MODE_RDWR, hints[i]);
        CHECK(MPI_File_seek(fh, 333, MPI_SEEK_SET));
        CHECK(MPI_File_set_size(fh, INTS(30)));
        CHECK(MPI_File_set_size(fh, INTS(60)));
        CHECK(MPI_File_preallocate(fh, INTS(10)));
        CHECK(MPI_File_preallocate(fh, 0));
        sync_all(fh);
        EXPECT(size_of(fh), INTS(60));
        barrier();
        CHECK(MPI_File_preallocate(fh, sizeof want));
        CHECK(MPI_File_get_position(fh, &position));
        EXPECT(position, 333);
        CHECK(MPI_File_close(&fh));
        expect_bytes(want, sizeof want);
    }
}

/* No rank may leave set_size early and have its next write cut off. */
static void write_after_truncation(void)
{
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    set_cyclic_view(fh, ranks);
    for (int turn = 0; turn < 3; turn++) {
        sync_all(fh);
        CHECK(MPI_File_set_size(fh, 0));
        CHECK(try_write(fh, 0, cyclic(ranks, 300)));
    }
    close_and_check(&fh);
}

static void expect_sync_reaches_disk(MPI_File fh)
{
    bool wrote = spy_count(CALL_WRITE) + spy_count(CALL_TRUNCATE) + spy_count(CALL_ALLOCATE) > 0;
    EXPECT(over_ranks(MPI_MAX, wrote), true);
    CHECK(MPI_File_sync(fh));
    EXPECT(spy_dirty(), false);
    spy_reset();
}

static void sync_after_each_way(void)
{
    seed_file(0, 0);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_write(fh, INTS(rank), cyclic(1, 1)));
    expect_sync_reaches_disk(fh);
    /* An aggregator with no data of its own has something to synchronise too. */
    set_cyclic_view(fh, ranks);
    CHECK(try_write(fh, 0, cyclic(ranks, rank == ranks - 1 ? 900 : 0)));
    expect_sync_reaches_disk(fh);
    close_and_check(&fh);
}

static void sync_after_other_changes(void)
{
    int value = 1;
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    CHECK(MPI_File_write_shared(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_sync_reaches_disk(fh);
    CHECK(MPI_File_write_ordered(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_sync_reaches_disk(fh);
    CHECK(MPI_File_set_size(fh, 1000));
    expect_sync_reaches_disk(fh);
    CHECK(MPI_File_preallocate(fh, 100000));
    expect_sync_reaches_disk(fh);
    CHECK(MPI_File_close(&fh));
}

/* A rank sees its own writes at once, whichever way it reads, and the others' after a sync. */
static void visibility(void)
{
    const struct way *swept = way, *opposite = &ways[way->collective ? AT : AT_ALL];
    int neighbour = (rank + 1) % ranks;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 900);
    CHECK(try_read(fh, 0, cyclic(ranks, 900), old_value));
    CHECK(try_write(fh, 0, cyclic(ranks, 900)));
    way = opposite;
    CHECK(try_read(fh, 0, cyclic(ranks, 900), new_value));
    way = swept;
    sync_all(fh);
    CHECK(try_view(fh, INTS(neighbour), every_nth_int(ranks)));
    CHECK(try_read(fh, 0, (struct slots){neighbour, ranks, 900}, new_value));
    close_and_check(&fh);
}

/* A rank's writes land in the order it made them, though another rank may make one for it. */
static void later_write_wins(void)
{
    static int first[900];
    const struct way *swept = way;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", LENGTH(first));
    way = &ways[swept->collective ? AT : AT_ALL];
    CHECK(transfer(WRITE, fh, 0, first, LENGTH(first), MPI_INT, MPI_STATUS_IGNORE));
    way = swept;
    CHECK(try_write(fh, 0, cyclic(ranks, LENGTH(first))));
    close_and_check(&fh);
}

/* Another host may have made this rank's write. */
static void size_follows_own_write(void)
{
    seed_file(0, 0);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    set_cyclic_view(fh, ranks);
    EXPECT(size_of(fh), 0);
    barrier();
    CHECK(try_write(fh, 0, cyclic(ranks, 900)));
    EXPECT(size_of(fh) >= INTS(899 * ranks + rank + 1), true);
    close_and_check(&fh);
}

static void deferred_open(void)
{
    seed_file(0, 1000 * ranks);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, "romio_no_indep_rw=true;cb_nodes=1");
    set_cyclic_view(fh, ranks);
    CHECK(try_read(fh, 0, cyclic(ranks, 1000), old_value));
    CHECK(try_write(fh, 0, cyclic(ranks, 500)));
    CHECK(MPI_File_sync(fh));
    /* Rank 0 always opens first, and with uneven nodes need not be the aggregator. */
    EXPECT(over_ranks(MPI_SUM, spy_count(CALL_WRITE) > 0), 1);
    EXPECT(spy_count(CALL_OPEN) > 0, rank == 0 || spy_count(CALL_WRITE) > 0);
    EXPECT(size_of(fh), INTS(1000 * ranks));
    way = &ways[AT];
    CHECK(try_write(fh, 500, (struct slots){500 * ranks + rank, ranks, 500}));
    close_and_check(&fh);
}

/* ---- Many handles ---- */

static int open_descriptors(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory != NULL);
    while (readdir(directory))
        count++;
    REQUIRE(closedir(directory) == 0);
    return count;
}

/* Member `id` of a family of files holds the slots from 1000 id on, shared out over `comm`. */
static MPI_File open_member(MPI_Comm comm, int id, struct slots *slots)
{
    char path[PATH_MAX];
    int place = 0, size = 0;
    CHECK(MPI_Comm_rank(comm, &place));
    CHECK(MPI_Comm_size(comm, &size));
    FORMAT(path, "%s.%d", mpi_path, id);
    MPI_File fh =
        open_on(comm, path, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, "");
    CHECK(try_view(fh, INTS(place), every_nth_int(size)));
    *slots = (struct slots){1000 * id + place, size, 700};
    return fh;
}

static void read_back_and_close(MPI_File *fh, struct slots slots)
{
    CHECK(try_read(*fh, 0, slots, new_value));
    CHECK(MPI_File_close(fh));
}

static void many_files_at_once(void)
{
    enum {
        FILES = 40
    };
    MPI_File handles[FILES];
    struct slots slots[FILES];
    int settled = 0;
    for (int turn = 0; turn < 2; turn++) {
        settled = open_descriptors();
        for (int id = 0; id < FILES; id++)
            handles[id] = open_member(MPI_COMM_WORLD, turn * FILES + id, &slots[id]);
        for (int id = FILES - 1; id >= 0; id--)
            CHECK(try_write(handles[id], 0, slots[id]));
        for (int i = 0; i < FILES; i++)
            read_back_and_close(&handles[i * 7 % FILES], slots[i * 7 % FILES]);
    }
    /* The first turn filled the caches.  MPI itself may still connect to a peer. */
    EXPECT_WITHIN(open_descriptors(), 0, settled + 2 * ranks);
}

/* Communicators that overlap, in another order than the world's, and freed while in use. */
static void sub_communicators(void)
{
    const int colours[] = {rank % 2, rank / 2, 0, rank};
    MPI_File handles[LENGTH(colours)];
    struct slots slots[LENGTH(colours)];
    for (int i = 0; i < LENGTH(colours); i++) {
        MPI_Comm comm;
        CHECK(MPI_Comm_split(MPI_COMM_WORLD, colours[i], -rank, &comm));
        handles[i] = open_member(comm, i * ranks + colours[i], &slots[i]);
        CHECK(MPI_Comm_free(&comm));
    }
    for (int i = 0; i < LENGTH(colours); i++)
        CHECK(try_write(handles[i], 0, slots[i]));
    for (int i = 0; i < LENGTH(colours); i++)
        read_back_and_close(&handles[i], slots[i]);
}

/* ---- The handle ---- */

static void handle_reports(void)
{
    const int mode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
    int got = -1;
    MPI_Group group, world;
    MPI_File fh = open_file(mode, "");
    CHECK(MPI_File_get_amode(fh, &got));
    EXPECT(got, mode);
    CHECK(MPI_File_get_group(fh, &group));
    CHECK(MPI_Comm_group(MPI_COMM_WORLD, &world));
    CHECK(MPI_Group_compare(group, world, &got));
    EXPECT(got, MPI_IDENT);
    CHECK(MPI_Group_free(&group));
    CHECK(MPI_Group_free(&world));
#ifdef MPI_ABI_VERSION
    expect_driver(MPI_File_fromint(MPI_File_toint(fh)));
#else
    expect_driver(MPI_File_f2c(MPI_File_c2f(fh)));
#endif
    CHECK(MPI_File_close(&fh));

    fh = open_file(MPI_MODE_RDWR, "");
    for (int turn = 0; turn < 3; turn++) {
        CHECK(MPI_File_get_atomicity(fh, &got));
        EXPECT(got, turn % 2);
        CHECK(MPI_File_set_atomicity(fh, !(turn % 2)));
    }
    CHECK(MPI_File_close(&fh));
}

static int handled_class, handler_calls;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void note_error(MPI_File *fh, int *code, ...)
{
    (void)fh;
    handled_class = class_of(*code);
    handler_calls++;
}

static void error_handler(void)
{
    MPI_Errhandler handler;
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 4);
    CHECK(MPI_File_create_errhandler(note_error, &handler));
    CHECK(MPI_File_set_errhandler(fh, handler));
    CHECK(MPI_Errhandler_free(&handler));
    int code = try_view(fh, 0, displaced(every_nth_int(2), -4));
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40300000
    /* Its own MPI-IO layer returns success once a handler has run. */
    EXPECT(code == MPI_SUCCESS || class_of(code) == MPI_ERR_IO, true);
#else
    EXPECT_CLASS(code, MPI_ERR_IO);
#endif
    EXPECT(handled_class, MPI_ERR_IO);
    EXPECT(handler_calls, 1);
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(exclusive_create, EACH_TUNING, 1),
        CASE(create_keeps_the_contents, ONCE, 1),
        CASE(deletion, ONCE, 1),
        CASE(append_past_4_gib, ONCE, 1),
        CASE(resize_and_preallocate, ONCE, 1),
        CASE(write_after_truncation, EACH_TUNING, 1),
        CASE(sync_after_each_way, EACH_WAY, 1),
        CASE(sync_after_other_changes, ONCE, 1),
        CASE(visibility, EACH_WAY, 1),
        CASE(later_write_wins, EACH_WAY, 1),
        CASE(size_follows_own_write, EACH_COLLECTIVE, 1),
        CASE(deferred_open, ONCE, 2),
        CASE(many_files_at_once, ONCE, 1),
        CASE(sub_communicators, EACH_TUNING, 1),
        CASE(handle_reports, ONCE, 1),
        CASE(error_handler, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
