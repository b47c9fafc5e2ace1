#include "io.h"
#include "../util/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 /* from Linux 5.14 */
#endif

enum {
    SECTOR_BYTES = 512,
    WRITE_BACK_BYTES = 4 << 20, /* a good request for any shared file system */
};

static void count_call(struct ofs_stats *stats, int writing, int64_t offset, int64_t bytes)
{
    int64_t block = stats->block_bytes;

    stats->counts[OFS_N_PREADS + writing]++;
    stats->counts[OFS_N_PREAD_BYTES + writing] += bytes;
    if (block && bytes >= block && offset % block == 0 && bytes % block == 0)
        stats->counts[OFS_N_ALIGNED_PREADS + writing]++;
}

static ssize_t system_call(int fd, bool writing, char *data, size_t bytes, int64_t offset)
{
    return TEMP_FAILURE_RETRY(writing ? pwrite(fd, data, bytes, offset)
                                      : pread(fd, data, bytes, offset));
}

/* Direct I/O through aligned memory of our own. */
static ssize_t transfer_a_copy(struct ofs_io *io, int fd, bool writing, char *data, size_t bytes,
                               int64_t offset)
{
    const size_t most_copied = 4 * OFS_MIB;

    bytes = bytes < most_copied ? bytes : most_copied;
    char *copy = ofs_scratch_get(&io->aligned, (int64_t)bytes);
    if (!copy)
        return -1;
    ssize_t n = system_call(fd, writing, writing ? memcpy(copy, data, bytes) : copy, bytes, offset);
    if (n > 0 && !writing)
        memcpy(data, copy, (size_t)n);
    return n;
}

static bool can_pin(char *data, size_t bytes)
{
    size_t skew = (uintptr_t)data & (size_t)(ofs_page_bytes() - 1);

    return madvise(data - skew, skew + bytes, MADV_POPULATE_READ) == 0;
}

/* A read that meets end of file may put zeros after its last byte, as NFS does, so reads go through
 * a copy. So do writes from memory that the kernel cannot pin, as some that a GPU shares. Trying
 * the write is no way to find out: after a failure FUSE cuts the file to the size that it last
 * knew. */
static ssize_t transfer_directly(struct ofs_io *io, int fd, bool writing, char *data, size_t bytes,
                                 int64_t offset)
{
    return writing && bytes > (size_t)ofs_page_bytes() && can_pin(data, bytes)
               ? system_call(fd, writing, data, bytes, offset)
               : transfer_a_copy(io, fd, writing, data, bytes, offset);
}

/* One system call, which may move less than all. If the program asked for direct I/O, only the ends
 * that are not whole pages go through the cache, and whatever the file system will not take. */
static ssize_t transfer(struct ofs_io *io, bool writing, char *data, size_t bytes, int64_t offset)
{
    struct ofs_store *store = io->store;

    if (store->direct_fd >= 0 && store->asks_direct[writing]) {
        size_t page = (size_t)ofs_page_bytes(), head = (size_t)-offset & (page - 1);
        if (head > 0 && head + page <= bytes) {
            bytes = head;
        } else if (head == 0 && bytes >= page) {
            ssize_t n = ((uintptr_t)data & (page - 1) ? transfer_a_copy : transfer_directly)(
                io, store->direct_fd, writing, data, bytes & -page, offset);
            io->stats->counts[OFS_N_DIRECT_CALLS] += n > 0;
            if (n >= 0 || (errno != EINVAL && errno != ENOMEM))
                return n;
        }
    }
    int fd = writing ? store->fd : ofs_store_reading_fd(store, io->is_worker);
    return store->direct ? transfer_directly(io, fd, writing, data, bytes, offset)
                         : system_call(fd, writing, data, bytes, offset);
}

/* Some file systems take direct I/O only if it is aligned, and say so only when it is not. */
static bool gives_up_direct(struct ofs_io *io)
{
    struct ofs_store *store = io->store;

    if (errno != EINVAL || !store->direct || io->is_worker)
        return false;
    store->direct = fcntl(store->fd, F_SETFL, 0) != 0;
    ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});
    return !store->direct;
}

ofs_error ofs_io_read(struct ofs_io *io, struct ofs_range range, char *to, int64_t *got)
{
    enum ofs_phase outer = ofs_enter(io->stats, OFS_T_READ);
    ofs_error error = OFS_OK;

    *got = 0;
    for (int64_t at = range.first; !error && at < range.end; at = range.first + *got) {
        ssize_t n = transfer(io, false, to + *got, (size_t)(range.end - at), at);
        if (n < 0 && gives_up_direct(io))
            continue;
        error = ofs_outcome(n, OFS_E_READ);
        if (n <= 0)
            break;
        count_call(io->stats, 0, at, n);
        *got += n;
    }
    ofs_enter(io->stats, outer);
    return error;
}

void ofs_io_peek(struct ofs_store *store, char *to, int64_t bytes)
{
    struct ofs_stats uncounted = {0};
    struct ofs_io io = {.store = store, .stats = &uncounted};

    if (store->fd >= 0 && store->readable)
        (void)ofs_io_read(&io, (struct ofs_range){0, bytes}, to, &(int64_t){0});
    ofs_io_free(&io);
}

void ofs_io_free(struct ofs_io *io)
{
    ofs_scratch_free(&io->scratch);
    ofs_scratch_free(&io->aligned);
}

