/* What a file's hints, its storage and its ranks add up to. It changes only while no operation is
 * under way. */
#ifndef OFS_FACTS_H
#define OFS_FACTS_H

#include "../storage/policy.h"
#include "../twophase/domain.h"
#include "../util/parse.h"

/* Arrays go by direction. All but `node_ranks` and `copy_bytes` is the same on all ranks. */
struct ofs_facts {
    int nodes, node_ranks;
    bool local, atomic;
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

#endif
