#include "roster.h"

ofs_error ofs_gather_nodes(struct ofs_comm *comm,
                           void (*visit)(const struct ofs_node_row *node,
                                         const int *aggregator_ranks, void *state),
                           void *state)
{
    const struct ofs_topology *topology = comm->topology;
    struct ofs_node_row own = {topology->node, topology->node_size, topology->rank, ""}, row;
    MPI_Request sent = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;

    if (ofs_is_leader(topology)) {
        code |= PMPI_Get_processor_name(own.host, &(int){0});
        code |= PMPI_Isend(&own, sizeof own, MPI_BYTE, 0, OFS_TAG_REPORT, comm->mpi, &sent);
    }
    for (int node = 0; topology->rank == 0 && node < topology->node.count; node++) {
        code |= PMPI_Recv(&row, sizeof row, MPI_BYTE, topology->leaders[node], OFS_TAG_REPORT,
                          comm->mpi, MPI_STATUS_IGNORE);
        if (code == MPI_SUCCESS)
            visit(&row, topology->aggregators + row.facts.first_aggregator, state);
    }
    return ofs_mpi(code | ofs_await(&sent));
}
