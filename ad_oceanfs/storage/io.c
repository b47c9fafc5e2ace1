#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SECTOR_BYTES = 512
};

static void count_call(struct ofs_store *store, int writing, int64_t offset, int64_t bytes)
{
    struct ofs_stats *stats = store->stats;
    int64_t block = store->block_bytes;

    stats->counts[OFS_N_PREADS + writing]++;
    stats->counts[OFS_N_PREAD_BYTES + writing] += bytes;
    if (stats->counts_alignment && block && bytes >= block && offset % block == 0 &&
        bytes % block == 0)
        stats->counts[OFS_N_ALIGNED_PREADS + writing]++;
}

static ssize_t system_call(int fd, bool writing, char *data, size_t bytes, int64_t offset)
{
    return TEMP_FAILURE_RETRY(writing ? pwrite(fd, data, bytes, offset)
                                      : pread(fd, data, bytes, offset));
}

/* A write may need aligned memory. A read that meets end of file may put zeros after its last byte,
 * as NFS does. So both go through a copy. */
static ssize_t transfer_directly(int fd, bool writing, char *data, size_t bytes, int64_t offset,
                                 size_t page)
{
    const size_t most_copied = 4 * OFS_MIB;

    if (writing && !((uintptr_t)data & (page - 1)))
        return system_call(fd, writing, data, bytes, offset);
    bytes = bytes < most_copied ? bytes : most_copied;

    char *copy = aligned_alloc(page, (bytes + page - 1) & -page);
    if (!copy)
        return -1;
    ssize_t n = system_call(fd, writing, writing ? memcpy(copy, data, bytes) : copy, bytes, offset);
    if (n > 0 && !writing)
        memcpy(data, copy, (size_t)n);
    free(copy);
    return n;
}

/* One system call, which may move less than all. If the program asked for direct I/O, only the ends
 * that are not whole pages go through the cache, and whatever the file system will not take. */
static ssize_t transfer(struct ofs_store *store, bool writing, char *data, size_t bytes,
                        int64_t offset)
{
    if (store->direct_fd >= 0 && store->asks_direct[writing]) {
        size_t page = (size_t)sysconf(_SC_PAGESIZE), head = (size_t)-offset & (page - 1);
        if (head > 0 && head + page <= bytes) {
            bytes = head;
        } else if (head == 0 && bytes >= page) {
            ssize_t n =
                transfer_directly(store->direct_fd, writing, data, bytes & -page, offset, page);
            store->stats->counts[OFS_N_DIRECT_CALLS] += n > 0;
            if (n >= 0 || (errno != EINVAL && errno != ENOMEM))
                return n;
        }
    }
    if (store->direct && !writing)
        return transfer_directly(store->fd, false, data, bytes, offset,
                                 (size_t)sysconf(_SC_PAGESIZE));
    return system_call(store->fd, writing, data, bytes, offset);
}

/* Some file systems take direct I/O only if it is aligned, and say so only when it is not. */
static bool gives_up_direct(struct ofs_store *store)
{
    if (errno != EINVAL || !store->direct || store->borrowed)
        return false;
    store->direct = fcntl(store->fd, F_SETFL, 0) != 0;
    return !store->direct;
}

/* Deciding whether to update the access time is a tenth of a small read from a local file. So after
 * the first 256 reads, only one in 256 does. Without this, such reads take 1.16 times as long as
 * stock ROMIO's. It is refused to all but the file's owner, which changes nothing. */
static void pace_access_times(const struct ofs_store *store)
{
    int64_t reads = store->stats->counts[OFS_N_PREADS];

    if (reads >= 256 && (reads & 255) <= 1 && store->filesystem->caching == OFS_LOCAL &&
        !store->borrowed)
        (void)fcntl(store->fd, F_SETFL, reads & 1 ? O_NOATIME : 0);
}

bool ofs_io_may_be_stale(const struct ofs_store *store)
{
    return (store->weak && (store->flags & O_ACCMODE) != O_RDONLY) ||
           (store->filesystem->caching == OFS_BYPASSED && !store->direct);
}

