#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "lookup.h"
#include "path.h"
#include "striping.h"

#include <errno.h>
#include <fcntl.h>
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

static const struct ofs_filesystem *identify(const struct ofs_store *store, int64_t hinted_row,
                                             struct ofs_striping *striping)
{
    int64_t type = 0; /* which is unknown */

    if (!hinted_row)
        (void)ofs_store_type(store, &type);

    const struct ofs_filesystem *filesystem = ofs_filesystem(hinted_row, type);
    const struct ofs_filesystem *perhaps =
        filesystem->may_be && !hinted_row ? filesystem->may_be : filesystem;
    *striping = ofs_striping_read(perhaps->striping, store->fd);
    return striping->count > 0 ? perhaps : filesystem;
}

ofs_error ofs_open_first(struct ofs_store *store, const char *name, int64_t hinted_row,
                         struct ofs_striping *striping, struct ofs_file_facts *facts)
{
    int flags = store->flags;
    ofs_error error = open_once(store, name, false, facts);
    bool refreshed = may_be_outdated(error);

    if (refreshed) {
        ofs_path_refresh(AT_FDCWD, name);
        store->flags = flags;
        error = open_once(store, name, false, facts);
    }
    if (error)
        return error;
    ofs_store_set_filesystem(store, identify(store, hinted_row, striping));
    if (refreshed || flags & O_EXCL || !ofs_caches_metadata(store->filesystem))
        return OFS_OK;
    ofs_path_refresh(AT_FDCWD, name);
    store->flags = flags;
    error = ofs_path_leads_to(AT_FDCWD, name, store->fd) ? OFS_OK
                                                         : open_once(store, name, false, facts);
    store->flags &= ~O_CREAT;
    return error;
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

ofs_error ofs_open_same(struct ofs_store *store, const char *name, uint64_t inode, bool deferred)
{
    struct ofs_file_facts facts = {0};

    if (store->filesystem->caching == OFS_LOCAL)
        return ofs_store_open_name(store, AT_FDCWD, name, deferred);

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
