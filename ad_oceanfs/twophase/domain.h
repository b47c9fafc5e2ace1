/* Block-aligned file domains.
 *
 * A request is cut into consecutive domains, at most one for each aggregator. Their sizes differ
 * by at most one block, and their boundaries are block multiples except at the request's two ends.
 * Only ofs_domains_init divides, and nothing here grows with the number of aggregators. */
#ifndef OFS_DOMAIN_H
#define OFS_DOMAIN_H

#include "../util/arith.h"

struct ofs_domains {
    struct ofs_range request;
    int64_t base; /* request.first, rounded down to a block */
    int64_t block_bytes;
    int64_t small_bytes; /* the first large_count domains have one block more than this */
    int large_count;
    int count; /* domains that are not empty, numbered in file order */
    int aggregators;
    int first_owner; /* the aggregator of domain 0 */
};

void ofs_domains_init(struct ofs_domains *domains, struct ofs_range request, int64_t block_bytes,
                      int aggregators);

/* Where a domain starts before it is clipped to the request. */
static inline int64_t ofs_domain_start(const struct ofs_domains *domains, int domain)
{
    return domains->base + domain * domains->small_bytes +
           ofs_min(domain, domains->large_count) * domains->block_bytes;
}

/* The bytes of a domain; empty from domains->count on. */
struct ofs_range ofs_domain_range(const struct ofs_domains *domains, int domain);

/* The domain that holds an offset of the request. */
int ofs_domain_at(const struct ofs_domains *domains, int64_t offset);

/* A domain's aggregator, and an aggregator's domain. */
int ofs_domain_owner(const struct ofs_domains *domains, int domain);
int ofs_domain_of(const struct ofs_domains *domains, int aggregator);

/* Whether every byte of both requests has the same aggregator in each. */
bool ofs_domains_agree(const struct ofs_domains *a, const struct ofs_domains *b);

#endif
