#include "create.h"
#include "directory.h"
#include "fs/lustre_layout.h"
#include "fs/striping.h"
#include "path.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    OWNERS = S_IRUSR | S_IWUSR
};

const struct ofs_filesystem *ofs_filesystem_for(const char *name, int64_t hinted_row)
{
    char directory[PATH_MAX + 1];
    const struct ofs_filesystem *filesystem =
        ofs_filesystem(hinted_row, hinted_row ? 0 : ofs_directory_facts(name).statfs_type);

    if (!hinted_row && filesystem->may_be &&
        getxattr(ofs_directory_of(name, directory), "ceph.dir.entries", NULL, 0) > 0)
        return filesystem->may_be;
    return filesystem;
}

/* If what is remembered is out of date, the file gets the default, or ofs_create looks again. */
bool ofs_takes_suggestion(const struct ofs_creation *creation, const char *name)
{
    char directory[PATH_MAX + 1];

    if (!creation->filesystem->cyclic || creation->wish.stripes || creation->wish.overstriping)
        return false;

    struct ofs_directory_facts facts = ofs_directory_facts(name);
    if (facts.layout == OFS_DEFAULT_UNSEEN) {
        facts.layout = ofs_lustre_keeps_default(ofs_directory_of(name, directory))
                           ? OFS_DEFAULT_KEPT
                           : OFS_DEFAULT_NARROW;
        ofs_directory_remember(facts);
    }
    return facts.layout == OFS_DEFAULT_NARROW &&
           statx(AT_FDCWD, name, AT_STATX_DONT_SYNC, STATX_TYPE, &(struct statx){0}) != 0;
}

int ofs_create(struct ofs_creation *creation, struct ofs_store *store, const char *name)
{
    const struct ofs_striping_wish *wish = &creation->wish;
    bool wishes = ofs_asks_for_layout(wish) || wish->suggested_stripes > 1;

    if (creation->mode < 0 && !(wishes && creation->filesystem->striping))
        return -1;
    int directory = ofs_directory_hold(name);
    if (directory < 0)
        return -1;
    int fd = ofs_striping_create(
        creation->filesystem->striping, directory, ofs_last_part(name), O_RDWR,
        creation->mode < 0 ? 0666 : (mode_t)creation->mode | OWNERS, *wish, &creation->refusal);
    if ((creation->created = fd >= 0))
        store->flags &= ~O_EXCL;
    ofs_directory_release(directory);
    return fd;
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
