/* What the kernel says of a mount. */
#ifndef OFS_MOUNTS_H
#define OFS_MOUNTS_H

#include "filesystem.h"

/* Whether the mount with this device number is known to send its locks to the server. */
bool ofs_mount_has_global_locks(const struct ofs_filesystem *filesystem, uint64_t device);

#endif
