/* The group lock and view read, against the stand-in client, on a directory in its mount. */
#define _GNU_SOURCE
#include "../support/standin.h"
#include "slots.h"
#include "spy.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 1500
};

static struct standin *client;

/* Seeds a file and opens it with the client's record wiped. */
static MPI_File open_seeded(MPI_Offset base, int slots, int mode, const char *hints)
{
    REQUIRE(client->members == 0);
    memset(client, 0, sizeof *client);
    seed_file(base, slots);
    spy_watch(posix_path);
    return open_file(mode, hints);
}

/* ---- The group lock ---- */

static void expect_group(MPI_File fh, bool joined)
{
    EXPECT(client->members, joined);
    EXPECT(over_ranks(MPI_SUM, client->calls[STANDIN_GET_GROUP]), joined);
    EXPECT(strcmp(hint_of(fh, "romio_visibility_immediate"), "false") == 0, joined);
}

static void who_joins(void)
{
    static const struct {
        const char *hints;
        int mode;
        bool joins;
    } opens[] = {
        {"", MPI_MODE_RDWR, false},
        {"", MPI_MODE_RDONLY, false},
        {"oceanfs_group_lock=enable", MPI_MODE_RDONLY, true},
        {"", MPI_MODE_WRONLY | MPI_MODE_CREATE, true},
        {"romio_no_indep_rw=true;cb_config_list=*:*;cb_nodes=64", MPI_MODE_RDWR, true},
        {"oceanfs_group_lock=automatic", MPI_MODE_RDWR, false},
        {"oceanfs_group_lock=enable", MPI_MODE_RDWR, true},
        {"oceanfs_group_lock=disable", MPI_MODE_RDONLY, false},
        {"oceanfs_group_lock=disable", MPI_MODE_WRONLY, false},
    };
    for (int i = 0; i < LENGTH(opens); i++) {
        set_context("who_joins, mode %d, hints \"%s\"", opens[i].mode, opens[i].hints);
        MPI_File fh = open_seeded(0, 4, opens[i].mode, opens[i].hints);
        expect_group(fh, opens[i].joins);
        EXPECT_TEXT(hint_of(fh, "striping_unit"), "4194304");
        bool insists = strstr(opens[i].hints, "=enable") != NULL;
        EXPECT_CLASS(MPI_File_set_atomicity(fh, 1),
                     insists ? MPI_ERR_UNSUPPORTED_OPERATION : MPI_SUCCESS);
        int atomic = -1;
        CHECK(MPI_File_get_atomicity(fh, &atomic));
        EXPECT(atomic, !insists);
        EXPECT(client->members, insists);
        CHECK(MPI_File_set_atomicity(fh, 0));
        close_and_check(&fh);
        EXPECT(client->members, 0);
    }
}

/* No call leaves a group, so a later hint must not make the driver forget its rules. */
static void group_outlives_its_hint(void)
{
    MPI_Info info = make_info("oceanfs_group_lock=disable;romio_ds_write=enable");
    MPI_File fh = open_seeded(0, N * (ranks + 1), MPI_MODE_WRONLY, "");
    CHECK(MPI_File_set_info(fh, info));
    CHECK(MPI_Info_free(&info));
    set_cyclic_view(fh, ranks + 1);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    EXPECT(spy_count(CALL_READ), 0);
    expect_group(fh, true);
    sync_all(fh);
    expect_file();
    close_and_check(&fh);
}

/* Atomic mode leaves the group, so that a barrier is enough between a write and a read. */
static void atomic_mode_is_coherent(void)
{
    const struct slots neighbours = {(rank + 1) % ranks * N, 1, N};
    MPI_File fh = open_seeded(0, N * ranks, MPI_MODE_RDWR, "romio_no_indep_rw=true");
    way = &ways[AT];
    CHECK(try_view(fh, 0, int_run(1)));
    CHECK(try_read(fh, neighbours.first, neighbours, old_value));
    CHECK(MPI_File_set_atomicity(fh, 1));
    EXPECT_TEXT(hint_of(fh, "romio_visibility_immediate"), "true");
    CHECK(try_read(fh, neighbours.first, neighbours, old_value));
    barrier();
    CHECK(try_write(fh, rank * N, (struct slots){rank * N, 1, N}));
    barrier();
    CHECK(try_read(fh, neighbours.first, neighbours, new_value));
    close_and_check(&fh);
}

/* After a sync, a descriptor outside the group must find every rank's last slot. */
static void expect_published(MPI_File fh, int stride)
{
    CHECK(MPI_File_sync(fh));
    for (int r = 0; r < ranks; r++) {
        int got = 0, slot = (N - 1) * stride + r;
        load_bytes(INTS(slot), &got, sizeof got);
        EXPECT(got, new_value(slot));
    }
}

