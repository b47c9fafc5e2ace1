/* How many aggregators each node gets. */
#ifndef OFS_PLACEMENT_H
#define OFS_PLACEMENT_H

#include <stdbool.h>

/* How many of a host's `ranks` a cb_config_list such as "io1:4, *:1" allows, or -1 if the text is
 * no such list. Entries that name the host add up; otherwise the first "*" applies. */
int ofs_placement_quota(const char *list, const char *host, int ranks);

/* Lowers the nodes' quotas to `wanted` in all, as evenly as they allow, and spreads any odd ones
 * over the job. Returns the new total. */
int ofs_placement_spread(int *quotas, int nodes, int wanted);

#endif
