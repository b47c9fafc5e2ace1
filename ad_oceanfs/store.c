#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "store.h"
#include "lease.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == 8, "file offsets must have 64 bits");

static ofs_error outcome(long result, enum ofs_cause cause)
{
    return result < 0 ? ofs_fail_errno(cause, errno) : OFS_OK;
}

struct ofs_store ofs_store(const char *path, int flags, struct ofs_stats *stats)
{
    return (struct ofs_store){.path = path, .flags = flags, .fd = -1, .stats = stats};
}

char *ofs_absolute_path(const char *name)
{
    char *directory = *name == '/' ? NULL : getcwd(NULL, 0);
    char *path;

    if (asprintf(&path, "%s%s%s", directory ? directory : "", directory ? "/" : "", name) < 0)
        path = NULL;
    free(directory);
    return path;
}

static int open_with(const char *path, int flags)
{
    int fd = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666));

    /* A network file system may say this when two hosts create the file at once. */
    if (fd < 0 && errno == EEXIST && (flags & (O_CREAT | O_EXCL)) == O_CREAT)
        return open_with(path, flags & ~O_CREAT);
    return fd;
}

ofs_error ofs_store_open(struct ofs_store *store)
{
    if (store->fd >= 0)
        return OFS_OK;

    /* Read-modify-write needs to read even a write-only file, if its permissions allow. */
    bool write_only = (store->flags & O_ACCMODE) == O_WRONLY;
    store->fd =
        open_with(store->path, write_only ? store->flags ^ O_WRONLY ^ O_RDWR : store->flags);
    store->readable = store->fd >= 0;
    if (store->fd < 0 && write_only && errno == EACCES)
        store->fd = open_with(store->path, store->flags);
    if (store->fd < 0)
        return ofs_fail_errno(OFS_E_OPEN, errno);
    store->flags &= ~(O_CREAT | O_EXCL);
    if (store->group)
        store->group_error = ofs_store_join_group(store);
    return OFS_OK;
}

ofs_error ofs_store_close(struct ofs_store *store)
{
    ofs_error error = ofs_lease_end(store);
    int fd = store->fd;

    store->fd = -1;
    /* The descriptor is gone even after EINTR, so there is nothing to retry. */
    if (fd >= 0 && close(fd) < 0 && errno != EINTR)
        return outcome(-1, OFS_E_CLOSE);
    return error;
}

ofs_error ofs_store_delete(const char *path)
{
    return outcome(TEMP_FAILURE_RETRY(unlink(path)), OFS_E_DELETE);
}

static void count_call(struct ofs_store *store, int writing, int64_t offset, int64_t bytes)
{
    struct ofs_stats *stats = store->stats;
    int64_t block = store->block_bytes;

    stats->counts[OFS_N_PREADS + writing]++;
    stats->counts[OFS_N_PREAD_BYTES + writing] += bytes;
    if (stats->timing && block && bytes >= block && offset % block == 0 && bytes % block == 0)
        stats->counts[OFS_N_ALIGNED_PREADS + writing]++;
}

/* Deciding whether to update the access time is a tenth of a small read from a local file. So after
 * the first 256 reads, only one in 256 does. This is refused to all but the file's owner, which
 * changes nothing. */
static void pace_access_times(const struct ofs_store *store)
{
    int64_t reads = store->stats->counts[OFS_N_PREADS];

    if (store->is_local && reads >= 256 && (reads & 255) <= 1)
        (void)fcntl(store->fd, F_SETFL, reads & 1 ? O_NOATIME : 0);
}

ofs_error ofs_store_read(struct ofs_store *store, struct ofs_range range, char *to, int64_t *got)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_READ);
    ofs_error error = ofs_store_open(store);

    *got = 0;
    for (int64_t at = range.first; !error && at < range.end; at = range.first + *got) {
        ssize_t n = TEMP_FAILURE_RETRY(pread(store->fd, to + *got, (size_t)(range.end - at), at));
        error = outcome(n, OFS_E_READ);
        if (n <= 0)
            break;
        count_call(store, 0, at, n);
        pace_access_times(store);
        *got += n;
    }
    ofs_enter(store->stats, outer);
    return error;
}

ofs_error ofs_store_write(struct ofs_store *store, struct ofs_range range, const char *from)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_WRITE);
    ofs_error error = ofs_store_open(store);

    store->dirty |= !error;
    for (int64_t at = range.first; !error && at < range.end;) {
        ssize_t n = TEMP_FAILURE_RETRY(pwrite(store->fd, from, (size_t)(range.end - at), at));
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

ofs_error ofs_store_read_old(struct ofs_store *store, struct ofs_range range, char *to)
{
    int64_t got;
    ofs_error error = ofs_store_read(store, range, to, &got);

    /* Such a client may not know yet that another host made the file longer. Writing the last byte
     * makes it ask. */
    if (!error && store->writes_behind && range.first + got < range.end) {
        error = ofs_store_write(store, (struct ofs_range){range.end - 1, range.end}, "");
        ofs_store_forget(store, range);
        error = ofs_first_error(error, ofs_store_read(store, range, to, &got));
    }
    memset(to + got, 0, (size_t)(range.end - range.first - got));
    store->stats->counts[OFS_N_MERGES]++;
    return error;
}

ofs_error ofs_flush(int fd)
{
    return outcome(TEMP_FAILURE_RETRY(fsync(fd)), OFS_E_SYNC);
}

ofs_error ofs_store_sync(struct ofs_store *store)
{
    if (!store->dirty)
        return OFS_OK;

    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_SYNC);
    ofs_error error = ofs_flush(store->fd);
    store->dirty = error != OFS_OK;
    store->stats->counts[OFS_N_FSYNCS]++;
    ofs_enter(store->stats, outer);
    return error;
}

