/* A reduction over a topology, which can be polled and is also a barrier.
 *
 * Inside a node it goes through shared memory, or else by a message to the leader and one back.
 * Between nodes the leaders double their way through it with one message each in a step. What a
 * rank stored in shared memory before it started is visible to its team once the allreduce is over.
 */
#ifndef OFS_ALLREDUCE_H
#define OFS_ALLREDUCE_H

#include "wait.h"

/* Adds `other` to `sum`. With `of_later_nodes`, they are of two runs of nodes, and that of `sum`
 * comes just before. */
typedef void ofs_combine(void *sum, const void *other, bool of_later_nodes);

/* A caller's own struct, which the allreduce replaces by that of all ranks. All zero for none. */
struct ofs_values {
    void *data;
    size_t bytes;
    ofs_combine *combine;
};

/* The array's size is negative, and refused, for a struct that is too large. */
#define OFS_VALUES(pointer, combine)                                                               \
    ((struct ofs_values){                                                                          \
        pointer,                                                                                   \
        sizeof(char[sizeof *(pointer) <= sizeof(struct ofs_operand) - sizeof(ofs_error)            \
                        ? (int)sizeof *(pointer)                                                   \
                        : -1]),                                                                    \
        combine})

/* What to do with an operand that has come by message. */
enum ofs_arrival {
    OFS_NOTHING,
    OFS_OF_THIS_NODE,
    OFS_OF_EARLIER_NODES,
    OFS_OF_LATER_NODES,
    OFS_RESULT,
};

struct ofs_reduction {
    struct ofs_values values;
    struct ofs_operand operand, incoming;
    int local_rank; /* the next slot to count */
    int step;
    enum ofs_arrival arrival;
    MPI_Request requests[2];
};

/* The values must stay where they are until the end. */
void ofs_allreduce_start(struct ofs_reduction *reduction, struct ofs_comm *comm, ofs_error error,
                         struct ofs_values values);

/* Returns whether the allreduce is over, and then gives the greatest of the ranks' errors. */
bool ofs_allreduce_poll(struct ofs_reduction *reduction, struct ofs_comm *comm, ofs_error *error);

/* Both, to the end. */
ofs_error ofs_allreduce(struct ofs_comm *comm, ofs_error error, struct ofs_values values);

/* The same for the error alone, with flags that are ORed, and with the least and greatest value. */
ofs_error ofs_agree(struct ofs_comm *comm, ofs_error error);
ofs_error ofs_agree_on_flags(struct ofs_comm *comm, ofs_error error, uint64_t *flags);
ofs_error ofs_agree_on_bounds(struct ofs_comm *comm, ofs_error error, int64_t value,
                              struct ofs_range *bounds);

#endif