static void sync_publishes(void)
{
    MPI_File fh = open_seeded(0, 0, MPI_MODE_WRONLY, "");
    set_cyclic_view(fh, ranks);
    CHECK(try_write(fh, 0, cyclic(ranks, N)));
    expect_published(fh, ranks);
    close_and_check(&fh);
}

/* With only a barrier after it, as between HDF5's fill values and another rank's data. */
static void write_cannot_land_late(void)
{
    static const char *const hints[] = {"oceanfs_group_lock=enable", "romio_no_indep_rw=true"};
    for (int i = 0; i < LENGTH(hints); i++) {
        MPI_File fh = open_seeded(0, N * ranks, MPI_MODE_RDWR, hints[i]);
        set_cyclic_view(fh, ranks);
        CHECK(try_write(fh, 0, cyclic(ranks, N)));
        EXPECT(over_ranks(MPI_MAX, client->members), 1);
        expect_file();
        close_and_check(&fh);
    }
}

static void never_reads_to_write(void)
{
    MPI_File fh = open_seeded(0, N * (ranks + 1), MPI_MODE_RDWR, "oceanfs_group_lock=enable");
    set_cyclic_view(fh, ranks + 1);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    EXPECT(spy_count(CALL_READ), 0);
    close_and_check(&fh);
}

static void late_openers_join(void)
{
    MPI_File fh = open_seeded(0, N * ranks, MPI_MODE_RDWR, "romio_no_indep_rw=true;cb_nodes=1");
    set_cyclic_view(fh, ranks);
    way = &ways[AT];
    CHECK(try_write(fh, 0, cyclic(ranks, N)));
    expect_group(fh, true);
    close_and_check(&fh);
}

static void shared_pointer_stays_outside(void)
{
    int value = new_value(rank);
    MPI_File fh = open_seeded(0, 0, MPI_MODE_WRONLY, "");
    CHECK(MPI_File_write_ordered(fh, &value, sizeof value, MPI_BYTE, MPI_STATUS_IGNORE));
    record(cyclic(1, 1), WRITTEN);
    expect_group(fh, true);
    close_and_check(&fh);
}

static void flush_fails(void)
{
    for (int victim = 0; victim < ranks; victim++) {
        MPI_File fh = open_seeded(0, 0, MPI_MODE_WRONLY, "");
        set_cyclic_view(fh, ranks);
        client->refusals[STANDIN_FLUSH].cause = rank == victim ? EDQUOT : 0;
        int code = try_write(fh, 0, cyclic(ranks, N));
        /* The flush may have been deferred, and its error with it. */
        int later = MPI_File_sync(fh);
        bool struck = over_ranks(MPI_MAX, rank == victim && client->calls[STANDIN_FLUSH] > 0);
        EXPECT(over_ranks(MPI_SUM, client->calls[STANDIN_FLUSH]) > 0, true);
        EXPECT_CLASS(code ? code : later, struck ? MPI_ERR_QUOTA : MPI_SUCCESS);
        client->refusals[STANDIN_FLUSH].cause = 0;
        CHECK(try_write(fh, 0, cyclic(ranks, N)));
        close_and_check(&fh);
    }
}

/* What a failed write left in one host's cache would land later, on top of another's retry. */
static void failed_write_is_flushed(void)
{
    MPI_File fh =
        open_seeded(0, N * ranks, MPI_MODE_WRONLY,
                    "cb_nodes=1;striping_unit=1K;cb_buffer_size=1K;romio_cb_write=enable");
    set_cyclic_view(fh, ranks);
    client->refusals[STANDIN_WRITE].cause = ENOSPC;
    client->refusals[STANDIN_WRITE].passes = 1;
    EXPECT_CLASS(try_write(fh, 0, cyclic(ranks, N)), MPI_ERR_NO_SPACE);
    EXPECT(client->calls[STANDIN_FLUSH] > 0, client->calls[STANDIN_WRITE] > 0);
    client->refusals[STANDIN_WRITE].cause = 0;
    close_and_check(&fh);
}

/* Those who did join are still under the group's rules. */
static void carry_on_after(enum standin_call call, bool struck, const char *hints)
{
    for (way = ways; way < ways + WAYS; way++) {
        memset(client, 0, sizeof *client);
        seed_file(0, N * (ranks + 1));
        client->refusals[call].cause = struck ? EPERM : 0;
        MPI_File fh = open_file(MPI_MODE_WRONLY, hints);
        set_cyclic_view(fh, ranks + 1);
        CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
        expect_published(fh, ranks + 1);
        if (client->members)
            EXPECT(client->calls[STANDIN_READ], 0);
        if (!way->collective)
            EXPECT(over_ranks(MPI_SUM, struck && client->calls[call]) > 0, true);
        close_and_check(&fh);
    }
    way = ways;
}

