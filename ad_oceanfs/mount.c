#include "mount.h"

#include <stddef.h>

static const struct ofs_mount known[] = {
    {0xFFEA36969, "OceanFS", OFS_OCEANFS},    {0xFFEA36968, "OceanFS", OFS_OCEANFS},
    {0x0CEAAEC0, "OceanFS", OFS_OCEANFS},     {0xEF53, "ext4", OFS_LOCAL},
    {0x58465342, "XFS", OFS_LOCAL},           {0x9123683E, "Btrfs", OFS_LOCAL},
    {0x01021994, "tmpfs", OFS_LOCAL},         {0x794C7630, "overlay", OFS_LOCAL},
    {0x6969, "NFS", OFS_WRITE_BEHIND},        {0x65735546, "FUSE", OFS_WRITE_BEHIND},
    {0x19830326, "BeeGFS", OFS_WRITE_BEHIND}, {0xFF534D42, "CIFS", OFS_WRITE_BEHIND},
    {0xFE534D42, "SMB", OFS_WRITE_BEHIND},    {0x0BD00BD0, "Lustre", OFS_COHERENT},
    {0x47504653, "GPFS", OFS_COHERENT},       {0x00C36400, "CephFS", OFS_COHERENT},
    {0x2FC12FC1, "ZFS", OFS_COHERENT},
};

struct ofs_mount ofs_mount(int64_t statfs_type)
{
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].statfs_type == statfs_type)
            return known[i];
    return (struct ofs_mount){statfs_type, "unknown", OFS_COHERENT};
}
