/* A reduction over a team, which can be polled and is also a barrier.
 *
 * Inside a node it goes through shared memory. Between nodes the delegates double their way through
 * it with one message each in a step. What a rank stored in shared memory before casting is visible
 * to its node once the vote is over. */
#ifndef OFS_VOTE_H
#define OFS_VOTE_H

#include "team.h"
#include "warm.h"

struct ofs_vote {
    struct ofs_tally tally; /* the result, once the vote is over */
    struct ofs_tally incoming;
    int seat; /* the next ballot to count */
    int step;
    int from; /* the node that `incoming` is from, or -1 */
    MPI_Request requests[2];
};

void ofs_vote_cast(struct ofs_vote *vote, struct ofs_team *team, const struct ofs_tally *tally);

/* Casts a blank tally, and waits briefly. Returns true if that ended the vote, with every tally
 * blank; `vote` is then unset. Otherwise poll as usual. */
bool ofs_vote_cast_blank(struct ofs_vote *vote, struct ofs_team *team, struct ofs_warmer *warmer);

/* Returns whether the vote is over. */
bool ofs_vote_poll(struct ofs_vote *vote, struct ofs_team *team, MPI_Comm comm);

#endif
