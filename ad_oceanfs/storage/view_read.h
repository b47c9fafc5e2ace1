/* A strided read as lists of ranges for the OceanFS client. */
#ifndef OFS_VIEW_READ_H
#define OFS_VIEW_READ_H

#include "../layout/copy.h"
#include "io.h"

/* Takes what it can read from the front of `stream`. It stops at the first short list, and leaves
 * ordinary reads to find out why. The store remembers a refusal. */
void ofs_view_read(struct ofs_io *io, const struct ofs_transfer *transfer,
                   struct ofs_range *stream);

#endif
