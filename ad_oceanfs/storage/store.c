#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "store.h"
#include "client.h"
#include "flusher.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == 8, "file offsets must have 64 bits");

struct ofs_store ofs_store(int flags, struct ofs_stats *stats)
{
    return (struct ofs_store){.fd = -1, .pin = -1, .direct_fd = -1, .flags = flags, .stats = stats};
}

static int open_with(int directory, const char *name, int flags)
{
    /* Tracing tools know a file by its open(2). */
    int fd = (int)TEMP_FAILURE_RETRY(directory == AT_FDCWD
                                         ? open(name, flags | O_CLOEXEC, 0666)
                                         : openat(directory, name, flags | O_CLOEXEC, 0666));

    /* A network file system may say this when two hosts create the file at once. */
    if (fd < 0 && errno == EEXIST && (flags & (O_CREAT | O_EXCL)) == O_CREAT)
        return open_with(directory, name, flags & ~O_CREAT);
    return fd;
}

/* Direct I/O writes exactly the bytes given, so two hosts can share a page. A reader needs it only
 * where nothing else keeps its cache fresh. */
static void bypass_cache(struct ofs_store *store)
{
    const struct ofs_filesystem *filesystem = store->filesystem;
    bool writable = (store->flags & O_ACCMODE) != O_RDONLY;

    store->direct = filesystem && filesystem->widens &&
                    (writable || filesystem->caching == OFS_BYPASSED) && store->fd >= 0 &&
                    fcntl(store->fd, F_SETFL, O_DIRECT) == 0;
}

static ofs_error open_descriptor(struct ofs_store *store, int directory, const char *name)
{
    /* Read-modify-write needs to read even a write-only file, if its permissions allow. */
    bool write_only = (store->flags & O_ACCMODE) == O_WRONLY;

    store->fd =
        open_with(directory, name, write_only ? store->flags ^ O_WRONLY ^ O_RDWR : store->flags);
    store->readable = store->fd >= 0;
    if (store->fd < 0 && write_only && errno == EACCES)
        store->fd = open_with(directory, name, store->flags);
    if (store->fd < 0)
        return ofs_fail_errno(OFS_E_OPEN, errno);
    store->flags &= ~(O_CREAT | O_EXCL);
    bypass_cache(store);
    if (store->group)
        store->group_error = ofs_client_join_group(store->fd, store->group);
    return OFS_OK;
}

ofs_error ofs_store_open_name(struct ofs_store *store, int directory, const char *name,
                              bool deferred)
{
    if (!deferred)
        return open_descriptor(store, directory, name);
    store->pin = open_with(directory, name, O_PATH);
    return ofs_outcome(store->pin, OFS_E_OPEN);
}

void ofs_store_set_filesystem(struct ofs_store *store, const struct ofs_filesystem *filesystem)
{
    store->filesystem = filesystem;
    bypass_cache(store);
}

void ofs_store_open_direct(struct ofs_store *store)
{
    if (store->fd < 0 || store->direct || store->group || store->direct_fd >= 0 ||
        !(store->asks_direct[0] || store->asks_direct[1]))
        return;
    int flags = store->readable && (store->flags & O_ACCMODE) == O_WRONLY ? O_RDWR : store->flags;
    store->direct_fd = open_with(AT_FDCWD, ofs_link_to(store->fd).path, flags | O_DIRECT);
}

ofs_error ofs_store_open(struct ofs_store *store)
{
    if (store->fd >= 0)
        return OFS_OK;

    ofs_error error = open_descriptor(store, AT_FDCWD, ofs_link_to(store->pin).path);
    if (error)
        return error;
    close(store->pin);
    store->pin = -1;
    ofs_store_open_direct(store);
    if (store->standing == OFS_ANNOUNCED) {
        store->standing = OFS_UNANNOUNCED;
        return ofs_store_announce(store);
    }
    return OFS_OK;
}

int ofs_store_pin(const struct ofs_store *store)
{
    return open_with(AT_FDCWD, ofs_link_to(store->fd).path, O_PATH);
}

/* The descriptor is gone even after EINTR, so there is nothing to retry. */
static ofs_error close_descriptor(int fd, enum ofs_cause cause)
{
    return close(fd) < 0 && errno != EINTR ? ofs_fail_errno(cause, errno) : OFS_OK;
}

ofs_error ofs_store_close(struct ofs_store *store)
{
    ofs_error error = ofs_flusher_end(store->flusher, &store->stats->counts[OFS_N_FSYNCS]);

    if (store->fd >= 0)
        error = ofs_first_error(close_descriptor(store->fd, OFS_E_CLOSE), error);
    if (store->direct_fd >= 0)
        error = ofs_first_error(error, close_descriptor(store->direct_fd, OFS_E_CLOSE));
    if (store->pin >= 0)
        close(store->pin);
    store->fd = store->direct_fd = store->pin = -1;
    store->flusher = NULL;
    store->unflushed = store->guarded = store->only_writer = store->stuck = false;
    return error;
}

