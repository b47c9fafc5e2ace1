#include "figures.h"

#include <string.h>

struct ofs_figures ofs_figures_of(const struct ofs_stats *stats)
{
    struct ofs_figures figures = {
        .ranks = 1, .depth = stats->depth, .idle_seconds = stats->idle_seconds};

    memcpy(figures.counts, stats->counts, sizeof figures.counts);
    for (int i = 0; i < OFS_T_NONE; i++)
        figures.least[i] = figures.total[i] = figures.most[i] = stats->seconds[i];
    for (int writing = 0; writing < 2; writing++) {
        const struct ofs_trail *trail = &stats->trails[writing];

        memcpy(figures.traits[writing], trail->traits, sizeof trail->traits);
        memcpy(figures.most_traits[writing], trail->traits, sizeof trail->traits);
        figures.first[writing] = ofs_is_empty(trail->extent) ? OFS_LIMIT : trail->extent.first;
        figures.end[writing] = trail->extent.end;
    }
    return figures;
}

static void raise_to(double *most, double value)
{
    *most = value > *most ? value : *most;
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
    raise_to(&to->depth, from->depth);
    raise_to(&to->idle_seconds, from->idle_seconds);
}
