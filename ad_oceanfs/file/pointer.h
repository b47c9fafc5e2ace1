/* The individual and the shared file pointer. */
#ifndef OFS_POINTER_H
#define OFS_POINTER_H

#include "file.h"

void ofs_shared_reset(struct ofs_file *file, int64_t position);

/* Moves the shared pointer on and gives where this rank's part starts. The ordered form is
 * collective, and moves nothing if any rank brings an error. */
ofs_error ofs_shared_advance(struct ofs_file *file, int64_t etypes, int64_t *position);
ofs_error ofs_shared_advance_ordered(struct ofs_file *file, ofs_error error, int64_t etypes,
                                     int64_t *position);

#endif
