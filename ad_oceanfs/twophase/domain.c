#include "domain.h"

/* A row is a block for each aggregator. */
enum {
    FEW_ROWS = 3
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

void ofs_choose_domains(struct ofs_domains *domains, struct ofs_range request, bool reading,
                        const struct ofs_domain_rule *rule)
{
    int aggregators = rule->aggregators;

    if (!ofs_is_cyclic(rule)) {
        int64_t row_bytes = aggregators * rule->block_bytes;
        int64_t bytes = request.end - request.first + request.first % rule->block_bytes;
        /* In calls of a few rows, the blocks that one call shares with the next count most. */
        if (rule->keeps_owners && aggregators > 1 && bytes > row_bytes &&
            bytes <= FEW_ROWS * row_bytes)
            ofs_domains_init_cyclic(domains, request, rule->block_bytes, aggregators, aggregators);
        else
            ofs_domains_init(domains, request, rule->block_bytes, aggregators);
        return;
    }
    struct ofs_component component = main_component(&rule->striping, request);
    /* Readers share their locks, so any may ask any server. */
    int stripes = component.stripes && !reading ? component.stripes : aggregators;
    /* A narrow component feeds fewer aggregators than the file's widest. */
    if (rule->most_a_stripe && !reading)
        aggregators = (int)ofs_min(aggregators, (int64_t)stripes * rule->most_a_stripe);
    ofs_domains_init_cyclic(domains, request, component.stripe_bytes, stripes, aggregators);
}
