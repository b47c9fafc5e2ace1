/* Which of a rank's bytes go through which collective buffer, in which round.
 *
 * A file domain is cut into chunks of one buffer each, which are numbered in the order in which
 * its aggregator handles them. A round is the next few chunks of every domain. A rank skips the
 * chunks and rounds in which it has nothing. A plan is a few words whatever the size of the job,
 * and using it takes no division. */
#ifndef OFS_PLAN_H
#define OFS_PLAN_H

#include "../layout/walk.h"
#include "domain.h"

/* Stands for no chunk too, and comes after all others. */
#define OFS_NO_ROUND INT64_MAX

struct ofs_plan {
    struct ofs_domains domains;
    struct ofs_divisor buffer_bytes, round_chunks;
    struct ofs_divisor chunks;       /* of the largest even domain */
    struct ofs_divisor block_chunks; /* of one block */
    int64_t stagger;                 /* each even domain starts this many chunks further in */
};

struct ofs_chunk {
    int64_t origin;         /* the file offset of its buffer's first byte */
    struct ofs_range range; /* the part of the request that it holds; may be empty */
};

/* A rank's bytes in one chunk. */
struct ofs_share {
    int64_t chunk;
    struct ofs_range stream;
};

/* With `spread`, aggregators start on different servers; see ofs_spread_step. */
void ofs_plan_init(struct ofs_plan *plan, const struct ofs_domains *domains, int64_t buffer_bytes,
                   int round_chunks, bool spread);

int64_t ofs_plan_chunks(const struct ofs_plan *plan, int domain);
struct ofs_chunk ofs_plan_chunk(const struct ofs_plan *plan, int domain, int64_t chunk);

/* The first chunk of a round. */
static inline int64_t ofs_round_start(const struct ofs_plan *plan, int64_t round)
{
    return round == OFS_NO_ROUND ? round : round * plan->round_chunks.value;
}

/* The domains in which an ascending pattern may have bytes. */
struct ofs_range ofs_plan_domains_of(const struct ofs_plan *plan,
                                     const struct ofs_pattern *pattern);

/* What comes before a round's first share. */
static inline struct ofs_share ofs_no_share_yet(const struct ofs_plan *plan, int64_t round)
{
    return (struct ofs_share){.chunk = ofs_round_start(plan, round) - 1};
}

/* Moves on to the pattern's next share in one domain and round, if there is one. */
bool ofs_plan_next_share(const struct ofs_plan *plan, const struct ofs_pattern *pattern, int domain,
                         int64_t round, struct ofs_share *share);

/* The first round after this one in which the pattern may have bytes, or OFS_NO_ROUND. With even
 * domains it does have some. */
int64_t ofs_plan_next_round(const struct ofs_plan *plan, const struct ofs_pattern *pattern,
                            struct ofs_range domains, int64_t round);

#endif
