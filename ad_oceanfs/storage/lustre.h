/* The calls of striping.h, on Lustre. */
#ifndef OFS_LUSTRE_H
#define OFS_LUSTRE_H

#include "new_file.h"

struct ofs_striping ofs_lustre_read(int fd);
int ofs_lustre_create(struct ofs_new_file *file);

#endif