/* Has the kernel ask the server for the size. What fails here fails again, and shows, on use. */
static void refresh_size(const struct ofs_store *store)
{
    struct statx status;

    (void)statx(store->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status);
}

ofs_error ofs_store_stat(struct ofs_store *store, struct ofs_file_facts *facts)
{
    struct stat status;
    ofs_error error = ofs_store_open(store);

    if (error)
        return error;
    if (store->writes_behind)
        refresh_size(store);
    if (TEMP_FAILURE_RETRY(fstat(store->fd, &status)) < 0)
        return outcome(-1, OFS_E_STAT);
    *facts = (struct ofs_file_facts){status.st_size, status.st_blksize};
    return S_ISDIR(status.st_mode) ? ofs_fail_errno(OFS_E_OPEN, EISDIR) : OFS_OK;
}

ofs_error ofs_store_type(struct ofs_store *store, int64_t *statfs_type)
{
    struct statfs status;

    if (TEMP_FAILURE_RETRY(fstatfs(store->fd, &status)) < 0)
        return outcome(-1, OFS_E_STAT);
    *statfs_type = status.f_type;
    return OFS_OK;
}

ofs_error ofs_path_type(const char *path, int64_t *statfs_type)
{
    struct statfs status;
    int result = statfs(path, &status);

    if (result < 0 && errno == ENOENT) {
        char *copy = strdup(path);
        result = copy ? statfs(dirname(copy), &status) : -1;
        free(copy);
    }
    *statfs_type = result < 0 ? 0 : status.f_type;
    return outcome(result, OFS_E_OPEN);
}

ofs_error ofs_store_resize(struct ofs_store *store, int64_t bytes)
{
    ofs_error error = ofs_store_open(store);

    store->dirty |= !error;
    return error ? error : outcome(TEMP_FAILURE_RETRY(ftruncate(store->fd, bytes)), OFS_E_RESIZE);
}

ofs_error ofs_store_preallocate(struct ofs_store *store, int64_t bytes)
{
    ofs_error error = ofs_store_open(store);
    int number;

    if (error || bytes == 0)
        return error;
    store->dirty = true;
    while ((number = posix_fallocate(store->fd, 0, bytes)) == EINTR)
        ;
    return number ? ofs_fail_errno(OFS_E_PREALLOCATE, number) : OFS_OK;
}

static long set_lock(int fd, int command, int type, struct ofs_range range)
{
    struct flock lock = {.l_type = (short)type,
                         .l_whence = SEEK_SET,
                         .l_start = range.first,
                         .l_len = range.end - range.first};

    return TEMP_FAILURE_RETRY(fcntl(fd, command, &lock));
}

ofs_error ofs_store_lock(struct ofs_store *store, struct ofs_range range, bool exclusive)
{
    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_LOCK);
    ofs_error error = ofs_store_open(store);

    if (!error)
        error = outcome(set_lock(store->fd, F_OFD_SETLKW, exclusive ? F_WRLCK : F_RDLCK, range),
                        OFS_E_LOCK);
    if (!error && store->writes_behind)
        ofs_store_forget(store, range);
    store->stats->counts[OFS_N_LOCKS]++;
    ofs_enter(store->stats, outer);
    return error;
}

ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range)
{
    ofs_error error = store->writes_behind ? ofs_store_sync(store) : OFS_OK;
    ofs_error stuck = outcome(set_lock(store->fd, F_OFD_SETLK, F_UNLCK, range), OFS_E_LOCK);

    /* A lock left behind would stop other ranks for good, and closing drops it too. */
    if (stuck) {
        error = ofs_first_error(error, ofs_store_sync(store));
        error = ofs_first_error(error, ofs_store_close(store));
        store->dirty = false;
    }
    return ofs_first_error(error, stuck);
}

bool ofs_try_lock(int fd, struct ofs_range range, bool exclusive)
{
    return set_lock(fd, F_OFD_SETLK, exclusive ? F_WRLCK : F_RDLCK, range) == 0;
}

bool ofs_try_unlock(int fd, struct ofs_range range)
{
    return set_lock(fd, F_OFD_SETLK, F_UNLCK, range) == 0;
}

bool ofs_store_can_lock(struct ofs_store *store)
{
    const struct ofs_range unused = {OFS_LIMIT, OFS_LIMIT + 1};

    if (!ofs_try_lock(store->fd, unused, true))
        return errno == EAGAIN || errno == EACCES;
    /* Nobody waits for this byte, so it may stay locked. */
    return ofs_try_unlock(store->fd, unused);
}

void ofs_store_forget(struct ofs_store *store, struct ofs_range range)
{
    /* The kernel drops whole folios only. */
    const int64_t folio = 2 * OFS_MIB;
    int64_t first = range.first & -folio;

    if (store->fd < 0)
        return;
    refresh_size(store);
    /* Advice has no failure that we could act on. */
    (void)posix_fadvise(store->fd, first, ((range.end + folio - 1) & -folio) - first,
                        POSIX_FADV_DONTNEED);
}
