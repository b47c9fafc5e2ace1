/* How a call may reach the file: data sieving, locks, and the size of its requests. */
#ifndef OFS_POLICY_H
#define OFS_POLICY_H

#include "store.h"

/* What a call may do on its way to the store. */
struct ofs_policy {
    int64_t buffer_bytes;
    int64_t gap_bytes;  /* sieve if that moves fewer bytes than this a piece; 0 for never */
    bool lock;          /* each write, against a neighbour's read-modify-write */
    bool lock_all;      /* even one that no rank of this handle could disturb */
    bool beside_others; /* read-modify-write must first look for other handles */
    bool atomic;        /* lock the whole call instead */
    bool view_read;     /* cleared if the client refuses */
};

/* Whether one large call that spans `pieces` is cheaper than a call for each, and safe. */
static inline bool ofs_may_sieve(struct ofs_store *store, const struct ofs_policy *policy,
                                 int64_t span_bytes, int64_t pieces)
{
    return pieces > 1 && (double)span_bytes < (double)pieces * (double)policy->gap_bytes &&
           store->readable && (!policy->beside_others || ofs_store_is_only_writer(store));
}

#endif
