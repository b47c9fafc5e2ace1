/* An aggregator's side of the exchange.
 *
 * It knows each team's next round, and goes through the teams of the earliest one, posting a
 * receive for each ahead of the data. A large message does not travel until then, so nothing else
 * has to hold a fast team back. */
#ifndef OFS_RECEIVER_H
#define OFS_RECEIVER_H

#include "context.h"

struct ofs_receiver {
    int domain;
    int64_t round;  /* of this pass through the teams; all earlier ones are complete */
    int visited;    /* teams, in this pass */
    int turn;       /* the receive to use next, if it is free */
    int unfinished; /* of those: their step has not all been applied */

    struct ofs_receive {
        enum {
            OFS_UNUSED,
            OFS_RECEIVING,
            OFS_ARRIVED,
            OFS_REPLYING,
        } state;
        MPI_Request request;
        MPI_Status status;
        int team;
        bool continued;
    } receives[OFS_RECEIVES];
};

void ofs_receiver_begin(struct ofs_receiver *receiver, const struct ofs_context *context,
                        int domain);

/* Applies what has arrived to the open chunks. Returns whether all is received and answered. */
bool ofs_receiver_poll(struct ofs_receiver *receiver, struct ofs_context *context);

#endif
