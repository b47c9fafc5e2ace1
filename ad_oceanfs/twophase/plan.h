/* Which of a rank's bytes belong to which aggregator in which round.
 *
 * A round is named by its depth: how far into every domain its windows start. A rank visits the
 * domains in "turns", from `first_turn` round to the one before it, so that ranks need not all
 * start on the same one. Visits skip the domains and rounds in which it has nothing. A plan is a
 * few words whatever the size of the job, and using it takes no division. */
#ifndef OFS_PLAN_H
#define OFS_PLAN_H

#include "../layout/walk.h"
#include "domain.h"

#define OFS_NO_ROUND INT64_MAX

struct ofs_plan {
    struct ofs_domains domains;
    struct ofs_divisor buffer_bytes;
    int first_turn;
};

/* A rank's bytes in one window. */
struct ofs_share {
    int turn;
    struct ofs_range stream;
};

void ofs_plan_init(struct ofs_plan *plan, struct ofs_range request, int64_t block_bytes,
                   int64_t buffer_bytes, int aggregators, int first_aggregator);

static inline int ofs_plan_domain(const struct ofs_plan *plan, int turn)
{
    return turn < plan->domains.count ? turn : turn - plan->domains.count;
}

/* The part of the request that a domain's window holds in a round; may be empty. */
struct ofs_range ofs_plan_window(const struct ofs_plan *plan, int domain, int64_t depth);

/* Finds the first share of an ascending pattern from share->turn on. */
bool ofs_plan_share(const struct ofs_plan *plan, const struct ofs_pattern *pattern, int64_t depth,
                    struct ofs_share *share);

/* The first round after `depth` in which the pattern has bytes, or OFS_NO_ROUND. */
int64_t ofs_plan_next_round(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                            int64_t depth);

#endif
