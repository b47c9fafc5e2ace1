#include "report.h"
#include "../comm/roster.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

/* What ofs_figures_merge does, over all ranks. */
static bool reduce(MPI_Comm comm, struct ofs_figures *figures)
{
    const struct {
        void *values;
        int count;
        MPI_Datatype type;
        MPI_Op operation;
    } parts[] = {
        {figures->counts, OFS_COUNTER_COUNT, MPI_INT64_T, MPI_SUM},
        {figures->total, OFS_T_NONE, MPI_DOUBLE, MPI_SUM},
        {figures->traits, 2 * OFS_TRAIT_COUNT, MPI_DOUBLE, MPI_SUM},
        {figures->least, OFS_T_NONE, MPI_DOUBLE, MPI_MIN},
        {figures->first, 2, MPI_INT64_T, MPI_MIN},
        {figures->most, OFS_T_NONE, MPI_DOUBLE, MPI_MAX},
        {figures->most_traits, 2 * OFS_TRAIT_COUNT, MPI_DOUBLE, MPI_MAX},
        {figures->end, 2, MPI_INT64_T, MPI_MAX},
        {&figures->depth, 1, MPI_DOUBLE, MPI_MAX},
        {&figures->idle_seconds, 1, MPI_DOUBLE, MPI_MAX},
    };
    MPI_Request requests[sizeof parts / sizeof *parts];
    int code = MPI_SUCCESS;

    /* MPICH 4.0.2's MPI_Reduce can drop the part of a root that is alone on its node. */
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        requests[i] = MPI_REQUEST_NULL;
        code |= PMPI_Iallreduce(MPI_IN_PLACE, parts[i].values, parts[i].count, parts[i].type,
                                parts[i].operation, comm, &requests[i]);
    }
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        code |= ofs_await(&requests[i]);
    return code == MPI_SUCCESS;
}

static void note_node(const struct ofs_node_row *node, const int *aggregator_ranks, void *state)
{
    struct ofs_totals *totals = state;

    for (int i = 0; totals->aggregators && i < node->facts.aggregators; i++) {
        struct ofs_aggregator_row *row = &totals->aggregators[node->facts.first_aggregator + i];
        row->rank = aggregator_ranks[i];
        (void)snprintf(row->host, sizeof row->host, "%.70s", node->host);
    }
}

void ofs_report(struct ofs_comm *comm, struct ofs_totals *totals)
{
    bool is_first = comm->topology->rank == 0;

    if (is_first)
        totals->aggregators = calloc((size_t)totals->aggregator_count, sizeof *totals->aggregators);
    bool gathered = reduce(comm->mpi, &totals->figures);
    gathered &= !ofs_gather_nodes(comm, note_node, totals);
    totals->figures.ranks = totals->ranks;
    totals->closed = true;
    if (is_first)
        ofs_output(totals, gathered);
    free(totals->aggregators);
}
