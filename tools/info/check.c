/* Tests of what the driver assumes about a mount, through the driver's own store. */
#define _GNU_SOURCE
#include "file/oceanfs.h"
#include "info.h"
#include "storage/fs/oceanfs.h"
#include "storage/io.h"
#include "storage/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SEED_BYTES = 2 << 20
};

#define FAR (((int64_t)1 << 32) + 12345)

struct checkup {
    int rank, size, failures;
    char path[4200];
    struct ofs_stats stats;
    struct ofs_store store;
    struct ofs_io io;
};

/* Collective: a check passes if it does on every rank. */
static bool verdict(struct checkup *checkup, const char *what, bool passed)
{
    int all = passed;

    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (checkup->rank == 0)
        printf("  %-8s %s\n", all ? "ok" : "FAILED", what);
    checkup->failures += !all;
    return all;
}

static void untested(const struct checkup *checkup, const char *what)
{
    if (checkup->rank == 0)
        printf("  %-8s %s\n", "untested", what);
}

static char byte_at(int64_t offset)
{
    return (char)(offset % 251 + (offset >> 32));
}

static bool publish(struct ofs_io *io, struct ofs_range range, const char *data)
{
    ofs_error error = ofs_io_write(io, range, data);

    return !ofs_first_error(ofs_io_end_writes(io), error) && !ofs_store_flush(io->store, true);
}

static bool fill(struct checkup *checkup, struct ofs_range range)
{
    static char data[SEED_BYTES];

    for (int64_t at = range.first; at < range.end; at++)
        data[at - range.first] = byte_at(at);
    return publish(&checkup->io, range, data);
}

