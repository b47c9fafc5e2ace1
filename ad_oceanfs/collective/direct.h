/* What a rank moves by itself: an independent operation, or the direct part of a collective one. */
#ifndef OFS_DIRECT_H
#define OFS_DIRECT_H

#include "../coherence/coherence.h"
#include "../storage/independent.h"
#include "../storage/prefetch.h"
#include "facts.h"

/* What a file's operations are carried out with, by the thread whose turn it is. */
struct ofs_target {
    struct ofs_queue *queue;
    struct ofs_prefetch *prefetch;
    struct ofs_coherence *coherence;
    const struct ofs_facts *facts;
    struct ofs_stats *stats;
};

struct ofs_direct {
    struct ofs_independent io;
    struct ofs_access access;
    bool under_way;
};

/* What of an operation to move, and how. All zero for an independent one. */
struct ofs_part {
    struct ofs_range all; /* that the collective call reaches, if that is known */
    bool blocks_only;
    bool overlaps; /* with the exchange */
};

/* The operation must have data. If that is under way afterwards, ofs_direct_finish must follow. */
ofs_error ofs_direct_start(struct ofs_direct *direct, const struct ofs_target *target,
                           const struct ofs_op *op, struct ofs_part part);

/* Waits for the storage. */
ofs_error ofs_direct_finish(struct ofs_direct *direct, const struct ofs_target *target,
                            int64_t *done);

/* Before a write that is to return before it is stored: frees the caller's buffer, if a copy is
 * affordable. Returns whether the operation has its own data. */
bool ofs_direct_release(const struct ofs_target *target, struct ofs_op *op);

#endif
