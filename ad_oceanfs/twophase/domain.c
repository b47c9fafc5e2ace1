#include "domain.h"

void ofs_domains_init(struct ofs_domains *domains, struct ofs_range request, int64_t block_bytes,
                      int aggregators)
{
    int64_t first_block = request.first / block_bytes;
    int64_t blocks =
        request.end > request.first ? (request.end - 1) / block_bytes - first_block + 1 : 0;

    *domains = (struct ofs_domains){
        .request = request,
        .base = first_block * block_bytes,
        .block_bytes = block_bytes,
        .small_bytes = blocks / aggregators * block_bytes,
        .large_count = (int)(blocks % aggregators),
        .count = (int)ofs_min(blocks, aggregators),
        .aggregators = aggregators,
        /* A block keeps its owner from one small call to the next, so its lock stays put. */
        .first_owner = blocks <= aggregators ? (int)(first_block % aggregators) : 0,
    };
}

struct ofs_range ofs_domain_range(const struct ofs_domains *domains, int domain)
{
    struct ofs_range request = domains->request;

    return (struct ofs_range){
        ofs_clamp(ofs_domain_start(domains, domain), request.first, request.end),
        ofs_clamp(ofs_domain_start(domains, domain + 1), request.first, request.end),
    };
}

int ofs_domain_at(const struct ofs_domains *domains, int64_t offset)
{
    int low = 0;
    int high = domains->count;

    while (high - low > 1) {
        int middle = low + ((high - low) >> 1);
        if (ofs_domain_start(domains, middle) <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int ofs_domain_owner(const struct ofs_domains *domains, int domain)
{
    int owner = domain + domains->first_owner;

    return owner < domains->aggregators ? owner : owner - domains->aggregators;
}

int ofs_domain_of(const struct ofs_domains *domains, int aggregator)
{
    int domain = aggregator - domains->first_owner;

    return domain >= 0 ? domain : domain + domains->aggregators;
}

static bool goes_by_block(const struct ofs_domains *domains)
{
    return domains->small_bytes + (domains->large_count > 0 ? domains->block_bytes : 0) <=
           domains->block_bytes;
}

bool ofs_domains_agree(const struct ofs_domains *a, const struct ofs_domains *b)
{
    return a->block_bytes == b->block_bytes && a->aggregators == b->aggregators &&
           ((goes_by_block(a) && goes_by_block(b)) ||
            (a->base == b->base && a->small_bytes == b->small_bytes &&
             a->large_count == b->large_count));
}
