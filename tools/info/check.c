/* Tests of what the driver assumes about a mount, through the driver's own store. */
#define _GNU_SOURCE
#include "info.h"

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

struct trial {
    int rank, size, failures;
    char path[4200];
    struct ofs_stats stats;
    struct ofs_store store;
};

/* Collective: a check passes if it does on every rank. */
static bool verdict(struct trial *trial, const char *what, bool passed)
{
    int all = passed;

    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (trial->rank == 0)
        printf("  %-8s %s\n", all ? "ok" : "FAILED", what);
    trial->failures += !all;
    return all;
}

static void untested(const struct trial *trial, const char *what)
{
    if (trial->rank == 0)
        printf("  %-8s %s\n", "untested", what);
}

static char byte_at(int64_t offset)
{
    return (char)(offset % 251 + (offset >> 32));
}

static bool fill(struct trial *trial, struct ofs_range range)
{
    static char data[SEED_BYTES];

    for (int64_t at = range.first; at < range.end; at++)
        data[at - range.first] = byte_at(at);
    return !ofs_store_write(&trial->store, range, data) && !ofs_store_sync(&trial->store);
}

static bool open_scratch(struct trial *trial, const char *directory, bool far)
{
    int fd = -1, ready;

    (void)snprintf(trial->path, sizeof trial->path, "%s/.oceanfs-check-XXXXXX", directory);
    trial->store = ofs_store(trial->path, O_RDWR, &trial->stats);
    if (trial->rank == 0 && (fd = mkstemp(trial->path)) < 0)
        printf("  cannot make a scratch file: %s\n", strerror(errno));
    ready = fd >= 0 && close(fd) == 0 && fill(trial, (struct ofs_range){0, SEED_BYTES}) &&
            (!far || fill(trial, (struct ofs_range){FAR, FAR + 100}));
    MPI_Bcast(trial->path, sizeof trial->path, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Bcast(&ready, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return verdict(trial, "every rank can open a scratch file",
                   ready && !ofs_store_open(&trial->store));
}

/* Whether a view read of `run` gives `expected` bytes, and the right ones. -1 is all that fit. */
static bool view_reads(struct trial *trial, struct ofs_run run, int64_t expected)
{
    struct ofs_view_read list;

    if (!ofs_view_read_init(&list))
        return false;
    for (int64_t i = 0; i < run.count; i++)
        ofs_view_read_add(&list, run.offset + i * run.stride, run.bytes);
    expected = expected < 0 ? list.bytes : expected;

    bool right = ofs_store_view_read(&trial->store, &list) == expected;
    for (int64_t i = 0; right && i < expected; i++)
        right = list.data[i] == byte_at(run.offset + i / run.bytes * run.stride + i % run.bytes);
    ofs_view_read_free(&list);
    return right;
}

static void check_view_read(struct trial *trial, bool thoroughly)
{
    if (!verdict(trial, "view read returns the ranges back to back",
                 view_reads(trial, (struct ofs_run){9, 3, 8, 7}, -1)) ||
        !thoroughly)
        return;
    verdict(trial, "view read takes the driver's longest list",
            view_reads(trial, (struct ofs_run){0, 8, 12, SEED_BYTES / 12}, -1));
    verdict(trial, "view read works past 4 GiB",
            view_reads(trial, (struct ofs_run){FAR, 4, 10, 5}, -1));
    verdict(trial, "view read counts exactly at end of file",
            view_reads(trial, (struct ofs_run){FAR + 88, 4, 10, 5}, 6));
}

static bool join_group(struct trial *trial)
{
    struct ofs_store *store = &trial->store;

    if (!verdict(trial, "the client gives a group id",
                 trial->rank > 0 || !ofs_store_start_group(store)))
        return false;
    MPI_Bcast(&store->group, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (trial->size == 1) {
        untested(trial, "joining a group: needs two ranks");
        return true;
    }
    return verdict(trial, "other ranks can join the group",
                   trial->rank == 0 || !ofs_store_join_group(store));
}

/* Each rank changes its own byte of one page, which all have read before. */
static bool writes_meet(struct trial *trial)
{
    struct ofs_store *store = &trial->store;
    int64_t own = trial->rank, next = (own + 1) % trial->size, got;
    char byte;
    bool done = !ofs_store_read(store, (struct ofs_range){next, next + 1}, &byte, &got);

    MPI_Barrier(MPI_COMM_WORLD);
    byte = (char)~byte_at(own);
    done &=
        !ofs_store_write(store, (struct ofs_range){own, own + 1}, &byte) && !ofs_store_sync(store);
    MPI_Barrier(MPI_COMM_WORLD);
    ofs_store_forget(store, (struct ofs_range){0, SEED_BYTES});
    done &= !ofs_store_read(store, (struct ofs_range){next, next + 1}, &byte, &got);
    return done && byte == (char)~byte_at(next);
}

static bool locks_exclude(struct trial *trial)
{
    const struct ofs_range range = {0, 1};
    struct flock wanted = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    bool right = trial->rank > 0 || !ofs_store_lock(&trial->store, range, true);

    MPI_Barrier(MPI_COMM_WORLD);
    if (trial->rank > 0)
        right = fcntl(trial->store.fd, F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
    MPI_Barrier(MPI_COMM_WORLD);
    return right && (trial->rank > 0 || !ofs_store_unlock(&trial->store, range));
}

static int count_hosts(void)
{
    MPI_Comm node;
    int node_rank, hosts;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_free(&node);
    MPI_Allreduce(&(int){node_rank == 0}, &hosts, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return hosts;
}

static void check_mount(struct trial *trial, bool view_read, bool group, bool thoroughly)
{
    if (thoroughly)
        verdict(trial, "a byte-range lock keeps other ranks out", locks_exclude(trial));
    if (view_read)
        check_view_read(trial, thoroughly);
    else
        untested(trial, "view read: not OceanFS; -H oceanfs_view_read=enable tries it anyway");
    if (!group)
        untested(trial, "group lock: not OceanFS; -H oceanfs_group_lock=enable tries it anyway");
    bool grouped = group && join_group(trial);
    if (!thoroughly)
        return;
    verdict(trial,
            grouped ? "members' writes to one page all show after fsync"
                    : "ranks' writes to one page all show after fsync",
            writes_meet(trial));
    if (count_hosts() == 1)
        untested(trial, "all of this between hosts: run with one rank on each of two or more");
}

int check_client(const struct site *site, bool thoroughly)
{
    static struct trial trial;
    bool oceanfs = ofs_is_oceanfs(site->statfs_type);
    bool view_read = oceanfs || site->hints.values[OFS_VIEW_READ] == OFS_ENABLE;
    bool group = oceanfs || site->hints.values[OFS_GROUP_LOCK] == OFS_ENABLE;

    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &trial.size);
    if (trial.rank == 0)
        puts(view_read || group || thoroughly
                 ? "Client:"
                 : "Client:       not OceanFS, so no group lock or view read");
    if (!view_read && !group && !thoroughly)
        return 0;
    if (thoroughly)
        verdict(&trial, "statfs gives one of OceanFS's three numbers", oceanfs);
    if (open_scratch(&trial, site->directory, thoroughly && view_read))
        check_mount(&trial, view_read, group, thoroughly);
    bool closed = !ofs_store_close(&trial.store);
    MPI_Barrier(MPI_COMM_WORLD);
    if (trial.rank == 0)
        unlink(trial.path);
    return trial.failures + !closed;
}