static void group_cannot_start(void)
{
    carry_on_after(STANDIN_GET_GROUP, true, "");
}

static void one_cannot_join(void)
{
    carry_on_after(STANDIN_SET_GROUP, rank == ranks - 1, "");
}

static void one_cannot_join_late(void)
{
    carry_on_after(STANDIN_SET_GROUP, rank == ranks - 1, "romio_no_indep_rw=true;cb_nodes=1");
}

/* ---- View read ---- */

enum {
    SPARSE = 5000
};

static MPI_File open_sparse(MPI_Offset base, int count, const char *hints)
{
    MPI_File fh = open_seeded(base, count * SPARSE, MPI_MODE_RDONLY, hints);
    set_cyclic_view(fh, SPARSE);
    way = &ways[AT];
    return fh;
}

static void close_after_view_reads(MPI_File *fh, long least)
{
    EXPECT(client->calls[STANDIN_VIEW_READ] >= least, true);
    EXPECT(spy_count(CALL_READ), 0);
    CHECK(MPI_File_close(fh));
}

static void who_uses_view_read(void)
{
    static const struct {
        const char *hints;
        bool uses;
    } opens[] = {
        {"", false},
        {"oceanfs_view_read=automatic", true},
        {"oceanfs_view_read=enable", true},
        {"oceanfs_view_read=disable", false},
        {"view_io=true", true},
        {"view_io=false", false},
    };
    for (int i = 0; i < LENGTH(opens); i++) {
        set_context("who_uses_view_read, hints \"%s\"", opens[i].hints);
        MPI_File fh = open_sparse(0, 20, opens[i].hints);
        CHECK(try_read(fh, 0, cyclic(SPARSE, 20), old_value));
        EXPECT(client->calls[STANDIN_VIEW_READ], opens[i].uses);
        EXPECT(spy_count(CALL_READ) == 0, opens[i].uses);
        CHECK(MPI_File_close(&fh));
    }
}

static void view_read_by_one_rank(void)
{
    MPI_File fh = open_sparse(0, 20, "view_io=true");
    if (rank == ranks - 1)
        CHECK(try_read(fh, 0, cyclic(SPARSE, 20), old_value));
    barrier();
    close_after_view_reads(&fh, rank == ranks - 1);
}

