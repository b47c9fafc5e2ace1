#include "placement.h"
#include "../util/arith.h"

static int64_t total_at_level(const int *quotas, int nodes, int level)
{
    int64_t total = 0;

    for (int node = 0; node < nodes; node++)
        total += ofs_min(quotas[node], level);
    return total;
}

int ofs_placement_spread(int *quotas, int nodes, int wanted)
{
    int level = 0;
    int64_t placed = 0, above;

    /* Find the most that every node can have; `above` nodes could then take one more. */
    while ((above = total_at_level(quotas, nodes, level + 1) - placed) > 0 &&
           placed + above <= wanted) {
        placed += above;
        level++;
    }
    int64_t odd = above > 0 ? wanted - placed : 0;
    int64_t credit = above - 1;
    for (int node = 0; node < nodes; node++) {
        if (quotas[node] <= level)
            continue;
        credit += odd;
        quotas[node] = level + (credit >= above);
        if (credit >= above)
            credit -= above;
    }
    return (int)(placed + odd);
}
