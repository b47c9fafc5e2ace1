/* What all ranks did with a file. */
#ifndef OFS_TOTALS_H
#define OFS_TOTALS_H

#include "../hints/hints.h"
#include "../twophase/domain.h"
#include "figures.h"
#include "job.h"
#include "library.h"

struct ofs_aggregator_row {
    int rank;
    char host[72];
};

/* What the settings that advice names could do for this file. */
struct ofs_prospects {
    bool reads_ahead, writes_behind_alone, writes_behind_jointly;
    bool sieves_writes, maps;
};

struct ofs_totals {
    const char *name;
    char signature[OFS_SIGNATURE_BYTES]; /* zero if unknown */
    uint64_t handle;
    int ranks, nodes;
    bool closed, shared_memory, grouped, shared_storage;
    bool locks_move; /* from node to node, when they write one block in turn */
    struct ofs_prospects prospects;
    const struct ofs_hints *hints;
    const char *filesystem;
    const struct ofs_striping *striping;
    struct ofs_figures figures;
    struct ofs_job job;
    int aggregator_count;
    struct ofs_aggregator_row *aggregators;
    struct ofs_domains domains; /* of the widest aggregated call; all zero if there was none */
};

static inline const struct ofs_library *ofs_library(const struct ofs_totals *totals)
{
    return ofs_library_of(totals->signature, totals->name, totals->job.program);
}

#endif
