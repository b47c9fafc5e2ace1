/* All waiting. Whoever waits for anything also moves on the nonblocking calls of every file, so
 * the order in which ranks wait does not matter. */
#ifndef OFS_WAIT_H
#define OFS_WAIT_H

#include "../util/stats.h"
#include "background.h"
#include "topology.h"

/* One channel to a file's ranks. One thread at a time uses it. */
struct ofs_comm {
    MPI_Comm mpi; /* the file's own duplicate */
    struct ofs_topology *topology;
    struct ofs_stats *stats;
    enum ofs_channel channel;
    uint64_t activity; /* grows whenever a call gets something done */
};

/* One turn of waiting: our calls, the MPI library and other processes all get to run. */
void ofs_idle(MPI_Comm comm);

/* Waits for a request of the MPI library. */
int ofs_await(MPI_Request *request);

enum ofs_poll {
    OFS_STILL,
    OFS_MOVED,
    OFS_DONE,
};

/* Polls until done. `in_memory` says that a poll looks at shared memory, and not at the network. */
void ofs_wait(MPI_Comm comm, bool in_memory, enum ofs_poll (*poll)(void *), void *state);

#endif
