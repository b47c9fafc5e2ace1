/* How a call may reach the file: data sieving, locks, and the size of its requests. */
#ifndef OFS_POLICY_H
#define OFS_POLICY_H

#include "store.h"

/* What a call may do on its way to the store. */
struct ofs_policy {
    int64_t request_bytes;       /* of each task of a large transfer */
    int64_t least_request_bytes; /* the same, where that would give too few tasks */
    int64_t buffer_bytes;        /* that one task may use */
    int64_t gap_bytes;          /* sieve if that moves fewer bytes than this a piece; 0 for never */
    struct ofs_range unwritten; /* as far as the handle knows */
    bool lock;                  /* each write, against a neighbour's read-modify-write */
    bool in_step;        /* all ranks are in this blocking call, so no other write is under way */
    bool exchange_first; /* the program goes on once the aggregators have its data */
    bool among_others;   /* other ranks move their own parts at the same time */
    bool beside_others;  /* read-modify-write must first look for other handles */
    bool atomic;         /* lock the whole call instead */
    bool view_read;      /* cleared if the client refuses */
};

/* Whether one large call that spans `pieces` is cheaper than a call for each, and safe. */
static inline bool ofs_may_sieve(struct ofs_store *store, const struct ofs_policy *policy,
                                 int64_t span_bytes, int64_t pieces)
{
    return pieces > 1 && (double)span_bytes < (double)pieces * (double)policy->gap_bytes &&
           store->readable && (!policy->beside_others || ofs_store_is_only_writer(store));
}

/* Writers with equal, adjoining shares often start a multiple of the stripe width apart, and would
 * all meet on one server. So each starts this many blocks further into its share than the one
 * before, and wraps round. Their starts are then an odd number of blocks apart, and not next to
 * each other, which reaches all servers whatever power of two there are. */
static inline int64_t ofs_spread_step(int64_t share_blocks)
{
    return share_blocks & 1 ? 0 : 3;
}

#endif
