/* The route of a collective call, on jobs with a rank on each node. */
#include "collective/route.h"
#include "collective/edges.h"
#include "unit.h"

enum {
    RANKS = 4,
    BLOCK = 1 << 20,
};

/* Each rank has `count` pieces, `stride` apart, and starts `shift` after the rank before. */
struct job {
    enum ofs_direction direction;
    int64_t first, shift, bytes, stride, count;
    enum ofs_milestone awaited;
    int calls;
    uint64_t flags; /* that the last rank adds */
    struct ofs_facts facts;
};

static struct job job_of(enum ofs_direction direction, int64_t bytes, int64_t count)
{
    return (struct job){direction,
                        0,
                        bytes,
                        bytes,
                        RANKS * bytes,
                        count,
                        OFS_STORED,
                        .facts = {.nodes = RANKS,
                                  .node_ranks = 1,
                                  .domains = {BLOCK, RANKS},
                                  .call_bytes = 8 * OFS_KIB,
                                  .buffer_bytes = 4 * OFS_MIB,
                                  .aggregates = {OFS_AUTOMATIC, OFS_AUTOMATIC}}};
}

static void make_op(const struct job *job, int rank, struct ofs_node *piece, struct ofs_op *op)
{
    ofs_op_init(op, job->direction, true, job->awaited);
    op->calls = job->calls;
    *piece = ofs_piece_node(job->bytes);
    op->transfer.file = (struct ofs_pattern){.origin = job->first + rank * job->shift,
                                             .bytes = job->bytes * job->count};
    ofs_repeat_node(&op->transfer.file.top, piece, job->count, job->stride);
}

static struct ofs_route first_route(const struct job *job)
{
    struct ofs_node piece;
    struct ofs_op op;

    make_op(job, 0, &piece, &op);
    return ofs_first_route(&op, &job->facts);
}

static struct ofs_route route_of(const struct job *job, int rank, bool is_rest)
{
    struct ofs_summary all = ofs_no_data(), own[RANKS];
    struct ofs_node piece;
    struct ofs_op op;

    for (int i = 0; i < RANKS; i++) {
        make_op(job, i, &piece, &op);
        own[i] = ofs_summarise(&op.transfer, &job->facts);
        own[i].flags |= i == RANKS - 1 ? job->flags : 0;
        ofs_summary_add(&all, &own[i], true);
    }
    make_op(job, rank, &piece, &op);
    return ofs_route(&all, &own[rank], is_rest, &op, &job->facts);
}

#define EXPECT_ROUTE(route, want_path, want_direct, want_then)                                     \
    EXPECT((route).path == (want_path) && (route).direct == (want_direct) &&                       \
               (route).then == (want_then),                                                        \
           true)

static void small_pieces(void)
{
    for (enum ofs_direction direction = OFS_READ; direction <= OFS_WRITE; direction++) {
        struct job job = job_of(direction, 100, 1000);
        EXPECT_ROUTE(first_route(&job), OFS_UNDECIDED, OFS_NO_PART, OFS_SUMMARISE);

        struct ofs_route route = route_of(&job, 1, false);
        EXPECT_ROUTE(route, OFS_N_PATH_SMALL, OFS_NO_PART, OFS_EXCHANGE);
        EXPECT(route.domains.request.end, 100 * 1000 * RANKS);
        job.facts.aggregates[direction] = OFS_DISABLE;
        EXPECT_ROUTE(first_route(&job), OFS_N_PATH_DISABLED, OFS_WHOLE_PART, OFS_SUMMARISE);
    }
}

static void large_pieces(void)
{
    struct job job = job_of(OFS_READ, 4 * BLOCK, 2);

    EXPECT_ROUTE(first_route(&job), OFS_N_PATH_LARGE, OFS_WHOLE_PART, OFS_SUMMARISE);
    job.direction = OFS_WRITE;
    EXPECT_ROUTE(first_route(&job), OFS_UNDECIDED, OFS_NO_PART, OFS_SUMMARISE);
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_LARGE, OFS_WHOLE_PART, OFS_AGREE);
    job.first = 1;
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_SHARED_BLOCKS, OFS_BLOCKS_PART,
                 OFS_SUMMARISE);
    job.awaited = OFS_RELEASED;
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_SHARED_BLOCKS, OFS_NO_PART, OFS_EXCHANGE);
    job.facts.atomic = true;
    EXPECT_ROUTE(first_route(&job), OFS_N_PATH_ATOMIC, OFS_WHOLE_PART, OFS_SUMMARISE);
}

static void one_piece_in_a_group(void)
{
    struct job job = job_of(OFS_WRITE, 20000, 1);

    job.facts.ranks = RANKS;
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_SMALL, OFS_NO_PART, OFS_EXCHANGE);
    job.facts.grouped = true;
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_LARGE, OFS_WHOLE_PART, OFS_AGREE);
    job.bytes = 1000;
    EXPECT_ROUTE(route_of(&job, 0, false), OFS_N_PATH_SMALL, OFS_NO_PART, OFS_EXCHANGE);
}

