#include "twophase/arena.h"
#include "unit.h"

static struct ofs_topology random_topology(void)
{
    int nodes = (int)between(1, 40), ranks = (int)between(1, 130);
    int aggregators = (int)between(1, ofs_min(ranks, 8));
    int64_t buffer_bytes = between(1, (int64_t)1 << between(0, 24));
    int64_t budget_bytes = between(OFS_MIB, OFS_MIB << between(0, 9));

    return (struct ofs_topology){
        .node_size = ranks,
        .node = {0, nodes, 0, aggregators, nodes * aggregators, aggregators},
        .team = {0, nodes, 0, ranks, 0, aggregators},
        .memory = {buffer_bytes, budget_bytes, (int)between(1, 64), (int)between(1, 32)},
        .budget_bytes = budget_bytes,
        .page_bytes = 4 * OFS_KIB};
}

static void page_trial(void)
{
    struct ofs_topology topology = random_topology();
    struct ofs_arena usual, arena;

    ofs_arena_init(&usual, &topology);
    for (int64_t page = 4 * OFS_KIB; page <= 256 * OFS_KIB; page *= 4) {
        topology.page_bytes = page;
        ofs_arena_init(&arena, &topology);
        EXPECT(arena.buffer_bytes, usual.buffer_bytes);
        EXPECT(arena.message_bytes, usual.message_bytes);
        EXPECT(arena.round_chunks, usual.round_chunks);
        EXPECT(arena.buffers >= 2 * arena.round_chunks, true);
        EXPECT((arena.aggregators | arena.aggregator_stride | arena.images) % page, 0);
        EXPECT(arena.buffer_bytes < page || arena.buffer_stride % page == 0, true);
        EXPECT(arena.buffers * arena.buffer_stride <=
                   usual.buffers * usual.buffer_stride + arena.buffers * page,
               true);
    }
}

static void any_page_size(void)
{
    for_seeds(3000, page_trial);
}

/* Besides the budget, each rank has its least send buffers and its own lists. */
static void budget_trial(void)
{
    struct ofs_topology topology = random_topology();
    int ranks = topology.node_size, aggregators = topology.node.aggregators;
    int64_t bytes = 0;

    for (int rank = 0; rank < ranks; rank++) {
        topology.team =
            (struct ofs_team){rank, ranks * topology.node.count, 0, 1, rank, rank < aggregators};
        bytes += ofs_arena_bytes(&topology);
    }
    EXPECT(bytes <= topology.budget_bytes + (ranks * 64 + aggregators * 256) * OFS_KIB, true);
}

static void one_budget(void)
{
    for_seeds(300, budget_trial);
}

CU_TestInfo arena_tests[] = {
    {"hosts with any page size agree on sizes, and buffers start a page", any_page_size},
    {"ranks that share no memory still share their node's budget", one_budget},
    CU_TEST_INFO_NULL,
};
