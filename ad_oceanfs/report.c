/* The report at close: gathers the ranks' figures on rank 0, which writes them in one piece. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "file.h"
#include "summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool reduce(const struct ofs_file *file, struct ofs_summary *summary)
{
    const struct ofs_stats *stats = &file->stats;
    double *results[] = {summary->least, summary->total, summary->most};
    const MPI_Op operations[] = {MPI_MIN, MPI_SUM, MPI_MAX};
    /* MPICH 4.0.2's MPI_Reduce can drop the part of a root that is alone on its node. */
    int code = PMPI_Allreduce(stats->counts, summary->counts, OFS_COUNTER_COUNT, MPI_INT64_T,
                              MPI_SUM, file->comm);

    for (int i = 0; i < 3; i++)
        code |= PMPI_Allreduce(stats->seconds, results[i], OFS_T_NONE, MPI_DOUBLE, operations[i],
                               file->comm);
    return code == MPI_SUCCESS;
}

/* Rank 0 takes every row even if it has nowhere to keep it. */
static bool gather_aggregators(const struct ofs_file *file, struct ofs_summary *summary)
{
    const struct ofs_team *team = file->team;
    struct ofs_aggregator_row own = {team->node.first_aggregator + team->node_rank, file->rank, ""};
    struct ofs_aggregator_row row;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;

    if (ofs_is_aggregator(team)) {
        code |= PMPI_Get_processor_name(host, &(int){0});
        (void)snprintf(own.host, sizeof own.host, "%.70s", host);
        code |= PMPI_Isend(&own, sizeof own, MPI_BYTE, 0, OFS_TAG_REPORT, file->comm, &request);
    }
    for (int i = 0; file->rank == 0 && i < summary->aggregator_count; i++) {
        code |= PMPI_Recv(&row, sizeof row, MPI_BYTE, MPI_ANY_SOURCE, OFS_TAG_REPORT, file->comm,
                          MPI_STATUS_IGNORE);
        if (code == MPI_SUCCESS && summary->aggregators)
            summary->aggregators[row.index] = row;
    }
    return (code | ofs_await(&request)) == MPI_SUCCESS;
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

static bool deliver(const struct ofs_file *file, const struct ofs_summary *summary)
{
    const char *path = file->hints.report_file;
    char *text = NULL, warning[400];
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);

    if (!out)
        return false;
    if (file->hints.values[OFS_REPORT] == OFS_REPORT_JSON)
        ofs_summary_json(summary, out);
    else
        ofs_summary_text(summary, out);
    bool composed = fclose(out) == 0;
    if (composed && *path && !append(path, text, bytes)) {
        (void)snprintf(warning, sizeof warning,
                       "cannot write oceanfs_report_file %.200s: %s; using standard error", path,
                       strerror(errno));
        ofs_warn(file, NULL, warning);
        path = "";
    }
    if (composed && !*path)
        (void)fwrite(text, 1, bytes, stderr);
    free(text);
    return composed;
}

void ofs_report(struct ofs_file *file)
{
    const struct ofs_team *team = file->team;
    struct ofs_summary summary = {.name = file->name,
                                  .ranks = file->size,
                                  .nodes = team->node.count,
                                  .shared_memory = !team->by_messages,
                                  .grouped = file->grouped,
                                  .hints = &file->hints,
                                  .aggregator_count = team->node.all_aggregators,
                                  .domains = file->widest};

    if (file->rank == 0)
        summary.aggregators = calloc((size_t)summary.aggregator_count, sizeof *summary.aggregators);
    bool gathered = reduce(file, &summary);
    gathered &= gather_aggregators(file, &summary);
    if (file->rank == 0 && !(gathered && summary.aggregators && deliver(file, &summary)))
        ofs_warn(file, NULL, "a report is lost: out of memory, or an MPI call failed");
    free(summary.aggregators);
}