bool ofs_io_fill_cache(struct ofs_io *io, struct ofs_range range)
{
    char *scratch = ofs_scratch_get(&io->scratch, range.end - range.first);
    int64_t got = 0;

    /* A failure only leaves the reading to the writes. */
    return !scratch || ofs_io_read(io, range, scratch, &got) || range.first + got == range.end;
}

/* The read comes second. Lustre reads a page at a time past the end that it knows, and drops what
 * it read under a read lock when it needs the write lock. */
ofs_error ofs_io_prepare_pages(struct ofs_io *io, struct ofs_range span, const char *last_byte)
{
    ofs_error error = last_byte
                          ? ofs_io_write(io, (struct ofs_range){span.end - 1, span.end}, last_byte)
                          : OFS_OK;

    if (!error && io->store->filesystem->caching != OFS_LOCAL)
        ofs_io_fill_cache(io, span);
    return error;
}

/* Without direct I/O, a client that widens writes must start from fresh pages, and flush them
 * before another host touches them. No worker writes to such a store. */
static void guard_pages(struct ofs_store *store)
{
    if (!store->filesystem->widens || store->direct || !ofs_is_empty(store->guard))
        return;
    store->guard = ofs_lock_pages(store->fd, store->readable);
    ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});
}

/* A client that takes whole sectors only would take this rank's part of a page directly, and have
 * another rank write all of that page back. One byte first shows whether it is such a client. */
static size_t next_write_bytes(const struct ofs_store *store, struct ofs_range range)
{
    int64_t ends = range.first | range.end;
    bool in_doubt =
        store->direct && !store->takes_any_bytes && store->filesystem->caching != OFS_BYPASSED;

    if (in_doubt && !(ends & (SECTOR_BYTES - 1)) && ends & (ofs_page_bytes() - 1))
        return 1;
    return (size_t)(range.end - range.first);
}

/* Closing a file on shared storage waits for its data, so that should be on its way by then. Small
 * writes are left to add up, since the client joins them into large requests. */
static void start_write_back(struct ofs_store *store, struct ofs_range range)
{
    int64_t bytes = range.end - range.first;

    if (bytes < WRITE_BACK_BYTES) {
        if (atomic_fetch_add(&store->dirty_bytes, bytes) + bytes < 4 * (int64_t)WRITE_BACK_BYTES)
            return;
        store->dirty_bytes = 0;
        range.first = bytes = 0; /* which is all of the file */
    }
    /* It does not wait, so any failure shows at the next sync. */
    (void)sync_file_range(store->fd, range.first, bytes, SYNC_FILE_RANGE_WRITE);
}

void ofs_io_note_write(struct ofs_io *io, struct ofs_range range)
{
    struct ofs_store *store = io->store;

    if (!store->unsynced || !store->unflushed)
        store->unsynced = store->unflushed = true;
    if (store->filesystem->caching == OFS_COHERENT && store->filesystem->flush == OFS_BY_FSYNC)
        start_write_back(store, range);
}

ofs_error ofs_io_write(struct ofs_io *io, struct ofs_range range, const char *from)
{
    struct ofs_store *store = io->store;
    enum ofs_phase outer = ofs_enter(io->stats, OFS_T_WRITE);
    atomic_uchar *first = io->is_worker && !store->asks_direct[1]
                              ? ofs_first_write_begin(&store->first_writes, range.first)
                              : NULL;
    ofs_error error = OFS_OK;

    for (int64_t at = range.first; at < range.end;) {
        guard_pages(store);
        size_t bytes = next_write_bytes(store, (struct ofs_range){at, range.end});
        ssize_t n = transfer(io, true, (char *)from, bytes, at);
        if (n < 0 && gives_up_direct(io))
            continue;
        if (n <= 0) {
            error = ofs_fail_errno(OFS_E_WRITE, n < 0 ? errno : EIO);
            break;
        }
        if (store->direct && (at | n) & (SECTOR_BYTES - 1))
            store->takes_any_bytes = true;
        count_call(io->stats, 1, at, n);
        from += n;
        at += n;
    }
    ofs_first_write_end(first);
    ofs_io_note_write(io, range);
    ofs_enter(io->stats, outer);
    return error;
}

ofs_error ofs_io_end_writes(struct ofs_io *io)
{
    struct ofs_store *store = io->store;

    if (ofs_is_empty(store->guard))
        return OFS_OK;

    ofs_error error = ofs_store_flush(store, false);
    /* A lock that was refused cannot be released either. */
    if (ofs_lock_release(store->fd, store->guard))
        (void)ofs_lock_release(store->fd, store->guard);
    store->guard = (struct ofs_range){0};
    return error;
}

ofs_error ofs_io_read_old(struct ofs_io *io, struct ofs_range range, char *to)
{
    int64_t got;
    ofs_error error = ofs_io_read(io, range, to, &got);

    /* Such a client may not know yet that another host made the file longer. Writing the last byte
     * makes it ask. */
    if (!error && io->store->filesystem->caching == OFS_WRITE_BEHIND &&
        range.first + got < range.end) {
        error = ofs_io_write(io, (struct ofs_range){range.end - 1, range.end}, "");
        error = ofs_first_error(error, ofs_io_read(io, range, to, &got));
    }
    memset(to + got, 0, (size_t)(range.end - range.first - got));
    io->stats->counts[OFS_N_MERGES]++;
    return error;
}
