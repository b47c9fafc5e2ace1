/* Makes one two-phase write of the collective writes at the head of the list that have returned.
 *
 * If ranks turn out to have written the same byte, they write again with fewer at a time, so a
 * later call always wins. */
#ifndef OFS_MERGING_H
#define OFS_MERGING_H

#include "../comm/allreduce.h"
#include "../op/op.h"

struct ofs_merging {
    enum {
        OFS_RESTING,
        OFS_CHOOSING,
        OFS_CHOSEN,
    } state;
    bool eager;     /* writes do not wait for more to come */
    int most_calls; /* 0 for no limit */
    struct ofs_choice {
        int calls;       /* the least that a rank has ready */
        bool has_waited; /* as in the scheduler, on any rank */
    } choice;
    struct ofs_reduction reduction;
    struct ofs_op merged;
};

/* Whether writes from `first` to `last` should wait no longer for more. */
bool ofs_merging_is_due(const struct ofs_merging *merging, const struct ofs_op *first,
                        const struct ofs_op *last);

/* Says what this rank has ready. */
void ofs_merging_propose(struct ofs_merging *merging, struct ofs_comm *comm, struct ofs_choice own);

/* The operation to run for those from `first` on, or NULL until the ranks have chosen. */
struct ofs_op *ofs_merging_poll(struct ofs_merging *merging, struct ofs_comm *comm,
                                struct ofs_op *first, bool may_exchange);

/* Once that is over: how many of the list it has stored, or failed to. */
int ofs_merging_end(struct ofs_merging *merging);

#endif
