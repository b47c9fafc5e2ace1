#include "plan.h"

struct ofs_range ofs_plan_window(const struct ofs_plan *plan, int domain, int64_t depth)
{
    struct ofs_range whole = ofs_domain_range(&plan->domains, domain);
    int64_t origin = ofs_domain_start(&plan->domains, domain) + depth;

    return (struct ofs_range){
        ofs_clamp(origin, whole.first, whole.end),
        ofs_clamp(ofs_min(origin, whole.end) + plan->buffer_bytes.value, whole.first, whole.end)};
}

bool ofs_plan_share(const struct ofs_plan *plan, const struct ofs_pattern *pattern, int64_t depth,
                    struct ofs_share *share)
{
    int count = plan->domains.count;

    while (share->turn < plan->first_turn + count) {
        int domain = ofs_plan_domain(plan, share->turn);
        struct ofs_range window = ofs_plan_window(plan, domain, depth);
        int64_t first = ofs_pattern_position(pattern, window.first);

        if (first == pattern->bytes) {
            share->turn += count - domain;
            continue;
        }
        int64_t offset = ofs_pattern_offset(pattern, first);
        if (offset < window.end) {
            share->stream = (struct ofs_range){first, ofs_pattern_position(pattern, window.end)};
            return true;
        }
        share->turn += (int)ofs_max(1, ofs_domain_at(&plan->domains, offset) - domain);
    }
    return false;
}

int64_t ofs_plan_next_round(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                            int64_t depth)
{
    const struct ofs_domains *domains = &plan->domains;
    int64_t soonest = depth + plan->buffer_bytes.value;
    int64_t best = OFS_NO_ROUND;

    for (int domain = 0; domain < domains->count && best > soonest;) {
        int64_t first = ofs_pattern_position(pattern, ofs_plan_window(plan, domain, depth).end);
        if (first == pattern->bytes)
            break;
        int64_t offset = ofs_pattern_offset(pattern, first);
        int holder = ofs_domain_at(domains, offset);
        if (holder > domain) {
            domain = holder;
            continue;
        }
        int64_t windows =
            ofs_quotient(offset - ofs_domain_start(domains, domain++), plan->buffer_bytes);
        best = ofs_min(best, windows * plan->buffer_bytes.value);
    }
    return best;
}

void ofs_plan_init(struct ofs_plan *plan, struct ofs_range request, int64_t block_bytes,
                   int64_t buffer_bytes, int aggregators, int first_aggregator)
{
    ofs_domains_init(&plan->domains, request, block_bytes, aggregators);
    plan->buffer_bytes = ofs_divisor(buffer_bytes);
    plan->first_turn = ofs_domain_of(&plan->domains, first_aggregator % aggregators);
    if (plan->first_turn >= plan->domains.count)
        plan->first_turn = 0;
}
