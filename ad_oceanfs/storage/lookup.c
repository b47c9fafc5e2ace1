#include "lookup.h"
#include "fs/striping.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static ofs_error open_once(struct ofs_store *store, const char *name, bool deferred,
                           struct ofs_file_facts *facts)
{
    (void)ofs_store_close(store); /* nothing was written through an earlier try */

    ofs_error error = ofs_store_open_name(store, AT_FDCWD, name, deferred);
    if (error || (error = ofs_store_facts(store, facts)))
        return error;
    store->device = facts->device;
    return OFS_OK;
}

/* Whether the name is missing, or led to a file that is gone, as far as this host knows. */
static bool may_be_outdated(ofs_error error)
{
    return ofs_error_errno(error) == ENOENT || ofs_error_errno(error) == ESTALE;
}

/* statfs is a request to the server, and on Lustre to all of them. So the answer is kept for the
 * last directory on a shared file system. A device number alone may pass to another mount. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct known_directory {
    uint64_t device, inode;
    int64_t type;
} last;

static bool identify_directory(const char *name, uint64_t device, struct known_directory *found)
{
    char directory[PATH_MAX + 1];
    struct stat status;

    if (stat(ofs_directory_of(name, directory), &status) != 0 || status.st_dev != device)
        return false;
    found->device = device;
    found->inode = status.st_ino;
    return true;
}

/* 0, which is unknown, if it cannot be had. */
static int64_t statfs_type(const struct ofs_store *store, const char *name)
{
    struct known_directory found = {0};
    struct statfs status;

    pthread_mutex_lock(&mutex);
    struct known_directory known = last;
    pthread_mutex_unlock(&mutex);
    if (known.type && known.device == store->device &&
        identify_directory(name, store->device, &found) && found.inode == known.inode)
        return known.type;
    if (TEMP_FAILURE_RETRY(fstatfs(store->fd >= 0 ? store->fd : store->pin, &status)) != 0)
        return 0;
    found.type = status.f_type;
    if (ofs_filesystem(0, found.type)->caching != OFS_LOCAL &&
        identify_directory(name, store->device, &found)) {
        pthread_mutex_lock(&mutex);
        last = found;
        pthread_mutex_unlock(&mutex);
    }
    return found.type;
}

const struct ofs_filesystem *ofs_look(const struct ofs_store *store, const char *name)
{
    int64_t type;

    if (store->fd >= 0 || store->pin >= 0)
        return ofs_filesystem(0, statfs_type(store, name));
    return ofs_path_type(name, &type) ? NULL : ofs_filesystem(0, type);
}

static void identify(const struct ofs_store *store, const char *name, int64_t hinted_row,
                     struct ofs_found *found)
{
    const struct ofs_filesystem *seen =
        hinted_row ? ofs_filesystem(hinted_row, 0) : ofs_look(store, name);
    const struct ofs_filesystem *perhaps = seen->may_be && !hinted_row ? seen->may_be : seen;

    found->striping = ofs_striping_read(perhaps->striping, store->fd);
    found->seen_row = ofs_filesystem_number(seen);
    found->row = ofs_filesystem_number(found->striping.count > 0 ? perhaps : seen);
}

ofs_error ofs_open_first(struct ofs_store *store, const char *name, int64_t hinted_row,
                         struct ofs_found *found)
{
    int flags = store->flags;
    ofs_error error = open_once(store, name, false, &found->facts);
    bool refreshed = may_be_outdated(error);

    if (refreshed) {
        ofs_path_refresh(AT_FDCWD, name);
        store->flags = flags;
        error = open_once(store, name, false, &found->facts);
    }
    if (error)
        return error;
    identify(store, name, hinted_row, found);
    ofs_store_set_filesystem(store, ofs_filesystem_row(found->row));
    if (refreshed || flags & O_EXCL || !ofs_caches_metadata(store->filesystem))
        return OFS_OK;
    ofs_path_refresh(AT_FDCWD, name);
    store->flags = flags;
    error = ofs_path_leads_to(AT_FDCWD, name, store->fd)
                ? OFS_OK
                : open_once(store, name, false, &found->facts);
    store->flags &= ~O_CREAT;
    return error;
}

ofs_error ofs_open_early(struct ofs_store *store, const char *name)
{
    ofs_error error = ofs_store_open_name(store, AT_FDCWD, name, false);

    return may_be_outdated(error) ? OFS_OK : error;
}

/* Only the server can refuse an exclusive create, so one makes any client ask. If it succeeds, the
 * name means another file on this host, and is missing there as before. */
static void insist_on_lookup(const char *name)
{
    int fd = (int)TEMP_FAILURE_RETRY(open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));

    if (fd < 0)
        return;
    close(fd);
    (void)ofs_path_delete(AT_FDCWD, name);
}

ofs_error ofs_open_same(struct ofs_store *store, const char *name,
                        const struct ofs_filesystem *filesystem, uint64_t inode, bool deferred)
{
    struct ofs_file_facts facts = {0};
    bool is_early = !store->filesystem && store->fd >= 0 && !deferred;

    ofs_store_set_filesystem(store, filesystem);
    if (is_early && !ofs_store_facts(store, &facts) && facts.inode == inode) {
        store->device = facts.device;
        return OFS_OK;
    }
    ofs_error error = open_once(store, name, deferred, &facts);
    /* Some clients number files in their own way, so another inode is no error. */
    if (!ofs_caches_metadata(store->filesystem) ||
        (error ? !may_be_outdated(error) : facts.inode == inode))
        return error;
    ofs_path_refresh(AT_FDCWD, name);
    error = open_once(store, name, deferred, &facts);
    if (ofs_error_errno(error) != ENOENT || (store->flags & O_ACCMODE) == O_RDONLY)
        return error;
    insist_on_lookup(name);
    return open_once(store, name, deferred, &facts);
}