ofs_error ofs_io_read(struct ofs_store *store, struct ofs_range range, char *to, int64_t *got)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_READ);
    ofs_error error = ofs_store_open(store);

    *got = 0;
    for (int64_t at = range.first; !error && at < range.end; at = range.first + *got) {
        if (*got == 0 && ofs_io_may_be_stale(store))
            ofs_store_drop_cache(store, range);
        ssize_t n = transfer(store, false, to + *got, (size_t)(range.end - at), at);
        if (n < 0 && gives_up_direct(store))
            continue;
        error = ofs_outcome(n, OFS_E_READ);
        if (n <= 0)
            break;
        count_call(store, 0, at, n);
        pace_access_times(store);
        *got += n;
    }
    ofs_enter(store->stats, outer);
    return error;
}

/* Without direct I/O, a client that widens writes must start from fresh pages, and flush them
 * before another host touches them. Where locks are refused, that is all that can be done. */
static void guard_pages(struct ofs_store *store)
{
    if (!store->filesystem->widens || store->direct || store->guarded)
        return;
    (void)ofs_store_lock(store, ofs_signal(OFS_SIGNAL_PAGES, 0), true);
    ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});
    store->guarded = true;
}

/* A client that takes whole sectors only would take this rank's part of a page directly, and have
 * another rank write all of that page back. One byte first shows whether it is such a client. */
static size_t next_write_bytes(const struct ofs_store *store, struct ofs_range range)
{
    int64_t ends = range.first | range.end;
    bool in_doubt =
        store->direct && !store->takes_any_bytes && store->filesystem->caching != OFS_BYPASSED;

    if (in_doubt && !(ends & (SECTOR_BYTES - 1)) && ends & (sysconf(_SC_PAGESIZE) - 1))
        return 1;
    return (size_t)(range.end - range.first);
}

ofs_error ofs_io_write(struct ofs_store *store, struct ofs_range range, const char *from)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_WRITE);
    ofs_error error = ofs_store_open(store);

    store->written_end = ofs_max(store->written_end, range.end);
    for (int64_t at = range.first; !error && at < range.end;) {
        guard_pages(store);
        store->unsynced = store->unflushed = true;
        size_t bytes = next_write_bytes(store, (struct ofs_range){at, range.end});
        ssize_t n = transfer(store, true, (char *)from, bytes, at);
        if (n < 0 && gives_up_direct(store))
            continue;
        if (n <= 0) {
            error = ofs_fail_errno(OFS_E_WRITE, n < 0 ? errno : EIO);
            break;
        }
        store->takes_any_bytes |= ((at | n) & (SECTOR_BYTES - 1)) != 0;
        count_call(store, 1, at, n);
        from += n;
        at += n;
    }
    ofs_enter(store->stats, outer);
    return error;
}

ofs_error ofs_io_end_writes(struct ofs_store *store)
{
    if (!store->guarded)
        return OFS_OK;
    store->guarded = false;

    ofs_error error = ofs_store_flush(store);
    /* A lock that was refused cannot be released either, and one that sticks is dropped. */
    (void)ofs_store_unlock(store, ofs_signal(OFS_SIGNAL_PAGES, 0));
    return error;
}

bool ofs_io_is_hole(const struct ofs_store *store, struct ofs_range range)
{
    enum ofs_caching caching = store->filesystem->caching;

    if (store->weak || (caching != OFS_LOCAL && caching != OFS_COHERENT))
        return false;

    off_t data = lseek(store->fd, range.first, SEEK_DATA);
    return data < 0 ? errno == ENXIO : data >= range.end;
}

ofs_error ofs_io_read_old(struct ofs_store *store, struct ofs_range range, char *to)
{
    int64_t got;
    ofs_error error = ofs_io_read(store, range, to, &got);

    /* Such a client may not know yet that another host made the file longer. Writing the last byte
     * makes it ask. */
    if (!error && store->weak && range.first + got < range.end) {
        error = ofs_io_write(store, (struct ofs_range){range.end - 1, range.end}, "");
        error = ofs_first_error(error, ofs_io_read(store, range, to, &got));
    }
    memset(to + got, 0, (size_t)(range.end - range.first - got));
    store->stats->counts[OFS_N_MERGES]++;
    return error;
}
