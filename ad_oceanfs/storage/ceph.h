/* The calls of striping.h, on CephFS. */
#ifndef OFS_CEPH_H
#define OFS_CEPH_H

#include "new_file.h"

struct ofs_striping ofs_ceph_read(int fd);
int ofs_ceph_create(struct ofs_new_file *file);

#endif
