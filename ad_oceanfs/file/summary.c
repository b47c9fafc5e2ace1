#include "summary.h"
#include "../host/hdf5.h"
#include "../report/report.h"
#include "../report/unclosed.h"
#include "progress.h"

static struct ofs_prospects prospects_of(const struct ofs_file *file)
{
    bool hdf5 = ofs_program_has_hdf5();

    return (struct ofs_prospects){
        .reads_ahead = !file->atomic && !(hdf5 && ofs_writable(file)),
        .writes_behind_alone = !file->atomic && !hdf5,
        .writes_behind_jointly = !file->atomic && ofs_always_progresses(file),
        .sieves_writes = !file->grouped && file->locks == OFS_LOCKS_GLOBAL};
}

/* With both mutexes held. It changes nothing, since a file may go on after MPI_Finalize began. */
static struct ofs_summary summary_of(const struct ofs_file *file)
{
    const struct ofs_topology *topology = file->comm.topology;
    struct ofs_stats stats = file->stats, call_stats = file->call_stats;

    ofs_stats_move(&stats, &call_stats);
    return (struct ofs_summary){.name = file->name,
                                .handle = file->store.handle,
                                .ranks = file->size,
                                .nodes = topology->node.count,
                                .shared_memory = !topology->by_messages,
                                .grouped = file->grouped,
                                .shared_storage = file->store.filesystem->caching != OFS_LOCAL,
                                .prospects = prospects_of(file),
                                .hints = &file->hints,
                                .filesystem = file->store.filesystem->name,
                                .striping = &file->striping,
                                .figures = ofs_figures_of(&stats),
                                .aggregator_count = topology->node.all_aggregators,
                                .domains = file->widest};
}

void ofs_summarize(struct ofs_file *file)
{
    if (file->hints.values[OFS_REPORT] == OFS_REPORT_NONE)
        return;

    struct ofs_summary summary = summary_of(file);
    ofs_report(&file->comm, &summary);
}

void ofs_summarize_unclosed(struct ofs_file *file)
{
    if (file->hints.values[OFS_REPORT] == OFS_REPORT_NONE)
        return;

    /* A call that is still pending may never end, so this waits only for a thread's turn. */
    pthread_mutex_lock(&file->io_mutex);
    struct ofs_summary summary = summary_of(file);
    ofs_release_io(file);
    ofs_report_unclosed(&file->comm, &summary);
}
