/* A reduction over a topology, which can be polled and is also a barrier.
 *
 * Inside a node it goes through shared memory, or else by a message to the leader and one back.
 * Between nodes the leaders double their way through it with one message each in a step. What a
 * rank stored in shared memory before it started is visible to its team once the allreduce is over.
 */
#ifndef OFS_ALLREDUCE_H
#define OFS_ALLREDUCE_H

#include "wait.h"

/* What to do with an operand that has come by message. */
enum ofs_arrival {
    OFS_NOTHING,
    OFS_OF_THIS_NODE,
    OFS_OF_EARLIER_NODES,
    OFS_OF_LATER_NODES,
    OFS_RESULT,
};

struct ofs_reduction {
    struct ofs_operand operand; /* the result, once the allreduce is over */
    struct ofs_operand incoming;
    int local_rank; /* the next slot to count */
    int step;
    enum ofs_arrival arrival;
    MPI_Request requests[2];
};

void ofs_allreduce_start(struct ofs_reduction *reduction, struct ofs_comm *comm,
                         const struct ofs_operand *operand);

/* Returns whether the allreduce is over. */
bool ofs_allreduce_poll(struct ofs_reduction *reduction, struct ofs_comm *comm);

/* Both, to the end. They replace this rank's operand or error with that of all ranks. */
ofs_error ofs_allreduce(struct ofs_comm *comm, struct ofs_operand *operand);
ofs_error ofs_agree(struct ofs_comm *comm, ofs_error error);

#endif
