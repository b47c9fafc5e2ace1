/* What a file's hints, its storage and its ranks add up to. It changes only while no operation is
 * under way. */
#ifndef OFS_FACTS_H
#define OFS_FACTS_H

#include "../storage/policy.h"
#include "../twophase/domain.h"
#include "../util/parse.h"

/* Arrays go by direction. All but `rank`, `node_ranks` and `copy_bytes` is the same on all ranks.
 */
struct ofs_facts {
    int rank, ranks, nodes, node_ranks;
    bool local, atomic, grouped;
    bool prefetches, copies_side_by_side;
    bool threads_exchange; /* while the program computes */
    enum ofs_switch aggregates[2];
    struct ofs_domain_rule domains;
    int64_t call_bytes;   /* what one system call is worth, in bytes moved */
    int64_t buffer_bytes; /* of a collective buffer */
    int64_t copy_bytes;   /* the most that a rank copies, so that its call can return sooner */
    struct ofs_policy direct[2], buffered[2]; /* for a rank's own I/O; for collective buffers */
    bool locks[2];                            /* a rank's own I/O does */
};

/* Whether any write may read, modify and write. No two writes may then be under way at once
 * without locks. */
static inline bool ofs_sieves_writes(const struct ofs_facts *facts)
{
    return facts->buffered[1].method == OFS_SIEVED;
}

/* Whether a system call for each piece costs less than passing the data through a collective
 * buffer. */
static inline bool ofs_are_large(const struct ofs_facts *facts, int64_t pieces, int64_t bytes)
{
    return (double)bytes >= (double)pieces * (double)(4 * facts->call_bytes);
}

/* Whether reading across the holes costs less than a system call for each piece. */
static inline bool ofs_is_dense(const struct ofs_facts *facts, int64_t pieces,
                                struct ofs_range span, int64_t bytes)
{
    return (double)(span.end - span.first) <=
           (double)bytes + (double)pieces * (double)facts->call_bytes;
}

#endif
