/* All waiting. Whoever waits for anything also moves on the nonblocking calls of every file, so
 * the order in which ranks wait does not matter. */
#ifndef OFS_WAIT_H
#define OFS_WAIT_H

#include "../util/stats.h"
#include "background.h"
#include "topology.h"

/* A file's ranks, as the layers that communicate see them. */
struct ofs_comm {
    MPI_Comm mpi; /* the file's own duplicate */
    struct ofs_topology *topology;
    struct ofs_stats *stats;
    enum ofs_lane lane;
    uint64_t activity; /* grows whenever a call gets something done */
};

/* One turn of waiting: our calls, the MPI library and other processes all get to run. */
void ofs_idle(MPI_Comm comm);

/* Waits for a request of the MPI library. */
int ofs_await(MPI_Request *request);

/* Polls until done. */
void ofs_wait(struct ofs_comm *comm, bool (*poll)(void *), void *state);

#endif
