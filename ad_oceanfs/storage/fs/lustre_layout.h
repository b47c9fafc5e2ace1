/* Lustre's layouts, as its `lustre.lov` attribute holds them. */
#ifndef OFS_LUSTRE_LAYOUT_H
#define OFS_LUSTRE_LAYOUT_H

#include "stripes.h"

#include <stdbool.h>

enum {
    OFS_LOV_MAGIC_V1 = 0x0BD10BD0,
    OFS_LOV_MAGIC_V3 = 0x0BD30BD0,       /* adds the pool */
    OFS_LOV_MAGIC_SPECIFIC = 0x0BD50BD0, /* a default that lists its servers */
    OFS_LOV_MAGIC_COMPOSITE = 0x0BD60BD0,

    OFS_LOV_RAID0 = 0x001,
    OFS_LOV_ON_MDT = 0x100, /* the data lies on the metadata server */
    OFS_LOV_OVERSTRIPING = 0x200,

    OFS_LOV_ANY_SERVER = 0xffff,
    OFS_LOV_MOST_BYTES = 64 * 1024 /* of any attribute */
};

/* Lustre's lov_user_md_v3. Version 1 ends before the pool. In a directory's default or in a
 * request, a size or count of 0 means the file system's. */
struct ofs_lov {
    uint32_t magic;
    uint32_t pattern;
    uint64_t object_id[2];
    uint32_t stripe_bytes;
    uint16_t stripes;
    uint16_t first_server;
    char pool[16];
};

_Static_assert(sizeof(struct ofs_lov) == 48, "Lustre expects 48 bytes");

struct ofs_lustre_layout {
    struct ofs_striping striping;
    struct ofs_lov last; /* the last component that holds data */
    bool composite;
};

/* Gets a file's layout or a directory's default, by `path` unless that is NULL. Returns 0 or an
 * errno: ENODATA if there is none, and EPROTO if it is foreign or damaged. */
int ofs_lustre_get_layout(int fd, const char *path, struct ofs_lustre_layout *layout);

struct ofs_striping ofs_lustre_read(int fd);

/* Whether a glance at a directory's default shows that a suggested count would not replace it. */
bool ofs_lustre_keeps_default(const char *directory);

#endif