static void view_read_advances(void)
{
    int got[20] = {0};
    MPI_File fh = open_sparse(0, 20, "view_io=true");
    CHECK(MPI_File_read(fh, got, 10, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_read(fh, got + 10, 10, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(got, cyclic(SPARSE, 20), old_value);
    close_after_view_reads(&fh, 2);
}

/* With sieving off, even close pieces go to the client. */
static const char every_piece[] = "view_io=true;romio_ds_read=disable";

static void view_read_offsets(void)
{
    static const int offsets[] = {8, 16, 20, 28};
    int got[LENGTH(offsets)] = {0}, listed = 0;
    MPI_Datatype filetype;
    MPI_File fh = open_seeded(0, 20, MPI_MODE_RDONLY, every_piece);
    CHECK(MPI_Type_vector(2, 1, 2, MPI_INT, &filetype));
    CHECK(try_view(fh, 8, filetype));
    CHECK(MPI_File_read(fh, got, LENGTH(got), MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < LENGTH(offsets); i++)
        EXPECT(got[i], old_value(offsets[i] / 4));
    for (int i = 0; i < STANDIN_LOGGED_RANGES; i++)
        for (uint32_t at = 0; at < client->ranges[i].bytes; at += 4, listed++)
            EXPECT(client->ranges[i].offset + at, offsets[listed % LENGTH(offsets)]);
    EXPECT(listed, LENGTH(offsets));
    close_after_view_reads(&fh, 1);
}

/* Many small pieces overflow the table, and a few large ones the data area. */
static void view_read_is_split(void)
{
    enum {
        PIECES = (1 << 20) / 4
    };
    MPI_Status status;
    int *got = allocate(4 * PIECES, sizeof *got);
    MPI_File fh = open_seeded(0, 6 * PIECES, MPI_MODE_RDONLY, every_piece);
    way = &ways[AT];
    set_cyclic_view(fh, 3);
    CHECK(try_read(fh, 0, cyclic(3, PIECES), old_value));
    EXPECT(client->calls[STANDIN_VIEW_READ] > 1, true);
    CHECK(try_view(fh, 0, with_extent(int_run(2 * PIECES), 3 * PIECES)));
    CHECK(MPI_File_read(fh, got, 4 * PIECES, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(4 * PIECES));
    expect_values(got, (struct slots){0, 1, 2 * PIECES}, old_value);
    expect_values(got + 2 * PIECES, (struct slots){3 * PIECES, 1, 2 * PIECES}, old_value);
    CHECK(MPI_File_close(&fh));
    free(got);
}

static void view_read_past_4_gib(void)
{
    const MPI_Offset base = ((MPI_Offset)1 << 32) - INTS(3 * SPARSE);
    MPI_File fh = open_sparse(base, 8, "view_io=true");
    CHECK(try_read(fh, 0, cyclic(SPARSE, 8), old_value));
    EXPECT(client->ranges[7].offset, base + INTS(7 * SPARSE + rank));
    close_after_view_reads(&fh, 1);
}

/* The file ends two bytes into the last piece that the first rank finds. */
static void view_read_meets_the_end(void)
{
    char bytes[3 * SPARSE + 2], got[40] = {0};
    MPI_Status status;
    memset(bytes, 'x', sizeof bytes);
    memset(client, 0, sizeof *client);
    store_bytes(0, bytes, sizeof bytes);
    MPI_File fh = open_file(MPI_MODE_RDONLY, "view_io=true");
    MPI_Datatype filetype = committed(with_extent(int_run(1), SPARSE / 4));
    CHECK(MPI_File_set_view(fh, 4 * rank, MPI_BYTE, filetype, "native", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&filetype));
    CHECK(MPI_File_read(fh, got, sizeof got - 1, MPI_BYTE, &status));
    EXPECT(bytes_in(&status), rank == 0 ? 14 : 12);
    EXPECT_TEXT(got, rank == 0 ? "xxxxxxxxxxxxxx" : "xxxxxxxxxxxx");
    EXPECT(client->calls[STANDIN_VIEW_READ] > 0, true);
    CHECK(MPI_File_close(&fh));
}

/* From the start, or after the first part of a split read. */
static void view_read_is_refused(void)
{
    enum {
        PIECES = 300000
    };
    for (int passes = 0; passes < 2; passes++) {
        MPI_File fh = open_seeded(0, 2 * PIECES + ranks, MPI_MODE_RDONLY, every_piece);
        way = &ways[AT];
        set_cyclic_view(fh, 2);
        client->refusals[STANDIN_VIEW_READ].cause = passes ? EIO : ENOTTY;
        client->refusals[STANDIN_VIEW_READ].passes = passes;
        CHECK(try_read(fh, 0, cyclic(2, passes ? PIECES : N), old_value));
        EXPECT(client->calls[STANDIN_VIEW_READ] > passes, true);
        CHECK(MPI_File_close(&fh));
    }
}

/* ---- Outside the mount ---- */

static long ioctls_with(const char *hints)
{
    MPI_File fh = open_sparse(0, 20, hints);
    CHECK(try_read(fh, 0, cyclic(SPARSE, 20), old_value));
    expect_group(fh, false);
    CHECK(MPI_File_close(&fh));
    return (long)over_ranks(MPI_SUM, spy_count(CALL_IOCTL));
}

static void ioctls_only_on_request(void)
{
    EXPECT(ioctls_with(""), 0);
    EXPECT(ioctls_with("oceanfs_group_lock=automatic;oceanfs_view_read=automatic"), 0);
    EXPECT(ioctls_with("oceanfs_group_lock=enable") > 0, true);
    EXPECT(ioctls_with("oceanfs_view_read=enable") > 0, true);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(who_joins, ONCE, 2),
        CASE(group_outlives_its_hint, ONCE, 2),
        CASE(atomic_mode_is_coherent, ONCE, 2),
        CASE(sync_publishes, EACH_WAY, 2),
        CASE(write_cannot_land_late, EACH_WAY, 2),
        CASE(never_reads_to_write, EACH_WAY, 2),
        CASE(late_openers_join, ONCE, 2),
        CASE(shared_pointer_stays_outside, ONCE, 2),
        CASE(flush_fails, EACH_COLLECTIVE, 2),
        CASE(failed_write_is_flushed, EACH_COLLECTIVE, 2),
        CASE(who_uses_view_read, ONCE, 1),
        CASE(view_read_by_one_rank, ONCE, 2),
        CASE(view_read_advances, ONCE, 1),
        CASE(view_read_offsets, ONCE, 1),
        CASE(view_read_is_split, ONCE, 1),
        CASE(view_read_past_4_gib, ONCE, 1),
        CASE(view_read_meets_the_end, ONCE, 1),
        CASE(view_read_is_refused, ONCE, 1),
        CASE(group_cannot_start, ON_REQUEST, 2),
        CASE(one_cannot_join, ON_REQUEST, 2),
        CASE(one_cannot_join_late, ON_REQUEST, 2),
        CASE(ioctls_only_on_request, ON_REQUEST, 2),
    };
    client = dlsym(RTLD_DEFAULT, "standin");
    if (!client)
        FAIL("the stand-in client is not loaded");
    return client ? run_cases(argc, argv, cases, LENGTH(cases)) : 2;
}
