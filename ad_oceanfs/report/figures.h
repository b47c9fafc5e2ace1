/* The figures of one or more ranks of a file. */
#ifndef OFS_FIGURES_H
#define OFS_FIGURES_H

#include "../util/stats.h"

/* Holds no pointers, so that it can be sent. Pairs are for reading and writing. */
struct ofs_figures {
    int ranks;
    /* Sums over the ranks. */
    int64_t counts[OFS_COUNTER_COUNT];
    double total[OFS_T_NONE], traits[2][OFS_TRAIT_COUNT];
    /* The least of any rank. */
    double least[OFS_T_NONE];
    int64_t first[2]; /* byte of the file; OFS_LIMIT if there was none */
    /* The greatest. */
    double most[OFS_T_NONE], most_traits[2][OFS_TRAIT_COUNT];
    int64_t end[2];
    double depth, idle_seconds;
    double seconds; /* in the driver */
};

struct ofs_figures ofs_figures_of(const struct ofs_stats *stats);
void ofs_figures_merge(struct ofs_figures *to, const struct ofs_figures *from);

#endif