static void sparse_pieces(void)
{
    struct job job = job_of(OFS_WRITE, 8, 10);

    job.shift = 8 * BLOCK;
    job.stride = RANKS * job.shift;
    EXPECT_ROUTE(route_of(&job, 2, false), OFS_N_PATH_SPARSE, OFS_WHOLE_PART, OFS_SUMMARISE);
    job.shift = 8;
    EXPECT_ROUTE(route_of(&job, 2, false), OFS_N_PATH_SMALL, OFS_NO_PART, OFS_EXCHANGE);
}

static void unflushed_writes(void)
{
    struct job job = job_of(OFS_WRITE, 100, 1000);

    job.flags = OFS_UNFLUSHED;
    EXPECT(route_of(&job, 0, false).flush, false);
    job.facts.buffered[OFS_WRITE].method = OFS_SIEVED;
    EXPECT(route_of(&job, 0, false).flush, true);
    job = job_of(OFS_WRITE, 100, 1000);
    job.flags = OFS_UNFLUSHED | OFS_MEETS_OWN;
    EXPECT(route_of(&job, 0, false).flush, true);
}

static void any_job_trial(void)
{
    struct job job = job_of(between(0, 1), (int64_t)1 << between(0, 23), between(1, 20));

    job.first = between(0, 1) * between(0, BLOCK);
    job.shift = job.bytes * between(1, 3) + between(0, 1) * between(0, 16 * BLOCK);
    job.stride = job.bytes + between(0, RANKS * job.shift);
    job.awaited = between(OFS_QUEUED, OFS_STORED);
    job.calls = job.direction == OFS_WRITE ? (int)between(0, 2) : 0;
    job.flags = (uint64_t)between(0, 7) * OFS_UNFLUSHED;
    for (int is_rest = 0; is_rest < 2; is_rest++) {
        struct ofs_route first = route_of(&job, 0, is_rest);
        EXPECT(is_rest && first.then == OFS_SUMMARISE, false);
        EXPECT(job.calls > 1 && first.then != OFS_EXCHANGE, false);
        for (int rank = 0; rank < RANKS; rank++) {
            struct ofs_route route = route_of(&job, rank, is_rest);
            EXPECT(route.then, first.then);
            EXPECT(route.flush, first.flush);
            EXPECT(route.domains.base, first.domains.base);
            EXPECT(route.domains.count, first.domains.count);
            EXPECT(route.then == OFS_AGREE && route.direct != OFS_WHOLE_PART, false);
            EXPECT(route.then == OFS_EXCHANGE && route.direct != OFS_NO_PART, false);
        }
    }
}

static void any_job(void)
{
    for_seeds(20000, any_job_trial);
}

static int cuts;

static void edges_trial(void)
{
    static char data[40000];
    struct job job = job_of(OFS_WRITE, between(1, 4000), between(1, 10));
    int64_t block = between(1, 300), position = 0;
    struct ofs_node piece;
    struct ofs_op op, edges;

    job.first = between(0, 1000);
    job.stride = job.bytes + between(1, 500);
    make_op(&job, 0, &piece, &op);
    op.transfer = ofs_packed_transfer(OFS_WRITE, &op.transfer.file, data);
    for (int64_t i = 0; i < ofs_op_bytes(&op); i++)
        data[i] = (char)(i % 251);
    ofs_op_init(&edges, OFS_WRITE, true, OFS_STORED);

    bool is_cut = ofs_take_edges(&edges, &op.transfer, block), right = true;
    for (int64_t i = 0; is_cut && i < ofs_op_bytes(&op); i++) {
        int64_t start = job.first + i / job.bytes * job.stride, offset = start + i % job.bytes;
        int64_t block_start = offset - offset % block;
        if (block_start >= start && block_start + block <= start + job.bytes)
            continue;
        right &= position < ofs_op_bytes(&edges) &&
                 ofs_pattern_offset(&edges.transfer.file, position) == offset &&
                 edges.copy[position] == data[i];
        position++;
    }
    right &= position == ofs_op_bytes(&edges);
    ofs_op_clear(&edges);
    cuts += is_cut;
    EXPECT(right, true);
}

static void edges(void)
{
    for_seeds(500, edges_trial);
    EXPECT(cuts > 250, true);
}

CU_TestInfo route_tests[] = {
    {"under a group lock, a rank writes one modest piece itself", one_piece_in_a_group},
    {"small pieces are aggregated, unless a hint forbids it", small_pieces},
    {"large pieces go directly, but for the blocks that nodes share", large_pieces},
    {"far pieces go directly, unless the ranks' are close to each other", sparse_pieces},
    {"ranks flush first only if the call depends on it", unflushed_writes},
    {"all ranks take the same way, move all their data, and summarise twice at most", any_job},
    {"the edges are exactly what lies outside whole blocks", edges},
    CU_TEST_INFO_NULL,
};
