/* How many aggregators each node gets. */
#ifndef OFS_PLACEMENT_H
#define OFS_PLACEMENT_H

/* Lowers the nodes' quotas to `wanted` in all, as evenly as they allow, and spreads any odd ones
 * over the job. Returns the new total. */
int ofs_placement_spread(int *quotas, int nodes, int wanted);

#endif
