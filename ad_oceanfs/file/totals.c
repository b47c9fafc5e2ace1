#include "totals.h"
#include "../report/report.h"

#include <string.h>

static struct ofs_prospects prospects_of(const struct ofs_file *file)
{
    /* liboceanfs asks for threads once the variable is set. */
    bool would_get_threads = file->face.releases && !file->hints.values[OFS_WRITE_BEHIND_BYTES];

    return (struct ofs_prospects){
        .reads_ahead = !file->atomic && !ofs_writable(file),
        .writes_behind_alone = !file->atomic && ofs_cache_may_gather(&file->cache),
        .writes_behind_jointly =
            !file->atomic && (would_get_threads || ofs_always_progresses(&file->sched)),
        .maps = file->filesystem->maps,
        .sieves_writes = file->locks != OFS_LOCKS_FAIL};
}

/* It changes nothing, since a file may go on after MPI_Finalize began. */
static struct ofs_figures figures_of(struct ofs_file *file, struct ofs_domains *widest)
{
    struct ofs_stats sum = file->meeting_stats, part;

    ofs_lock(file);
    part = file->call_stats;
    ofs_unlock(file, OFS_OK);
    ofs_stats_move(&sum, &part);
    ofs_cache_add_stats(&file->cache, &sum);
    ofs_sched_take_turn(&file->sched);
    part = file->stats;
    *widest = ofs_sched_widest(&file->sched);
    ofs_sched_end_turn(&file->sched, OFS_OK);
    ofs_stats_move(&part, &sum);
    return ofs_figures_of(&part);
}

void ofs_report_file(struct ofs_file *file, bool closing)
{
    const struct ofs_topology *topology = file->calls.topology;

    if (file->hints.values[OFS_REPORT] == OFS_REPORT_NONE)
        return;

    struct ofs_totals totals = {.name = file->name,
                                .handle = file->id,
                                .ranks = file->size,
                                .closed = closing,
                                .nodes = topology->node.count,
                                .shared_memory = !topology->by_messages,
                                .grouped = file->grouped,
                                .shared_storage = file->filesystem->caching != OFS_LOCAL,
                                .locks_move = file->filesystem->caching == OFS_COHERENT &&
                                              !file->grouped && topology->node.count > 1,
                                .prospects = prospects_of(file),
                                .hints = &file->hints,
                                .filesystem = file->filesystem->name,
                                .striping = &file->striping,
                                .aggregator_count = topology->node.all_aggregators};
    memcpy(totals.signature, file->signature, sizeof totals.signature);
    totals.figures = figures_of(file, &totals.domains);
    ofs_report(&file->calls, &totals);
}
