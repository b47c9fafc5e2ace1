#include "create.h"
#include "fs/striping.h"
#include "path.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    OWNERS = S_IRUSR | S_IWUSR
};

const struct ofs_filesystem *ofs_filesystem_for(const char *name, int64_t hinted_row)
{
    char directory[PATH_MAX + 1];
    struct statfs status = {0};

    ofs_directory_of(name, directory);
    if (!hinted_row && statfs(directory, &status) != 0)
        status.f_type = 0;

    const struct ofs_filesystem *filesystem = ofs_filesystem(hinted_row, status.f_type);
    if (!hinted_row && filesystem->may_be && getxattr(directory, "ceph.dir.entries", NULL, 0) > 0)
        return filesystem->may_be;
    return filesystem;
}

void ofs_create(struct ofs_creation *creation, struct ofs_store *store, const char *name)
{
    const struct ofs_striping_wish *wish = &creation->wish;
    bool wishes = wish->stripe_bytes > 0 || wish->stripes > 0 || wish->first_server >= 0 ||
                  wish->suggested_stripes > 1;

    if (creation->mode < 0 && !(wishes && creation->filesystem->striping))
        return;
    int directory = ofs_directory_hold(name);
    if (directory < 0)
        return;
    int fd = ofs_striping_create(
        creation->filesystem->striping, directory, ofs_last_part(name), O_RDWR,
        creation->mode < 0 ? 0666 : (mode_t)creation->mode | OWNERS, *wish, &creation->refusal);
    creation->created = fd >= 0;
    if (fd >= 0) {
        close(fd); /* nothing was written */
        store->flags &= ~O_EXCL;
    }
    ofs_directory_release(directory);
}

ofs_error ofs_create_finish(const struct ofs_creation *creation, const struct ofs_store *store)
{
    mode_t lent = OWNERS & ~(mode_t)creation->mode;
    struct stat status;

    if (!creation->created || !lent)
        return OFS_OK;
    if (fstat(store->fd, &status) != 0)
        return ofs_fail_errno(OFS_E_OPEN, errno);
    return ofs_outcome(fchmod(store->fd, status.st_mode & ALLPERMS & ~lent), OFS_E_OPEN);
}
