/* Large pieces need aggregating only at their edges, in the blocks that they fill in part. */
#ifndef OFS_EDGES_H
#define OFS_EDGES_H

#include "../op/op.h"

/* Gives a write without data a copy of all but the whole blocks of an ascending write. Returns
 * false, and leaves it without data, if that would gain little or there is no memory. */
bool ofs_take_edges(struct ofs_op *edges, const struct ofs_transfer *transfer, int64_t block_bytes);

#endif
