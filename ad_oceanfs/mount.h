/* What the driver knows of a file system from its statfs type. */
#ifndef OFS_MOUNT_H
#define OFS_MOUNT_H

#include <stdbool.h>
#include <stdint.h>

enum ofs_mount_kind {
    OFS_COHERENT, /* between hosts, as POSIX demands; also any that is not known */
    OFS_LOCAL,
    OFS_WRITE_BEHIND, /* its clients may keep writes, or old pages, from each other for a while */
    OFS_OCEANFS,
};

struct ofs_mount {
    int64_t statfs_type;
    const char *name;
    enum ofs_mount_kind kind;
};

struct ofs_mount ofs_mount(int64_t statfs_type);

static inline bool ofs_is_oceanfs(int64_t statfs_type)
{
    return ofs_mount(statfs_type).kind == OFS_OCEANFS;
}

#endif
