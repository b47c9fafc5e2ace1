/* One step's traffic between nodes.
 *
 * The leader merges its node's outboxes into one message for each aggregator. Aggregators are not
 * told what is coming: sends are synchronous and the leader allreduces only when they are through,
 * so every message has been matched by the time the allreduce is over.
 *
 * That takes three trips in a row. With only a few domains there is a roll call instead, which
 * takes one: every node writes to every aggregator, if only an empty message, and aggregators
 * count. */
#ifndef OFS_EXCHANGE_H
#define OFS_EXCHANGE_H

#include "../comm/topology.h"

enum {
    OFS_IN_FLIGHT = 8 /* messages from one leader */
};

struct ofs_exchange {
    struct ofs_topology *topology;
    MPI_Comm comm;
    const struct ofs_plan *plan;
    struct ofs_stats *stats;
    enum ofs_direction direction;
    ofs_error error;
    int64_t depth; /* of the round */
    int tag;

    int outboxes_ready;
    int turn;                              /* the next to send for */
    int answered;                          /* nodes, in a roll call */
    MPI_Request flights[OFS_IN_FLIGHT][2]; /* a message and, for a read, its reply */

    struct ofs_lane {
        MPI_Request request;
        int source, bytes;
    } lanes[OFS_LANES];
    int matched, served; /* messages, which take the lanes in turn */
};

/* Starts a step, once this rank's outbox is filled. */
void ofs_exchange_begin(struct ofs_exchange *exchange, int64_t depth);

/* Returns whether this rank has nothing left to send and no reply to wait for. */
bool ofs_exchange_send(struct ofs_exchange *exchange);

/* Applies what has come in to an aggregator's window. Returns whether nothing is under way. */
bool ofs_exchange_serve(struct ofs_exchange *exchange, const struct ofs_buffer *window);

#endif
