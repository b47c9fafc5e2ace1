#include "store.h"
#include "fs/lustre_client.h"
#include "fs/oceanfs.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == 8, "file offsets must have 64 bits");

void ofs_store_init(struct ofs_store *store, int flags, struct ofs_stats *stats)
{
    *store = (struct ofs_store){.fd = -1,
                                .pin = -1,
                                .direct_fd = -1,
                                .fresh_fd = -1,
                                .workers_fd = -1,
                                .flags = flags,
                                .stats = stats};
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

/* The descriptor is gone even after EINTR, so there is nothing to retry. */
static ofs_error close_descriptor(int fd, enum ofs_cause cause)
{
    return close(fd) < 0 && errno != EINTR ? ofs_fail_errno(cause, errno) : OFS_OK;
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
    /* A mapping and data sieving need to read even a write-only file, if its permissions allow. */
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

void ofs_store_set_striping(struct ofs_store *store, const struct ofs_striping *striping)
{
    if (store->filesystem->cyclic)
        store->first_writes.striping = striping;
}

/* With the same mode, so that the client shares the open and sends no request. */
static int reopen(const struct ofs_store *store, int more_flags)
{
    int flags = store->readable && (store->flags & O_ACCMODE) == O_WRONLY ? O_RDWR : store->flags;

    return open_with(AT_FDCWD, ofs_link_to(store->fd).path, flags | more_flags);
}

void ofs_store_ask_direct(struct ofs_store *store, bool reads, bool writes)
{
    store->asks_direct[0] = reads;
    store->asks_direct[1] = writes;
    if (store->fd < 0 || store->direct || store->group || store->direct_fd >= 0 ||
        !(reads || writes))
        return;
    store->direct_fd = reopen(store, O_DIRECT);
}

/* Workers' reads arrive out of order. A client that reads ahead of them fetches other nodes' data,
 * or takes them for random and fetches a page at a time. */
int ofs_store_reading_fd(struct ofs_store *store, bool for_worker)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int fd = store->fresh_fd;

    if (fd < 0 && for_worker && store->filesystem->reads_ahead_by_descriptor &&
        (fd = store->workers_fd) < 0) {
        /* Only one opens it, since closing a spare would drop the program's own fcntl locks. */
        pthread_mutex_lock(&mutex);
        if ((fd = store->workers_fd) < 0 && (fd = reopen(store, 0)) >= 0) {
            (void)posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
            store->workers_fd = fd;
        }
        pthread_mutex_unlock(&mutex);
    }
    return fd < 0 ? store->fd : fd;
}

void ofs_store_lock_ahead(struct ofs_store *store, struct ofs_range range)
{
    /* A failure to open comes again with the write. */
    if (!store->asks_direct[1] && !ofs_store_open(store))
        ofs_lustre_lock_ahead(store->fd, range);
}

void ofs_store_lock_as_usual(struct ofs_store *store)
{
    (void)ofs_lustre_lock_as_usual(store->fd);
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
    ofs_store_ask_direct(store, store->asks_direct[0], store->asks_direct[1]);
    return OFS_OK;
}

ofs_error ofs_store_close(struct ofs_store *store)
{
    ofs_error error = store->fd >= 0 ? close_descriptor(store->fd, OFS_E_CLOSE) : OFS_OK;

    if (store->direct_fd >= 0)
        error = ofs_first_error(error, close_descriptor(store->direct_fd, OFS_E_CLOSE));
    if (store->pin >= 0)
        close(store->pin);
    if (store->fresh_fd >= 0)
        close(store->fresh_fd);
    if (store->workers_fd >= 0)
        close(store->workers_fd);
    store->fd = store->direct_fd = store->pin = -1;
    store->fresh_fd = store->workers_fd = -1;
    store->unflushed = false;
    return error;
}

int ofs_store_pin(const struct ofs_store *store)
{
    return open_with(AT_FDCWD, ofs_link_to(store->fd).path, O_PATH);
}

/* Closes the descriptor, and so drops its locks and its group. The next use opens another. */
static ofs_error suspend(struct ofs_store *store)
{
    int pin = ofs_store_pin(store);
    ofs_error error = ofs_outcome(pin, OFS_E_OPEN);

    error = ofs_first_error(error, ofs_store_close(store));
    store->pin = pin;
    return error;
}

ofs_error ofs_store_start_group(struct ofs_store *store, uint64_t *group)
{
    ofs_error error = ofs_client_start_group(store->fd, &store->group);

    *group = store->group;
    return error;
}

void ofs_store_set_group(struct ofs_store *store, uint64_t group)
{
    if (store->fd >= 0 && group != store->group)
        store->group_error = ofs_client_join_group(store->fd, group);
    store->group = group;
}

ofs_error ofs_store_group_error(const struct ofs_store *store)
{
    return store->group_error;
}

ofs_error ofs_store_try_reopening(struct ofs_store *store)
{
    if (store->fd < 0)
        return OFS_OK;

    int fd = open_with(AT_FDCWD, ofs_link_to(store->fd).path, store->flags);
    return fd < 0 ? ofs_outcome(fd, OFS_E_OPEN) : close_descriptor(fd, OFS_E_CLOSE);
}

ofs_error ofs_store_leave_group(struct ofs_store *store)
{
    store->group = 0;
    if (store->fd < 0)
        return OFS_OK;
    ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});

    ofs_error error = suspend(store);
    return error ? error : ofs_store_open(store);
}