static bool open_scratch(struct checkup *checkup, const struct site *site, bool far)
{
    struct ofs_store *store = &checkup->store;
    int fd = -1, ready;

    (void)snprintf(checkup->path, sizeof checkup->path, "%s/.oceanfs-check-XXXXXX",
                   site->directory);
    ofs_store_init(store, O_RDWR, &checkup->stats);
    checkup->io = (struct ofs_io){.store = store, .stats = &checkup->stats};
    if (checkup->rank == 0 && (fd = mkstemp(checkup->path)) < 0)
        printf("  cannot make a scratch file: %s\n", strerror(errno));
    ready = fd >= 0 && close(fd) == 0 &&
            !ofs_open_same(store, checkup->path, filesystem_of(site), 0, false) &&
            fill(checkup, (struct ofs_range){0, SEED_BYTES}) &&
            (!far || fill(checkup, (struct ofs_range){FAR, FAR + 100}));
    MPI_Bcast(checkup->path, sizeof checkup->path, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Bcast(&ready, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return verdict(checkup, "every rank can open a scratch file",
                   ready && (checkup->rank == 0 ||
                             !ofs_open_same(store, checkup->path, filesystem_of(site), 0, false)));
}

/* Whether a view read of `run` gives `expected` bytes, and the right ones. -1 is all that fit. */
static bool view_reads(struct checkup *checkup, struct ofs_run run, int64_t expected)
{
    struct ofs_view_read list;

    if (!ofs_view_read_init(&list))
        return false;
    for (int64_t i = 0; i < run.count; i++)
        ofs_view_read_add(&list, run.offset + i * run.stride, run.bytes);
    expected = expected < 0 ? list.bytes : expected;

    bool right = ofs_client_view_read(checkup->store.fd, &list, &checkup->stats) == expected;
    for (int64_t i = 0; right && i < expected; i++)
        right = list.data[i] == byte_at(run.offset + i / run.bytes * run.stride + i % run.bytes);
    ofs_view_read_free(&list);
    return right;
}

static void check_view_read(struct checkup *checkup, bool thoroughly)
{
    if (!verdict(checkup, "view read returns the ranges back to back",
                 view_reads(checkup, (struct ofs_run){9, 3, 8, 7}, -1)) ||
        !thoroughly)
        return;
    verdict(checkup, "view read takes the driver's longest list",
            view_reads(checkup, (struct ofs_run){0, 8, 12, SEED_BYTES / 12}, -1));
    verdict(checkup, "view read works past 4 GiB",
            view_reads(checkup, (struct ofs_run){FAR, 4, 10, 5}, -1));
    verdict(checkup, "view read counts exactly at end of file",
            view_reads(checkup, (struct ofs_run){FAR + 88, 4, 10, 5}, 6));
}

static bool join_group(struct checkup *checkup)
{
    struct ofs_store *store = &checkup->store;
    uint64_t group = 0;

    if (!verdict(checkup, "the client gives a group id",
                 checkup->rank > 0 || !ofs_store_start_group(store, &group)))
        return false;
    MPI_Bcast(&group, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (checkup->size == 1) {
        untested(checkup, "joining a group: needs two ranks");
        return true;
    }
    return verdict(checkup, "other ranks can join the group",
                   checkup->rank == 0 || !ofs_client_join_group(store->fd, group));
}

/* Each rank changes its own byte of one page, which all have read before. */
static bool writes_meet(struct checkup *checkup)
{
    struct ofs_store *store = &checkup->store;
    int64_t own = checkup->rank, next = (own + 1) % checkup->size, got;
    char byte;
    bool done = !ofs_io_read(&checkup->io, (struct ofs_range){next, next + 1}, &byte, &got);

    MPI_Barrier(MPI_COMM_WORLD);
    byte = (char)~byte_at(own);
    done &= publish(&checkup->io, (struct ofs_range){own, own + 1}, &byte);
    MPI_Barrier(MPI_COMM_WORLD);
    ofs_store_drop_cache(store, (struct ofs_range){0, SEED_BYTES});
    done &= !ofs_io_read(&checkup->io, (struct ofs_range){next, next + 1}, &byte, &got);
    return done && byte == (char)~byte_at(next);
}

/* Atomic mode makes the driver's own trial. */
static bool locks_exclude(const struct checkup *checkup, const struct site *site)
{
    char number[24];
    struct ofs_file *file;
    MPI_Info info;

    MPI_Info_create(&info);
    MPI_Info_set(info, ofs_hint_table[OFS_GROUP_LOCK].key, "disable");
    MPI_Info_set(info, ofs_hint_table[OFS_FILE_SYSTEM].key,
                 ofs_hint_value(&site->hints, OFS_FILE_SYSTEM, number));
    ofs_error error =
        ofs_open(MPI_COMM_WORLD, checkup->path, MPI_MODE_RDWR, info, (struct ofs_face){0}, &file);
    MPI_Info_free(&info);
    if (error)
        return false;
    bool hold = !ofs_set_atomicity(file, true);
    return !ofs_close(file) && hold;
}

static void check_mount(struct checkup *checkup, bool view_read, bool group, bool thoroughly)
{
    if (view_read)
        check_view_read(checkup, thoroughly);
    else
        untested(checkup, "view read: not OceanFS; -H oceanfs_view_read=enable tries it anyway");
    if (!group)
        untested(checkup, "group lock: not OceanFS; -H oceanfs_group_lock=enable tries it anyway");
    bool grouped = group && join_group(checkup);
    if (!thoroughly)
        return;
    verdict(checkup,
            grouped ? "members' writes to one page all show after fsync"
                    : "ranks' writes to one page all show after fsync",
            writes_meet(checkup));
    int hosts = 1;
    if (ofs_count_hosts(MPI_COMM_WORLD, &hosts) || hosts == 1)
        untested(checkup, "all of this between hosts: run with one rank on each of two or more");
}

int check_client(const struct site *site, bool thoroughly)
{
    static struct checkup checkup;
    bool oceanfs = ofs_is_oceanfs(site->statfs_type);
    bool view_read = oceanfs || site->hints.values[OFS_VIEW_READ] == OFS_ENABLE;
    bool group = oceanfs || site->hints.values[OFS_GROUP_LOCK] == OFS_ENABLE;

    MPI_Comm_rank(MPI_COMM_WORLD, &checkup.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &checkup.size);
    if (checkup.rank == 0)
        puts(view_read || group || thoroughly
                 ? "Client:"
                 : "Client:       not OceanFS, so no group lock or view read");
    if (!view_read && !group && !thoroughly)
        return 0;
    if (thoroughly && (view_read || group))
        verdict(&checkup, "statfs gives one of OceanFS's three numbers", oceanfs);
    if (open_scratch(&checkup, site, thoroughly && view_read)) {
        if (thoroughly)
            verdict(&checkup, "a byte-range lock keeps other ranks out",
                    locks_exclude(&checkup, site));
        check_mount(&checkup, view_read, group, thoroughly);
    }
    bool closed = !ofs_store_close(&checkup.store);
    MPI_Barrier(MPI_COMM_WORLD);
    if (checkup.rank == 0)
        unlink(checkup.path);
    return checkup.failures + !closed;
}
