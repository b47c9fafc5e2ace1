/* Every rank's part in a two-phase call: moving its own bytes to or from the collective buffers.
 *
 * The ranks of a team go through the rounds together, one step each, or more if a send buffer
 * fills up. In a step a rank packs its shares for other teams, copies those for its own team's
 * aggregators straight to or from their buffers, and posts the next round that it needs. */
#ifndef OFS_CONTRIBUTOR_H
#define OFS_CONTRIBUTOR_H

#include "context.h"

struct ofs_contributor {
    const struct ofs_transfer *transfer;
    struct ofs_range domains; /* in which it may have bytes */
    enum {
        OFS_PACKING,
        OFS_COPYING,
        OFS_POSTED,
    } state;
    int64_t step, round; /* the team's; OFS_NO_ROUND after the last step */
    int64_t own_round;   /* the next in which this rank has bytes */
    int64_t reclaimed;   /* steps whose send buffer it has back */

    /* Where packing and copying go on in own_round. */
    int64_t domain;
    struct ofs_share remote, local;
    int local_turn;

    /* The posts of this step so far. */
    int posts_seen;
    int64_t next_round;
    struct ofs_range team_domains;
};

/* The file pattern must ascend. */
void ofs_contributor_begin(struct ofs_contributor *contributor, const struct ofs_context *context,
                           const struct ofs_transfer *transfer);

/* Does what it can of this rank's part of the step. Returns whether all its bytes are moved. */
bool ofs_contribute(struct ofs_contributor *contributor, struct ofs_context *context);

/* Moves to the next step and returns true, if all the team's ranks have posted this one. */
bool ofs_end_step(struct ofs_contributor *contributor, struct ofs_context *context);

#endif
