#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

struct ofs_link ofs_link_to(int fd)
{
    struct ofs_link link;

    (void)snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", fd);
    return link;
}

char *ofs_absolute_path(const char *path)
{
    char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole;

    if (asprintf(&whole, "%s%s%s", directory ? directory : "", directory ? "/" : "", path) < 0)
        whole = NULL;
    free(directory);
    return whole;
}

const char *ofs_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *ofs_directory_of(const char *path, char *directory)
{
    (void)snprintf(directory, PATH_MAX + 1, "%.*s.", (int)(ofs_last_part(path) - path), path);
    return directory;
}

/* A link that leads nowhere has its file created where it points. `target` has 2 * PATH_MAX bytes.
 */
static const char *follow_link(const char *path, char *target)
{
    size_t head = (size_t)(ofs_last_part(path) - path);
    ssize_t bytes = readlink(path, target + head, PATH_MAX - 1);

    if (bytes <= 0)
        return path;
    target[head + (size_t)bytes] = '\0';
    return target[head] == '/' ? target + head : memcpy(target, path, head);
}

ofs_error ofs_path_type(const char *path, int64_t *statfs_type)
{
    char directory[PATH_MAX + 1], target[2 * PATH_MAX];
    struct statfs status;
    int result = statfs(path, &status);

    if (result < 0 && errno == ENOENT)
        result = statfs(ofs_directory_of(follow_link(path, target), directory), &status);
    *statfs_type = result < 0 ? 0 : status.f_type;
    return ofs_outcome(result, OFS_E_OPEN);
}

ofs_error ofs_path_delete(int directory, const char *name)
{
    return ofs_outcome(TEMP_FAILURE_RETRY(unlinkat(directory, name, 0)), OFS_E_DELETE);
}

/* A client that learns of a change to a directory distrusts what it knew of the names in it. */
void ofs_path_refresh(int directory, const char *name)
{
    char parent[PATH_MAX + 1];
    struct statx status;

    /* What fails here fails again, and shows, when the name is used. */
    (void)statx(directory, ofs_directory_of(name, parent), AT_STATX_FORCE_SYNC, STATX_MTIME,
                &status);
}

bool ofs_path_leads_to(int directory, const char *name, int fd)
{
    struct stat named, opened;

    return fstatat(directory, name, &named, 0) == 0 && fstat(fd, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

ofs_error ofs_path_delete_pinned(int directory, const char *name, int pin)
{
    char present[PATH_MAX] = "";

    ofs_path_refresh(directory, name);
    if (!ofs_path_leads_to(directory, name, pin)) {
        bool found = readlink(ofs_link_to(pin).path, present, sizeof present - 1) > 0 &&
                     ofs_path_leads_to(directory, present, pin);
        name = found ? present : NULL;
    }
    /* NFS would keep a file that is still in use, under another name. */
    close(pin);
    return name ? ofs_path_delete(directory, name) : OFS_OK;
}