ofs_error ofs_store_try_reopening(const struct ofs_store *store)
{
    if (store->fd < 0)
        return OFS_OK;

    int fd = open_with(AT_FDCWD, ofs_link_to(store->fd).path, store->flags);
    return fd < 0 ? ofs_outcome(fd, OFS_E_OPEN) : close_descriptor(fd, OFS_E_CLOSE);
}

ofs_error ofs_store_suspend(struct ofs_store *store)
{
    if (store->fd < 0)
        return OFS_OK;

    int pin = ofs_store_pin(store);
    ofs_error error = ofs_outcome(pin, OFS_E_OPEN);
    error = ofs_first_error(error, ofs_store_close(store));
    store->pin = pin;
    return error;
}

ofs_error ofs_store_facts(const struct ofs_store *store, struct ofs_file_facts *facts)
{
    struct stat status;

    if (TEMP_FAILURE_RETRY(fstat(store->fd >= 0 ? store->fd : store->pin, &status)) < 0)
        return ofs_fail_errno(OFS_E_STAT, errno);
    *facts =
        (struct ofs_file_facts){status.st_size, status.st_blksize, status.st_dev, status.st_ino};
    return S_ISDIR(status.st_mode) ? ofs_fail_errno(OFS_E_OPEN, EISDIR) : OFS_OK;
}

ofs_error ofs_store_type(const struct ofs_store *store, int64_t *statfs_type)
{
    struct statfs status;

    if (TEMP_FAILURE_RETRY(fstatfs(store->fd, &status)) < 0)
        return ofs_fail_errno(OFS_E_STAT, errno);
    *statfs_type = status.f_type;
    return OFS_OK;
}

/* Has the kernel ask the server for the size. What fails here fails again, and shows, on use. */
static void refresh_size(const struct ofs_store *store)
{
    struct statx status;

    (void)statx(store->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status);
}

ofs_error ofs_store_size(struct ofs_store *store, int64_t *bytes)
{
    struct ofs_file_facts facts = {0};
    ofs_error error = ofs_store_open(store);

    if (!error && (store->weak || ofs_caches_metadata(store->filesystem)))
        refresh_size(store);
    if (!error)
        error = ofs_store_facts(store, &facts);
    *bytes = facts.bytes;
    return error;
}

ofs_error ofs_store_resize(struct ofs_store *store, int64_t bytes)
{
    ofs_error error = ofs_store_open(store);

    if (error)
        return error;
    store->unsynced = store->unflushed = true;
    return ofs_outcome(TEMP_FAILURE_RETRY(ftruncate(store->fd, bytes)), OFS_E_RESIZE);
}

/* Where space cannot be reserved, posix_fallocate would write to every block, which is slow and can
 * undo another handle's write. The file is only made longer there. */
ofs_error ofs_store_preallocate(struct ofs_store *store, int64_t bytes)
{
    ofs_error error = ofs_store_open(store);
    int64_t present;

    if (error || bytes == 0)
        return error;
    store->unsynced = store->unflushed = true;
    error = ofs_outcome(TEMP_FAILURE_RETRY(fallocate(store->fd, 0, 0, bytes)), OFS_E_PREALLOCATE);
    if (ofs_error_errno(error) != EOPNOTSUPP)
        return error;
    error = ofs_store_size(store, &present);
    return error || present >= bytes ? error : ofs_store_resize(store, bytes);
}

static ofs_error settle_deferred_flush(struct ofs_store *store)
{
    return store->flusher ? ofs_flusher_settle(store->flusher, &store->stats->counts[OFS_N_FSYNCS])
                          : OFS_OK;
}

ofs_error ofs_store_sync(struct ofs_store *store)
{
    if (!store->unsynced)
        return settle_deferred_flush(store);

    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_SYNC);
    ofs_error error = ofs_store_open(store);
    if (!error)
        error = ofs_outcome(TEMP_FAILURE_RETRY(fsync(store->fd)), OFS_E_SYNC);
    store->unsynced = store->unflushed = error != OFS_OK;
    store->stats->counts[OFS_N_FSYNCS]++;
    ofs_enter(store->stats, outer);
    return ofs_first_error(error, settle_deferred_flush(store));
}

static ofs_error close_a_copy(const struct ofs_store *store)
{
    int copy = fcntl(store->fd, F_DUPFD_CLOEXEC, 0);

    return copy < 0 ? ofs_fail_errno(OFS_E_SYNC, errno) : close_descriptor(copy, OFS_E_SYNC);
}

