/* Bringing a file to rest. */
#ifndef OFS_CONTROL_H
#define OFS_CONTROL_H

#include "file.h"

/* All ranks call it, and then agree. Afterwards no operation is under way, and every host sees what
 * the handle has written. */
ofs_error ofs_flush(struct ofs_file *file);

/* The failures that no call was left to return, which are then forgotten. After a drain. */
ofs_error ofs_take_failures(struct ofs_file *file);

#endif
