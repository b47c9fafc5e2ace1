/* What all ranks did with a file. */
#ifndef OFS_SUMMARY_H
#define OFS_SUMMARY_H

#include "../hints/hints.h"
#include "../twophase/domain.h"
#include "../util/stats.h"

struct ofs_aggregator_row {
    int rank;
    char host[72];
};

struct ofs_summary {
    const char *name;
    int ranks, nodes;
    bool shared_memory, grouped;
    bool shared_storage;
    const struct ofs_hints *hints;
    const char *filesystem;
    const struct ofs_striping *striping;
    double depth, idle_seconds;                                    /* the greatest over the ranks */
    int64_t counts[OFS_COUNTER_COUNT];                             /* sums over the ranks */
    double least[OFS_T_NONE], total[OFS_T_NONE], most[OFS_T_NONE]; /* seconds */
    int aggregator_count;
    struct ofs_aggregator_row *aggregators;
    struct ofs_domains domains; /* of the widest aggregated call; all zero if there was none */
};

#endif
