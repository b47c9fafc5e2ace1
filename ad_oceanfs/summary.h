/* What all ranks did with a file, and the ways to say it. */
#ifndef OFS_SUMMARY_H
#define OFS_SUMMARY_H

#include "domain.h"
#include "hints.h"
#include "stats.h"

#include <stdio.h>

enum {
    OFS_REPORT_SCHEMA = 1,
    OFS_MOST_ADVICE = 13,
};

struct ofs_aggregator_row {
    int index, rank;
    char host[72];
};

struct ofs_summary {
    const char *name;
    int ranks, nodes;
    bool shared_memory, grouped;
    const struct ofs_hints *hints;
    int64_t counts[OFS_COUNTER_COUNT];                             /* sums over the ranks */
    double least[OFS_T_NONE], total[OFS_T_NONE], most[OFS_T_NONE]; /* seconds */
    int aggregator_count;
    struct ofs_aggregator_row *aggregators;
    struct ofs_domains domains; /* of the widest aggregated call; all zero if there was none */
};

struct ofs_advice {
    int count;
    struct {
        const char *id;
        char text[320];
    } items[OFS_MOST_ADVICE];
};

void ofs_advise(const struct ofs_summary *summary, struct ofs_advice *advice);
void ofs_summary_text(const struct ofs_summary *summary, FILE *out);
void ofs_summary_json(const struct ofs_summary *summary, FILE *out);

#endif