ofs_error ofs_store_facts(const struct ofs_store *store, struct ofs_file_facts *facts)
{
    struct statx status;

    if (TEMP_FAILURE_RETRY(statx(store->fd >= 0 ? store->fd : store->pin, "",
                                 AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
                                 &status)) < 0)
        return ofs_fail_errno(OFS_E_STAT, errno);
    *facts = (struct ofs_file_facts){
        status.stx_blksize, makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino};
    return S_ISDIR(status.stx_mode) ? ofs_fail_errno(OFS_E_OPEN, EISDIR) : OFS_OK;
}

/* Has the kernel ask the server for the size. What fails here fails again, and shows, on use. */
static void refresh_size(const struct ofs_store *store)
{
    struct statx status;

    (void)statx(store->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status);
}

ofs_error ofs_store_size(struct ofs_store *store, bool afresh, int64_t *bytes)
{
    struct stat status = {0};
    ofs_error error = ofs_store_open(store);

    if (!error && (afresh || ofs_caches_metadata(store->filesystem)))
        refresh_size(store);
    if (!error)
        error = ofs_outcome(TEMP_FAILURE_RETRY(fstat(store->fd, &status)), OFS_E_STAT);
    *bytes = status.st_size;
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
    error = ofs_store_size(store, true, &present);
    return error || present >= bytes ? error : ofs_store_resize(store, bytes);
}

static ofs_error close_a_copy(struct ofs_store *store)
{
    int copy = fcntl(store->fd, F_DUPFD_CLOEXEC, 0);
    ofs_error error =
        copy < 0 ? ofs_fail_errno(OFS_E_SYNC, errno) : close_descriptor(copy, OFS_E_SYNC);

    store->lost = ofs_first_error(store->lost, copy < 0 ? OFS_OK : error);
    return error;
}

/* On Lustre an fsync would also send a request to the server of every stripe, from each host. */
static ofs_error write_out(struct ofs_store *store, bool to_disk)
{
    const unsigned whole =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;

    if (to_disk)
        store->unsynced = false;
    store->dirty_bytes = 0;
    store->stats->counts[OFS_N_FSYNCS]++;

    ofs_error error = ofs_outcome(
        TEMP_FAILURE_RETRY(to_disk ? fsync(store->fd) : sync_file_range(store->fd, 0, 0, whole)),
        OFS_E_SYNC);
    store->lost = ofs_first_error(store->lost, error);
    return error;
}

/* The marks are cleared first, since a worker may write meanwhile. */
ofs_error ofs_store_flush(struct ofs_store *store, bool durably)
{
    if (!(durably ? store->unsynced : store->unflushed))
        return OFS_OK;

    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_SYNC);
    ofs_error error = ofs_store_open(store);
    enum ofs_flush way = durably ? OFS_BY_FSYNC : store->filesystem->flush;
    store->unflushed = false;
    if (!error)
        error = way == OFS_BY_CLOSE ? close_a_copy(store) : write_out(store, way == OFS_BY_FSYNC);
    if (error)
        store->unsynced = store->unflushed = true;
    ofs_enter(store->stats, outer);
    return error;
}

ofs_error ofs_store_take_loss(struct ofs_store *store)
{
    ofs_error lost = store->lost;

    store->lost = OFS_OK;
    return lost;
}

bool ofs_store_caches_blindly(const struct ofs_store *store)
{
    return store->filesystem->caching == OFS_BYPASSED && !store->direct;
}

/* The locks stay on the old descriptor. A worker may be reading, so the number stays the same. If
 * there is no descriptor to be had, reads are left to the client's own invalidation. */
static void renew_for_reading(struct ofs_store *store)
{
    int fd =
        open_with(AT_FDCWD, ofs_link_to(store->fd).path, O_RDONLY | (store->direct ? O_DIRECT : 0));

    if (store->fresh_fd < 0) {
        store->fresh_fd = fd;
    } else if (fd >= 0) {
        (void)dup3(fd, store->fresh_fd, O_CLOEXEC);
        close(fd);
    }
}

void ofs_store_drop_cache(struct ofs_store *store, struct ofs_range range)
{
    /* The kernel drops whole folios only. */
    const int64_t folio = 2 * OFS_MIB;
    int64_t first = range.first & -folio;

    if (store->fd < 0)
        return;
    /* That client's buffer is not the kernel's. A failure comes from the next sync. */
    if (store->filesystem->flush == OFS_BY_CLOSE)
        (void)close_a_copy(store);
    if (store->filesystem->buffers_by_descriptor && store->readable)
        renew_for_reading(store);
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

/* A lock left behind would stop other ranks for good. Closing drops it too, but not while a forked
 * child has the descriptor, so that comes last. */
ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range)
{
    ofs_error error = store->fd >= 0 ? ofs_lock_release(store->fd, range) : OFS_OK;

    if (error && ofs_lock_release(store->fd, range))
        store->lost = ofs_first_error(store->lost, suspend(store));
    return error;
}

enum ofs_attempt ofs_store_try_lock(struct ofs_store *store, struct ofs_range range)
{
    return ofs_store_open(store) ? OFS_REFUSED : ofs_lock_try(store->fd, range, true);
}

enum ofs_attempt ofs_store_try_against(struct ofs_store *store, struct ofs_range held)
{
    /* Two ranks that try at once must not take each other for the holder, so the lock is shared if
     * the descriptor allows that. */
    enum ofs_attempt attempt =
        ofs_store_open(store) ? OFS_REFUSED : ofs_lock_try(store->fd, held, !store->readable);

    return attempt == OFS_GRANTED && ofs_lock_release(store->fd, held) ? OFS_REFUSED : attempt;
}
