/* Block-aligned file domains: which aggregator owns which bytes of a request.
 *
 * Even domains are consecutive. Their sizes differ by at most one block, and their boundaries are
 * block multiples except at the request's two ends.
 *
 * Block-cyclic domains are for file systems where one lock covers a server's whole share of the
 * file. Block b lies on server b mod stripes, and server s belongs to aggregator s mod aggregators,
 * so each server hears from one aggregator. A large write takes even domains there too if it can go
 * past the client's locks, or if locking them ahead lets more aggregators work.
 *
 * Only the set-up functions divide, and nothing here grows with the number of aggregators. */
#ifndef OFS_DOMAIN_H
#define OFS_DOMAIN_H

#include "../storage/fs/stripes.h"
#include "../util/arith.h"

struct ofs_domains {
    struct ofs_range request;
    int64_t base; /* request.first, rounded down to a block */
    struct ofs_divisor block_bytes;
    int count; /* of domains; even ones are numbered in file order, and none of those is empty */
    int aggregators;
    int first_owner;  /* the aggregator of domain 0 */
    bool locks_ahead; /* each aggregator, on its domain */

    /* The first large_count domains have one block more than the others: in all if they are even,
     * and in each row of `stripes` blocks if they are cyclic. */
    int large_count;
    int64_t small_bytes;                /* of an even domain */
    struct ofs_divisor stripes;         /* 0 for even domains */
    struct ofs_divisor per_row[2], gap; /* blocks of a small and a large domain; between two */
};

void ofs_domains_init(struct ofs_domains *domains, struct ofs_range request, int64_t block_bytes,
                      int aggregators);

/* With more aggregators than stripes, each server gets the same number of them. */
void ofs_domains_init_cyclic(struct ofs_domains *domains, struct ofs_range request,
                             int64_t stripe_bytes, int stripes, int aggregators);

static inline bool ofs_are_cyclic(const struct ofs_domains *domains)
{
    return domains->stripes.value > 0;
}

/* Where an even domain starts before it is clipped to the request. */
static inline int64_t ofs_domain_start(const struct ofs_domains *domains, int domain)
{
    return domains->base + domain * domains->small_bytes +
           ofs_min(domain, domains->large_count) * domains->block_bytes.value;
}

/* The even domain that holds an offset of the request. */
int ofs_domain_at(const struct ofs_domains *domains, int64_t offset);

/* A cyclic domain's blocks count from its first in the request. These give where one starts, and
 * how many end at or before an offset. */
int64_t ofs_domain_block(const struct ofs_domains *domains, int domain, int64_t index);
int64_t ofs_domain_blocks_before(const struct ofs_domains *domains, int domain, int64_t offset);

/* From a domain's first byte to its last; empty if it has none. */
struct ofs_range ofs_domain_range(const struct ofs_domains *domains, int domain);

/* A domain's aggregator, and an aggregator's domain, which is count or more if it has none. */
int ofs_domain_owner(const struct ofs_domains *domains, int domain);
int ofs_domain_of(const struct ofs_domains *domains, int aggregator);

/* How a file's requests are cut into domains. */
struct ofs_domain_rule {
    int64_t block_bytes; /* of even ones */
    int aggregators;
    bool keeps_owners; /* of blocks, from one call to the next, where that costs little */
    struct ofs_striping striping; /* for block-cyclic ones; else it has no components */
    int most_a_stripe;            /* aggregators that write with ordinary locks; 0 for all */
    int most_sharing;             /* the same with locks taken ahead, or direct writes */
    int64_t direct_bytes;         /* of a collective buffer, if the client writes that directly */
};

/* Whether each server should hear from one node, so that even large pieces are worth exchanging. */
static inline bool ofs_is_cyclic(const struct ofs_domain_rule *rule)
{
    return rule->striping.count > 0;
}

enum ofs_use {
    OFS_READING,
    OFS_FILLING,
    OFS_LEAVING_HOLES,
};

void ofs_choose_domains(struct ofs_domains *domains, struct ofs_range request, enum ofs_use use,
                        const struct ofs_domain_rule *rule);

#endif
