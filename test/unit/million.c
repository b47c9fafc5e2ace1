/* Runs the planning code alone for a job of 1,048,576 ranks on 16,384 nodes, in which every rank
 * has a piece in every chunk. Checks the counts, and prints the time and memory of one rank. */
#include "comm/placement.h"
#include "twophase/plan.h"
#include "util/stats.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NODES = 16384,
    RANKS_A_NODE = 64,
    RANKS = NODES * RANKS_A_NODE,
    ROUNDS = 4,
    SAMPLES = 16,
};

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* Returns how many bytes the rank found a chunk for. */
static int64_t plan_rank(int rank, int aggregators, int *rounds)
{
    const struct ofs_node byte = ofs_piece_node(1);
    struct ofs_pattern pattern = {.origin = rank, .bytes = (int64_t)NODES * ROUNDS};
    struct ofs_domains domains;
    struct ofs_plan plan;
    int64_t placed = 0;

    ofs_repeat_node(&pattern.top, &byte, pattern.bytes, RANKS);
    ofs_domains_init(&domains, (struct ofs_range){0, pattern.bytes * RANKS}, OFS_MIB, aggregators);
    ofs_plan_init(&plan, &domains, OFS_MIB, 1, true);

    struct ofs_range own = ofs_plan_domains_of(&plan, &pattern);
    *rounds = 0;
    for (int64_t round = 0; round != OFS_NO_ROUND; ++*rounds) {
        for (int domain = (int)own.first; domain < own.end; domain++)
            for (struct ofs_share share = ofs_no_share_yet(&plan, round);
                 ofs_plan_next_share(&plan, &pattern, domain, round, &share);)
                placed += share.stream.end - share.stream.first;
        round = ofs_plan_next_round(&plan, &pattern, own, round);
    }
    return placed;
}

int main(void)
{
    static int quotas[NODES];
    bool right = true;
    int rounds = 0;

    for (int node = 0; node < NODES; node++)
        quotas[node] = RANKS_A_NODE;
    double start = ofs_now();
    int aggregators = ofs_placement_spread(quotas, NODES, NODES);
    double placing = ofs_now() - start;

    size_t heap = heap_bytes();
    start = ofs_now();
    for (int sample = 0; sample < SAMPLES; sample++)
        right &= plan_rank(sample * (RANKS - 1) / (SAMPLES - 1), aggregators, &rounds) ==
                     (int64_t)NODES * ROUNDS &&
                 rounds == ROUNDS;
    double round = (ofs_now() - start) / (SAMPLES * ROUNDS);
    heap = heap_bytes() - heap;

    printf("%d ranks, %d aggregators\n", RANKS, aggregators);
    printf("placement, on a leader: %.0f us\n", placing * 1e6);
    printf("planning, on any rank: %.0f us a round, %.0f ns a chunk; %zu bytes, %zu of heap\n",
           round * 1e6, round * 1e9 / NODES, sizeof(struct ofs_plan) + sizeof(struct ofs_pattern),
           heap);
    return right && aggregators == NODES && heap == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
