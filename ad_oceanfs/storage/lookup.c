#include "lookup.h"
#include "directory.h"
#include "fs/striping.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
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

/* 0, which is unknown, if it cannot be had. */
static int64_t statfs_type(const struct ofs_store *store, const char *name)
{
    struct ofs_directory_facts directory = ofs_directory_facts(name);
    struct statfs status;

    if (directory.statfs_type && directory.device == store->device)
        return directory.statfs_type;
    return TEMP_FAILURE_RETRY(fstatfs(store->fd >= 0 ? store->fd : store->pin, &status)) == 0
               ? status.f_type
               : 0;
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
