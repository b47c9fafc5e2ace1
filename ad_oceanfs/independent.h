/* One rank's own I/O: whole pieces, sieved stretches, or the client's view read.
 *
 * Holes keep their bytes. A read leaves the part of the buffer that lies past end of file alone. */
#ifndef OFS_INDEPENDENT_H
#define OFS_INDEPENDENT_H

#include "copy.h"
#include "io.h"

/* Data that is staged for speed alone goes this much at a time, which stays in a core's cache. */
#define OFS_STAGE_BYTES (512 * OFS_KIB)

/* What a call may do on its way to the store. */
struct ofs_policy {
    int64_t buffer_bytes;
    int64_t gap_bytes;  /* sieve if that moves fewer bytes than this a piece; 0 for never */
    bool staged;        /* pass even large pieces through the buffer */
    bool lock;          /* each write, against a neighbour's read-modify-write */
    bool lock_all;      /* even one that no rank of this handle could disturb */
    bool beside_others; /* read-modify-write must first look for other handles */
    bool atomic;        /* lock the whole call instead */
    bool view_read;     /* cleared if the client refuses */
    bool stalls;        /* stage the pieces that would; see stall.h */
};

/* Whether one large call that spans `pieces` is cheaper than a call for each, and safe. */
static inline bool ofs_may_sieve(struct ofs_store *store, const struct ofs_policy *policy,
                                 int64_t span_bytes, int64_t pieces)
{
    return pieces > 1 && (double)span_bytes < (double)pieces * (double)policy->gap_bytes &&
           store->readable && (!policy->beside_others || ofs_store_is_only_writer(store));
}

/* Scratch memory that is kept between calls, since fresh pages cost more than the I/O. */
struct ofs_scratch {
    char *data;
    int64_t bytes;
};

/* Room for the image of `bytes` at a file offset, or NULL. */
char *ofs_scratch_get(struct ofs_scratch *scratch, int64_t offset, int64_t bytes);

/* Carries out a transfer. *done is short only at end of file or on an error. */
ofs_error ofs_independent(struct ofs_store *store, struct ofs_scratch *scratch,
                          struct ofs_policy *policy, const struct ofs_transfer *transfer,
                          int64_t *done);

#endif
