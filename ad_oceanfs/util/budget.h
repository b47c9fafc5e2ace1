/* What the job's ranks on a node may take between them, over all their files.
 *
 * Each resource is cut into shares, which processes claim by name. So they need no common file or
 * communicator, and a process that dies gives its shares back. A fraction of a share is free. */
#ifndef OFS_BUDGET_H
#define OFS_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

enum ofs_resource {
    OFS_NODE_BYTES,
    OFS_NODE_THREADS,
};

/* `node` tells apart nodes that MPI makes of one host, and is -1 if it is not known. */
void ofs_budget_set(int64_t node_bytes, int node, int node_ranks);

/* What one rank may take for itself, so that the first to make a large call leaves some. */
int64_t ofs_fair_bytes(void);

/* Changes what a holder has to `wanted`, and returns whether it did. It refuses more if the node
 * has no more, unless the holder needs it `anyway`. */
bool ofs_reserve(enum ofs_resource resource, int64_t *held, int64_t wanted, bool anyway);

/* By this process. */
int64_t ofs_reserved_bytes(void);

#endif
