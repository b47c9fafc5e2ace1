/* Creates a file with a layout on Lustre. lustre_layout.h reads one. */
#ifndef OFS_LUSTRE_H
#define OFS_LUSTRE_H

#include "new_file.h"

int ofs_lustre_create(struct ofs_new_file *file);

#endif
