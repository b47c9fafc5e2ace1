#include "plan.h"
#include "../storage/policy.h"

/* How many chunks into an even domain its aggregator starts. It wraps round at the end. */
static int64_t shift_of(const struct ofs_plan *plan, int domain)
{
    return plan->stagger ? ofs_remainder(domain * plan->stagger, plan->chunks) : 0;
}

int64_t ofs_plan_chunks(const struct ofs_plan *plan, int domain)
{
    const struct ofs_domains *domains = &plan->domains;
    struct ofs_range range = ofs_domain_range(domains, domain);

    if (ofs_is_empty(range))
        return 0;
    if (!ofs_are_cyclic(domains))
        return plan->chunks.value;
    return (ofs_domain_blocks_before(domains, domain, range.end - 1) + 1) *
           plan->block_chunks.value;
}

struct ofs_chunk ofs_plan_chunk(const struct ofs_plan *plan, int domain, int64_t chunk)
{
    const struct ofs_domains *domains = &plan->domains;
    struct ofs_range request = domains->request;
    int64_t start, end;

    if (ofs_are_cyclic(domains)) {
        int64_t block = ofs_quotient(chunk, plan->block_chunks);
        chunk -= block * plan->block_chunks.value;
        start = ofs_domain_block(domains, domain, block);
        end = start + domains->block_bytes.value;
    } else {
        chunk += shift_of(plan, domain);
        chunk -= chunk >= plan->chunks.value ? plan->chunks.value : 0;
        start = ofs_domain_start(domains, domain);
        end = ofs_domain_start(domains, domain + 1);
    }
    start += chunk * plan->buffer_bytes.value;
    end = ofs_min(ofs_min(start + plan->buffer_bytes.value, end), request.end);
    return (struct ofs_chunk){start, {ofs_min(ofs_max(start, request.first), end), end}};
}

/* The pattern's first byte from an offset on, or OFS_LIMIT. */
static int64_t byte_from(const struct ofs_pattern *pattern, int64_t offset)
{
    int64_t position = ofs_pattern_position(pattern, ofs_min(offset, OFS_LIMIT));

    return position < pattern->bytes ? ofs_pattern_offset(pattern, position) : OFS_LIMIT;
}

/* In file order: the first chunk of an even domain, from `chunk` on, that has a byte. */
static int64_t next_in_file(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                            int domain, int64_t chunk)
{
    int64_t start = ofs_domain_start(&plan->domains, domain);
    int64_t byte = byte_from(pattern, start + chunk * plan->buffer_bytes.value);

    return byte < ofs_min(ofs_domain_start(&plan->domains, domain + 1), OFS_LIMIT)
               ? ofs_quotient(byte - start, plan->buffer_bytes)
               : OFS_NO_ROUND;
}

static int64_t next_even(const struct ofs_plan *plan, const struct ofs_pattern *pattern, int domain,
                         int64_t chunk)
{
    int64_t shift = shift_of(plan, domain), before_wrap = plan->chunks.value - shift;
    int64_t found = OFS_NO_ROUND;

    if (chunk < before_wrap &&
        (found = next_in_file(plan, pattern, domain, chunk + shift)) != OFS_NO_ROUND)
        return found - shift;
    chunk = ofs_max(chunk - before_wrap, 0);
    if (chunk < shift)
        found = next_in_file(plan, pattern, domain, chunk);
    return found < shift ? found + before_wrap : OFS_NO_ROUND;
}

/* The next byte may be another domain's, and then the chunk may turn out to have none. */
static int64_t next_cyclic(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                           int domain, int64_t chunk)
{
    int64_t chunks = ofs_plan_chunks(plan, domain);
    int64_t byte =
        chunk < chunks ? byte_from(pattern, ofs_plan_chunk(plan, domain, chunk).origin) : OFS_LIMIT;

    if (byte == OFS_LIMIT)
        return OFS_NO_ROUND;
    int64_t block = ofs_domain_blocks_before(&plan->domains, domain, byte);
    int64_t within = ofs_max(byte - ofs_domain_block(&plan->domains, domain, block), 0);
    chunk = block * plan->block_chunks.value + ofs_quotient(within, plan->buffer_bytes);
    return chunk < chunks ? chunk : OFS_NO_ROUND;
}

static int64_t next_chunk(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                          int domain, int64_t chunk)
{
    return (ofs_are_cyclic(&plan->domains) ? next_cyclic : next_even)(plan, pattern, domain, chunk);
}

struct ofs_range ofs_plan_domains_of(const struct ofs_plan *plan, const struct ofs_pattern *pattern)
{
    const struct ofs_domains *domains = &plan->domains;

    if (pattern->bytes == 0 || ofs_are_cyclic(domains))
        return (struct ofs_range){0, pattern->bytes ? domains->count : 0};

    struct ofs_range bounds = ofs_pattern_bounds(pattern);
    return (struct ofs_range){ofs_domain_at(domains, bounds.first),
                              ofs_domain_at(domains, bounds.end - 1) + 1};
}

bool ofs_plan_next_share(const struct ofs_plan *plan, const struct ofs_pattern *pattern, int domain,
                         int64_t round, struct ofs_share *share)
{
    int64_t end = ofs_round_start(plan, round + 1);

    while (share->chunk < end - 1 &&
           (share->chunk = next_chunk(plan, pattern, domain, share->chunk + 1)) < end) {
        struct ofs_range range = ofs_plan_chunk(plan, domain, share->chunk).range;
        share->stream = (struct ofs_range){ofs_pattern_position(pattern, range.first),
                                           ofs_pattern_position(pattern, range.end)};
        if (!ofs_is_empty(share->stream))
            return true;
    }
    return false;
}

int64_t ofs_plan_next_round(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                            struct ofs_range domains, int64_t round)
{
    int64_t best = OFS_NO_ROUND;

    for (int64_t domain = domains.first; domain < domains.end && best > round + 1; domain++) {
        int64_t chunk = next_chunk(plan, pattern, (int)domain, ofs_round_start(plan, round + 1));
        if (chunk != OFS_NO_ROUND)
            best = ofs_min(best, ofs_quotient(chunk, plan->round_chunks));
    }
    return best;
}

void ofs_plan_init(struct ofs_plan *plan, const struct ofs_domains *domains, int64_t buffer_bytes,
                   int round_chunks, bool spread)
{
    int64_t block_bytes = domains->block_bytes.value;
    int64_t largest = domains->small_bytes + (domains->large_count > 0 ? block_bytes : 0);

    *plan = (struct ofs_plan){*domains,
                              ofs_divisor(buffer_bytes),
                              ofs_divisor(round_chunks),
                              ofs_divisor((largest + buffer_bytes - 1) / buffer_bytes),
                              ofs_divisor((block_bytes + buffer_bytes - 1) / buffer_bytes),
                              0};
    if (spread)
        plan->stagger = plan->block_chunks.value *
                        ofs_spread_step(domains->small_bytes / ofs_max(block_bytes, buffer_bytes));
}
