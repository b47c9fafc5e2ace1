#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void count_call(struct ofs_store *store, int writing, int64_t offset, int64_t bytes)
{
    struct ofs_stats *stats = store->stats;
    int64_t block = store->block_bytes;

    stats->counts[OFS_N_PREADS + writing]++;
    stats->counts[OFS_N_PREAD_BYTES + writing] += bytes;
    if (stats->timing && block && bytes >= block && offset % block == 0 && bytes % block == 0)
        stats->counts[OFS_N_ALIGNED_PREADS + writing]++;
}

/* Some file systems take direct I/O only if it is aligned, and say so only when it is not. */
static bool gives_up_direct(struct ofs_store *store)
{
    if (errno != EINVAL || !store->direct)
        return false;
    store->direct = fcntl(store->fd, F_SETFL, 0) != 0;
    return !store->direct;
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
        ssize_t n = TEMP_FAILURE_RETRY(pread(store->fd, to + *got, (size_t)(range.end - at), at));
        if (n < 0 && gives_up_direct(store))
            continue;
        error = ofs_outcome(n, OFS_E_READ);
        if (n <= 0)
            break;
        count_call(store, 0, at, n);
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

ofs_error ofs_io_write(struct ofs_store *store, struct ofs_range range, const char *from)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_WRITE);
    ofs_error error = ofs_store_open(store);

    for (int64_t at = range.first; !error && at < range.end;) {
        guard_pages(store);
        store->unsynced = store->unflushed = true;
        ssize_t n = TEMP_FAILURE_RETRY(pwrite(store->fd, from, (size_t)(range.end - at), at));
        if (n < 0 && gives_up_direct(store))
            continue;
        if (n <= 0) {
            error = ofs_fail_errno(OFS_E_WRITE, n < 0 ? errno : EIO);
            break;
        }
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
