/* The calls of striping.h, on BeeGFS. */
#ifndef OFS_BEEGFS_H
#define OFS_BEEGFS_H

#include "new_file.h"

struct ofs_striping ofs_beegfs_read(int fd);
int ofs_beegfs_create(struct ofs_new_file *file);

#endif
