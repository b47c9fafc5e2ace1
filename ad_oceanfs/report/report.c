#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "report.h"
#include "../comm/roster.h"
#include "../host/warn.h"
#include "format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool reduce(const struct ofs_comm *comm, struct ofs_summary *summary)
{
    const struct ofs_stats *stats = comm->stats;
    double *results[] = {summary->least, summary->total, summary->most};
    const MPI_Op operations[] = {MPI_MIN, MPI_SUM, MPI_MAX};
    /* MPICH 4.0.2's MPI_Reduce can drop the part of a root that is alone on its node. */
    int code = PMPI_Allreduce(stats->counts, summary->counts, OFS_COUNTER_COUNT, MPI_INT64_T,
                              MPI_SUM, comm->mpi);
    double peaks[] = {stats->depth, stats->idle_seconds};

    code |= PMPI_Allreduce(MPI_IN_PLACE, peaks, 2, MPI_DOUBLE, MPI_MAX, comm->mpi);
    summary->depth = peaks[0];
    summary->idle_seconds = peaks[1];
    for (int i = 0; i < 3; i++)
        code |= PMPI_Allreduce(stats->seconds, results[i], OFS_T_NONE, MPI_DOUBLE, operations[i],
                               comm->mpi);
    return code == MPI_SUCCESS;
}

static void note_node(const struct ofs_node_row *node, const int *aggregator_ranks, void *state)
{
    struct ofs_summary *summary = state;

    for (int i = 0; summary->aggregators && i < node->facts.aggregators; i++) {
        struct ofs_aggregator_row *row = &summary->aggregators[node->facts.first_aggregator + i];
        row->rank = aggregator_ranks[i];
        (void)snprintf(row->host, sizeof row->host, "%.70s", node->host);
    }
}

/* Unbuffered, so that it is one write, and reports from several ranks do not mix. */
static bool append(const char *path, const char *text, size_t bytes)
{
    FILE *out = fopen(path, "ae");

    if (!out)
        return false;
    bool written = setvbuf(out, NULL, _IONBF, 0) == 0 && fwrite(text, 1, bytes, out) == bytes;
    return fclose(out) == 0 && written;
}

static bool deliver(const struct ofs_summary *summary)
{
    const char *path = summary->hints->report_file;
    char *text = NULL, warning[400];
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);

    if (!out)
        return false;
    if (summary->hints->values[OFS_REPORT] == OFS_REPORT_JSON)
        ofs_summary_json(summary, out);
    else
        ofs_summary_text(summary, out);
    bool composed = fclose(out) == 0;
    if (composed && *path && !append(path, text, bytes)) {
        (void)snprintf(warning, sizeof warning,
                       "cannot write oceanfs_report_file %.200s: %s; using standard error", path,
                       strerror(errno));
        ofs_warn(0, NULL, warning);
        path = "";
    }
    if (composed && !*path)
        (void)fwrite(text, 1, bytes, stderr);
    free(text);
    return composed;
}

void ofs_report(struct ofs_comm *comm, struct ofs_summary *summary)
{
    const struct ofs_topology *topology = comm->topology;

    summary->ranks = topology->size;
    summary->nodes = topology->node.count;
    summary->shared_memory = !topology->by_messages;
    summary->aggregator_count = topology->node.all_aggregators;
    if (topology->rank == 0)
        summary->aggregators =
            calloc((size_t)summary->aggregator_count, sizeof *summary->aggregators);
    bool gathered = reduce(comm, summary);
    gathered &= !ofs_gather_nodes(comm, note_node, summary);
    if (topology->rank == 0 && !(gathered && summary->aggregators && deliver(summary)))
        ofs_warn(0, NULL, "a report is lost: out of memory, or an MPI call failed");
    free(summary->aggregators);
}
