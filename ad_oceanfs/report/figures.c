#include "figures.h"

#include <string.h>

static void raise_to(double *most, double value)
{
    *most = value > *most ? value : *most;
}

/* Workers read and write while the rank copies and waits. */
static double seconds_in_driver(const struct ofs_stats *stats)
{
    const double *seconds = stats->seconds;
    double storing = seconds[OFS_T_READ] + seconds[OFS_T_WRITE];
    double moving = seconds[OFS_T_COPY] + seconds[OFS_T_WAIT] + (stats->depth > 1 ? 0 : storing);

    raise_to(&moving, storing);
    return moving + seconds[OFS_T_OPEN] + seconds[OFS_T_DECODE] + seconds[OFS_T_LOCK] +
           seconds[OFS_T_SYNC];
}

struct ofs_figures ofs_figures_of(const struct ofs_stats *stats)
{
    struct ofs_figures figures = {
        .ranks = 1, .depth = stats->depth, .idle_seconds = stats->idle_seconds};

    memcpy(figures.counts, stats->counts, sizeof figures.counts);
    for (int i = 0; i < OFS_T_NONE; i++)
        figures.least[i] = figures.total[i] = figures.most[i] = stats->seconds[i];
    figures.seconds = seconds_in_driver(stats);
    for (int writing = 0; writing < 2; writing++) {
        const struct ofs_trail *trail = &stats->trails[writing];

        memcpy(figures.traits[writing], trail->traits, sizeof trail->traits);
        memcpy(figures.most_traits[writing], trail->traits, sizeof trail->traits);
        figures.first[writing] = ofs_is_empty(trail->extent) ? OFS_LIMIT : trail->extent.first;
        figures.end[writing] = trail->extent.end;
    }
    return figures;
}

void ofs_figures_merge(struct ofs_figures *to, const struct ofs_figures *from)
{
    to->ranks += from->ranks;
    for (int i = 0; i < OFS_COUNTER_COUNT; i++)
        to->counts[i] += from->counts[i];
    for (int i = 0; i < OFS_T_NONE; i++) {
        to->total[i] += from->total[i];
        to->least[i] = from->least[i] < to->least[i] ? from->least[i] : to->least[i];
        raise_to(&to->most[i], from->most[i]);
    }
    for (int writing = 0; writing < 2; writing++) {
        for (int i = 0; i < OFS_TRAIT_COUNT; i++) {
            to->traits[writing][i] += from->traits[writing][i];
            raise_to(&to->most_traits[writing][i], from->most_traits[writing][i]);
        }
        to->first[writing] = ofs_min(to->first[writing], from->first[writing]);
        to->end[writing] = ofs_max(to->end[writing], from->end[writing]);
    }
    raise_to(&to->seconds, from->seconds);
    raise_to(&to->depth, from->depth);
    raise_to(&to->idle_seconds, from->idle_seconds);
}
