#include "table.h"
#include "../../util/arith.h"

#include <stddef.h>

/* A local file system's buffers should fit the processor's cache. */
#define LOCAL UNMAPPED_LOCAL, .maps = true
#define UNMAPPED_LOCAL                                                                             \
    OFS_LOCAL, .locks_trusted = true, .buffer_bytes = OFS_MIB, .most_aggregators = MANY
#define SHARED(caching) caching, .buffer_bytes = 4 * OFS_MIB, .most_aggregators = MANY

enum {
    MANY = 256, /* nodes' links outrun almost any storage, and more only make messages smaller */
    FOR_ONE_SERVER = 16,
    CEPH_FUSE = 3, /* its place in the table */
};

/* doc/guarantees.md explains each row. The first is for any type that is not listed. New rows go
 * at the end. */
static const struct ofs_filesystem table[] = {
    {"unknown", {0}, SHARED(OFS_WRITE_BEHIND), .widens = true},
    {"coherent", {0}, SHARED(OFS_COHERENT), .copies_side_by_side = true, .locks_trusted = true},
    {"local", {0}, LOCAL},
    [CEPH_FUSE] =
        {"ceph-fuse", {0}, SHARED(OFS_BYPASSED), .widens = true, .striping = OFS_STRIPING_CEPH},
    {"OceanFS",
     {0xFFEA36969, 0xFFEA36968, 0x0CEAAEC0},
     SHARED(OFS_COHERENT),
     .copies_side_by_side = true,
     .oceanfs = true,
     .block_bytes = 4 * OFS_MIB},
    {"Lustre",
     {0x0BD00BD0},
     SHARED(OFS_COHERENT),
     .maps = true,
     .copies_side_by_side = true,
     .flush = OFS_BY_WRITE_BACK,
     .reads_ahead_by_descriptor = true,
     .striping = OFS_STRIPING_LUSTRE,
     .cyclic = true,
     .stripes_are_servers = true},
    {"GPFS", {0x47504653}, SHARED(OFS_COHERENT), .copies_side_by_side = true},
    {"CephFS", {0x00C36400}, SHARED(OFS_COHERENT), .striping = OFS_STRIPING_CEPH},
    {"NFS",
     {0x6969},
     OFS_BYPASSED,
     .widens = true,
     .buffer_bytes = 4 * OFS_MIB,
     .most_aggregators = FOR_ONE_SERVER},
    {"BeeGFS",
     {0x19830326},
     SHARED(OFS_WRITE_BEHIND),
     .flush = OFS_BY_CLOSE,
     .striping = OFS_STRIPING_BEEGFS,
     .stripes_are_servers = true},
    {"FUSE",
     {0x65735546},
     SHARED(OFS_WRITE_BEHIND),
     .widens = true,
     .buffers_by_descriptor = true,
     .may_be = &table[CEPH_FUSE]},
    {"CIFS", {0xFF534D42}, SHARED(OFS_WRITE_BEHIND), .widens = true},
    {"SMB", {0xFE534D42}, SHARED(OFS_WRITE_BEHIND), .widens = true},
    {"ext4", {0xEF53}, LOCAL},
    {"XFS", {0x58465342}, LOCAL},
    {"Btrfs", {0x9123683E}, LOCAL},
    {"ZFS", {0x2FC12FC1}, UNMAPPED_LOCAL},
    {"F2FS", {0xF2F52010}, LOCAL},
    {"tmpfs", {0x01021994, 0x858458F6}, LOCAL},
    {"overlay", {0x794C7630}, LOCAL},
    {"Weka", {0x18031977}, SHARED(OFS_COHERENT)},
    {"GFS2", {0x01161970}, SHARED(OFS_COHERENT), .maps = true},
    {"OCFS2", {0x7461636F}, SHARED(OFS_COHERENT), .maps = true},
};

enum {
    ROWS = sizeof table / sizeof *table
};

_Static_assert(ROWS < 64, "a set of rows is one word");

const struct ofs_filesystem *ofs_filesystem_row(int row)
{
    return row >= 1 && row <= ROWS ? &table[row - 1] : NULL;
}

int ofs_filesystem_number(const struct ofs_filesystem *filesystem)
{
    return (int)(filesystem - table) + 1;
}

const struct ofs_filesystem *ofs_filesystem(int64_t hinted_row, int64_t statfs_type)
{
    if (hinted_row)
        return &table[hinted_row - 1];
    for (const struct ofs_filesystem *row = table; row < table + ROWS; row++)
        for (size_t i = 0; i < sizeof row->statfs_types / sizeof statfs_type; i++)
            if (row->statfs_types[i] == statfs_type)
                return row;
    return table;
}

static int care(const struct ofs_filesystem *row)
{
    return 8 * (int)row->caching + 4 * row->widens + 2 * !row->maps + !row->locks_trusted;
}

const struct ofs_filesystem *ofs_most_careful(uint64_t rows)
{
    const struct ofs_filesystem *most = NULL;

    for (const struct ofs_filesystem *row = table; row < table + ROWS; row++)
        if (rows >> ofs_filesystem_number(row) & 1 && (!most || care(row) > care(most)))
            most = row;
    return most ? most : table;
}
