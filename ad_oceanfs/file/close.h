/* Closing a file. */
#ifndef OFS_CLOSE_H
#define OFS_CLOSE_H

#include "file.h"

/* Frees all that a file holds, after its close or an open that failed. */
void ofs_destroy(struct ofs_file *file);

#endif
