/* Gets the ranks of each node one segment, which the first creates and hands to the others. No
 * descriptor stays open. */
#ifndef OFS_SHARE_H
#define OFS_SHARE_H

#include "../host/host.h"
#include "segment.h"

/* Collective over `all`, whose ranks get the same result, and a segment only if it is OFS_OK.
 * OFS_E_MEMORY says that a smaller one might be had, and OFS_E_OPEN that a rank is out of reach.
 * With MPI_COMM_NULL for `node`, the segment is the rank's own. */
ofs_error ofs_share_segment(struct ofs_segment *segment, int64_t bytes, MPI_Comm node,
                            MPI_Comm all);

#endif