ofs_error ofs_store_flush(struct ofs_store *store)
{
    if (!store->unflushed)
        return settle_deferred_flush(store);
    if (!store->filesystem->flush_by_close)
        return ofs_store_sync(store);

    ofs_error error = close_a_copy(store);
    store->unflushed = error != OFS_OK;
    return ofs_first_error(error, settle_deferred_flush(store));
}

ofs_error ofs_store_defer_flush(struct ofs_store *store)
{
    if (!store->unflushed)
        return OFS_OK;
    if (store->standing == OFS_LATE)
        return ofs_store_flush(store);
    /* Such a flush costs less than the lock would. */
    if (!store->flusher && !store->filesystem->flush_by_close)
        store->flusher =
            ofs_flusher_start(store->fd, ofs_signal(OFS_SIGNAL_UNFLUSHED, store->handle));
    return store->flusher && ofs_flusher_defer(store->flusher) ? OFS_OK : ofs_store_flush(store);
}

ofs_error ofs_store_await_flushes(struct ofs_store *store, bool all_handles)
{
    struct ofs_range signals = all_handles ? ofs_all_signals(OFS_SIGNAL_UNFLUSHED)
                                           : ofs_signal(OFS_SIGNAL_UNFLUSHED, store->handle);
    ofs_error error = ofs_store_flush(store);

    if (error || (error = ofs_store_lock(store, signals, true)))
        return error;
    return ofs_store_unlock(store, signals);
}

void ofs_store_drop_cache(struct ofs_store *store, struct ofs_range range)
{
    /* The kernel drops whole folios only. */
    const int64_t folio = 2 * OFS_MIB;
    int64_t first = range.first & -folio;

    if (store->fd < 0)
        return;
    /* That client's buffer is not the kernel's. If this fails, so does the next flush. */
    if (store->filesystem->flush_by_close)
        (void)close_a_copy(store);
    refresh_size(store);
    /* Advice has no failure that we could act on. */
    (void)posix_fadvise(store->fd, first, ((range.end + folio - 1) & -folio) - first,
                        POSIX_FADV_DONTNEED);
}

ofs_error ofs_store_lock(struct ofs_store *store, struct ofs_range range, bool exclusive)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_LOCK);
    ofs_error error = ofs_store_open(store);

    if (!error)
        error = ofs_lock_wait(store->fd, range, exclusive);
    store->stats->counts[OFS_N_LOCKS]++;
    ofs_enter(store->stats, outer);
    return error;
}

ofs_error ofs_store_drop_locks(struct ofs_store *store)
{
    ofs_error error = ofs_store_suspend(store);

    (void)ofs_store_open(store); /* or at the next use */
    return error;
}

ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range)
{
    ofs_error error = store->weak ? ofs_store_flush(store) : OFS_OK;
    ofs_error stuck = store->fd >= 0 ? ofs_lock_release(store->fd, range) : OFS_OK;

    /* A lock left behind would stop other ranks for good. */
    store->stuck |= stuck != OFS_OK;
    if (stuck && !store->borrowed)
        error = ofs_first_error(error, ofs_store_drop_locks(store));
    return ofs_first_error(error, stuck);
}

static enum ofs_attempt raise_signal(const struct ofs_store *store, enum ofs_signal kind)
{
    return ofs_lock_try(store->fd, ofs_rank_signal(kind, store->handle, store->rank), true);
}

ofs_error ofs_store_announce(struct ofs_store *store)
{
    if (store->standing != OFS_UNANNOUNCED || store->filesystem->caching == OFS_LOCAL)
        return OFS_OK;

    ofs_error error = ofs_store_open(store);
    if (error)
        return error;
    /* If both are taken, some program has locked the whole file. That is no reason to wait. */
    store->standing = raise_signal(store, OFS_SIGNAL_WRITER) == OFS_BUSY &&
                              raise_signal(store, OFS_SIGNAL_LATE) == OFS_GRANTED
                          ? OFS_LATE
                          : OFS_ANNOUNCED;
    return OFS_OK;
}

static bool keep_out(const struct ofs_store *store, struct ofs_range signals)
{
    return signals.first == signals.end || ofs_lock_try(store->fd, signals, false) == OFS_GRANTED;
}

bool ofs_store_is_only_writer(struct ofs_store *store)
{
    struct ofs_range all = ofs_all_signals(OFS_SIGNAL_WRITER);
    struct ofs_range own = ofs_signal(OFS_SIGNAL_WRITER, store->handle);

    if (!store->only_writer && store->fd >= 0)
        store->only_writer = keep_out(store, (struct ofs_range){all.first, own.first}) &&
                             keep_out(store, (struct ofs_range){own.end, all.end});
    return store->only_writer;
}
