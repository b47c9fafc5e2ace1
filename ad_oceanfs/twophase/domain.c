#include "domain.h"

/* A row is a block for each aggregator. */
enum {
    FEW_ROWS = 3,
    MANY_BLOCKS =
        8, /* of each stripe: enough to pay for a lock on it, and for moving the last one */
};

void ofs_domains_init(struct ofs_domains *domains, struct ofs_range request, int64_t block_bytes,
                      int aggregators)
{
    int64_t first_block = request.first / block_bytes;
    int first_blocks_turn = (int)(first_block % aggregators);
    int64_t blocks =
        request.end > request.first ? (request.end - 1) / block_bytes - first_block + 1 : 0;

    *domains = (struct ofs_domains){
        .request = request,
        .base = first_block * block_bytes,
        .block_bytes = ofs_divisor(block_bytes),
        .small_bytes = blocks / aggregators * block_bytes,
        .large_count = (int)(blocks % aggregators),
        .count = (int)ofs_min(blocks, aggregators),
        .aggregators = aggregators,
        /* A block keeps its owner from one small call to the next, so its lock stays put. */
        .first_owner = blocks <= aggregators ? first_blocks_turn : 0,
    };
}

void ofs_domains_init_cyclic(struct ofs_domains *domains, struct ofs_range request,
                             int64_t stripe_bytes, int stripes, int aggregators)
{
    if (aggregators > stripes)
        stripes = aggregators -= aggregators % stripes;
    *domains = (struct ofs_domains){
        .request = request,
        .base = request.first - request.first % stripe_bytes,
        .block_bytes = ofs_divisor(stripe_bytes),
        .count = aggregators,
        .aggregators = aggregators,
        .large_count = stripes % aggregators,
        .stripes = ofs_divisor(stripes),
        .per_row = {ofs_divisor(stripes / aggregators), ofs_divisor(stripes / aggregators + 1)},
        .gap = ofs_divisor(aggregators),
    };
}

/* A cyclic domain's blocks from the start of the file up to the block that holds an offset. */
static int64_t blocks_in_file(const struct ofs_domains *domains, int domain, int64_t offset)
{
    int64_t block = ofs_quotient(offset, domains->block_bytes);
    int64_t rows = ofs_quotient(block, domains->stripes);
    int64_t past_first = ofs_max(block - rows * domains->stripes.value - domain, 0);

    return rows * domains->per_row[domain < domains->large_count].value +
           ofs_quotient(past_first + domains->aggregators - 1, domains->gap);
}

int64_t ofs_domain_blocks_before(const struct ofs_domains *domains, int domain, int64_t offset)
{
    return blocks_in_file(domains, domain, offset) - blocks_in_file(domains, domain, domains->base);
}

int64_t ofs_domain_block(const struct ofs_domains *domains, int domain, int64_t index)
{
    struct ofs_divisor per_row = domains->per_row[domain < domains->large_count];
    int64_t in_file = index + blocks_in_file(domains, domain, domains->base);
    int64_t row = ofs_quotient(in_file, per_row);
    int64_t server = domain + (in_file - row * per_row.value) * domains->aggregators;

    return (row * domains->stripes.value + server) * domains->block_bytes.value;
}

struct ofs_range ofs_domain_range(const struct ofs_domains *domains, int domain)
{
    struct ofs_range request = domains->request;
    struct ofs_range whole = {request.end, request.end};
    int64_t block_bytes = domains->block_bytes.value;

    if (domain < domains->count && !ofs_are_cyclic(domains)) {
        whole = (struct ofs_range){ofs_domain_start(domains, domain),
                                   ofs_domain_start(domains, domain + 1)};
    } else if (domain < domains->count) {
        int64_t blocks = ofs_domain_blocks_before(domains, domain, request.end - 1 + block_bytes);
        if (blocks > 0)
            whole = (struct ofs_range){ofs_domain_block(domains, domain, 0),
                                       ofs_domain_block(domains, domain, blocks - 1) + block_bytes};
    }
    return (struct ofs_range){ofs_clamp(whole.first, request.first, request.end),
                              ofs_clamp(whole.end, request.first, request.end)};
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

/* Of a progressive layout, the component that holds most of a request. */
static struct ofs_component main_component(const struct ofs_striping *striping,
                                           struct ofs_range request)
{
    int64_t start = 0, most = -1;
    int best = 0;

    for (int i = 0; i < striping->count; start = striping->components[i++].end) {
        int64_t bytes =
            ofs_min(striping->components[i].end, request.end) - ofs_max(start, request.first);
        if (bytes > most) {
            most = bytes;
            best = i;
        }
    }
    return striping->components[best];
}

static void choose_by_stripes(struct ofs_domains *domains, struct ofs_range request,
                              enum ofs_use use, const struct ofs_domain_rule *rule)
{
    int64_t bytes = request.end - request.first;
    struct ofs_component component = main_component(&rule->striping, request);
    int64_t block_bytes = component.stripe_bytes;
    int aggregators = rule->aggregators;
    /* Readers share their locks, so any may ask any server. */
    int stripes = component.stripes && use != OFS_READING ? component.stripes : aggregators;
    int sharing = (int)ofs_min(aggregators, (int64_t)stripes * rule->most_sharing);
    bool is_large = sharing > 0 && bytes / block_bytes >= (int64_t)stripes * MANY_BLOCKS;

    if (is_large && rule->direct_bytes && use != OFS_LEAVING_HOLES) {
        ofs_domains_init(domains, request, rule->direct_bytes, sharing);
    } else if (is_large && sharing > stripes) {
        ofs_domains_init(domains, request, block_bytes, sharing);
        domains->locks_ahead = true;
    } else {
        /* A narrow component feeds fewer aggregators than the file's widest. */
        if (rule->most_a_stripe)
            aggregators = (int)ofs_min(aggregators, (int64_t)stripes * rule->most_a_stripe);
        ofs_domains_init_cyclic(domains, request, block_bytes, stripes, aggregators);
    }
}

void ofs_choose_domains(struct ofs_domains *domains, struct ofs_range request, enum ofs_use use,
                        const struct ofs_domain_rule *rule)
{
    int aggregators = rule->aggregators;
    int64_t row_bytes = aggregators * rule->block_bytes;
    int64_t bytes = request.end - request.first + request.first % rule->block_bytes;

    if (ofs_is_cyclic(rule))
        choose_by_stripes(domains, request, use, rule);
    /* In calls of a few rows, the blocks that one call shares with the next count most. */
    else if (rule->keeps_owners && aggregators > 1 && bytes > row_bytes &&
             bytes <= FEW_ROWS * row_bytes)
        ofs_domains_init_cyclic(domains, request, rule->block_bytes, aggregators, aggregators);
    else
        ofs_domains_init(domains, request, rule->block_bytes, aggregators);
}
