/* Idle topologies, so that a program that opens many files pays for shared memory once.
 *
 * If every rank of a communicator finds a topology with the same id, and has in it the rank that it
 * has now, then the communicator has the ranks that formed that topology. */
#ifndef OFS_POOL_H
#define OFS_POOL_H

#include "topology.h"

/* Rank 0 looks for a topology by its spec, with an id of 0, and the others by its id. */
struct ofs_topology *ofs_topology_take(int rank, int size, uint64_t spec_hash, uint64_t id);
void ofs_topology_give_back(struct ofs_topology *topology);

#endif
