/* Tells rank 0 about each node of a file. */
#ifndef OFS_ROSTER_H
#define OFS_ROSTER_H

#include "wait.h"

struct ofs_node_row {
    struct ofs_node_facts facts;
    int ranks, leader;
    char host[MPI_MAX_PROCESSOR_NAME];
};

/* Collective. On rank 0, calls `visit` for the nodes in order. */
ofs_error ofs_gather_nodes(struct ofs_comm *comm,
                           void (*visit)(const struct ofs_node_row *node,
                                         const int *aggregator_ranks, void *state),
                           void *state);

#endif
