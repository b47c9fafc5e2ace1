#include "twophase/packet.h"
#include "unit.h"

#include <stdlib.h>

static struct model model;

/* Worked out the slow way. */
static void expect_owner(const struct ofs_domains *domains, int64_t offset, int domain)
{
    int64_t block = offset / domains->block_bytes.value;

    if (ofs_are_cyclic(domains))
        EXPECT(block % domains->stripes.value % domains->aggregators, domain);
    else
        EXPECT(ofs_domain_at(domains, offset), domain);
}

static int64_t count_shares(const struct ofs_plan *plan, int domain, int64_t round, bool *seen)
{
    struct ofs_share share = ofs_no_share_yet(plan, round);
    struct ofs_range whole = ofs_domain_range(&plan->domains, domain);
    int64_t bytes = 0;

    while (ofs_plan_next_share(plan, &model.pattern, domain, round, &share)) {
        struct ofs_chunk chunk = ofs_plan_chunk(plan, domain, share.chunk);
        bool right = share.chunk / plan->round_chunks.value == round &&
                     share.chunk < ofs_plan_chunks(plan, domain);
        for (int64_t i = share.stream.first; right && i < share.stream.end; i++, bytes++) {
            int64_t offset = model.offsets[i];
            expect_owner(&plan->domains, offset, domain);
            right = !seen[i] && offset >= chunk.origin &&
                    offset < chunk.origin + plan->buffer_bytes.value && offset >= whole.first &&
                    offset < whole.end;
            seen[i] = true;
        }
        if (!right)
            return -1;
    }
    return bytes;
}

static void plan_trial(void)
{
    bool seen[1500] = {false};
    int64_t bytes = between(1, sizeof seen), placed = 0;
    struct ofs_domains domains;
    struct ofs_plan plan;

    random_model(&model, true, bytes, 1);
    struct ofs_range request = {between(0, model.span.first), model.span.end + between(0, 999)};
    if (between(0, 1))
        ofs_domains_init(&domains, request, between(1, 200), (int)between(1, 9));
    else
        ofs_domains_init_cyclic(&domains, request, between(1, 200), (int)between(1, 12),
                                (int)between(1, 9));
    ofs_plan_init(&plan, &domains, between(1, 300), (int)between(1, 4), between(0, 1));

    struct ofs_range own = ofs_plan_domains_of(&plan, &model.pattern);
    for (int64_t round = 0; round != OFS_NO_ROUND;
         round = ofs_plan_next_round(&plan, &model.pattern, own, round)) {
        int64_t before = placed;
        for (int domain = (int)own.first; domain < own.end; domain++) {
            int64_t found = count_shares(&plan, domain, round, seen);
            EXPECT(found >= 0, true);
            placed += found;
        }
        EXPECT(placed > before || round == 0 || ofs_are_cyclic(&domains), true);
    }
    EXPECT(placed, bytes);
}

static void plans(void)
{
    for_seeds(2000, plan_trial);
}

static void gap_takes_no_rounds(void)
{
    const struct ofs_node piece = ofs_piece_node(OFS_MIB);
    struct ofs_pattern pattern = {.bytes = 2 * OFS_MIB};
    struct ofs_domains domains[2];
    struct ofs_plan plan;

    EXPECT(ofs_repeat_node(&pattern.top, &piece, 2, OFS_MIB * OFS_MIB), true);
    ofs_domains_init(&domains[0], pattern.top.span, OFS_MIB, 4);
    ofs_domains_init_cyclic(&domains[1], pattern.top.span, OFS_MIB, 16, 4);
    for (int kind = 0; kind < 2; kind++) {
        int rounds = 0;
        ofs_plan_init(&plan, &domains[kind], OFS_MIB, 1, false);
        for (int64_t round = 0; round != OFS_NO_ROUND; rounds++)
            round =
                ofs_plan_next_round(&plan, &pattern, ofs_plan_domains_of(&plan, &pattern), round);
        EXPECT(rounds, 2);
    }
}

/* Even domains of 16 blocks all start on the same one of 2, 4, 8 or 16 servers. */
static void first_chunks_are_spread(void)
{
    struct ofs_domains domains;
    struct ofs_plan plan;

    for (int servers = 2; servers <= 16; servers *= 2) {
        int busy = 0;
        ofs_domains_init(&domains, (struct ofs_range){0, 16 * OFS_MIB * servers}, OFS_MIB, servers);
        ofs_plan_init(&plan, &domains, OFS_MIB, 1, true);
        for (int domain = 0; domain < servers; domain++)
            busy |= 1 << ofs_plan_chunk(&plan, domain, 0).origin / OFS_MIB % servers;
        EXPECT(busy, (1 << servers) - 1);
    }
}

/* Sends a pattern through send buffers that are too small for it. */
static void packet_trial(void)
{
    static _Alignas(8) char space[9000], data[MOST_BYTES];
    int shift = (int)between(0, 3);
    int64_t bytes = between(1, MOST_BYTES >> shift) << shift, covered = 0;
    struct ofs_transfer transfer = {.direction = OFS_WRITE, .buffer = data};
    struct ofs_share share = {0, {0, bytes}};

    random_model(&model, true, bytes, 1 << shift);
    transfer.file = model.pattern;
    ofs_pattern_flat(&transfer.memory, 0, bytes);
    for (int64_t i = 0; i < bytes; i++)
        data[i] = (char)between(1, 255);

    struct ofs_buffer buffer = {
        .image = calloc((size_t)model.span.end, 1),
        .coverage = {calloc((size_t)ofs_coverage_bytes(model.span.end), 1), shift}};
    bool right = buffer.image && buffer.coverage.words;
    while (right && share.stream.first < bytes) {
        int64_t room = between(6300, sizeof space);
        int64_t used = ofs_packet_pack(space, room, &transfer, 0, &share, 0);
        right = used > 0 && used <= room;
        ofs_packet_apply((void *)space, OFS_WRITE, ofs_packet_body((void *)space)->data, &buffer);
    }
    for (struct ofs_range piece = {0, 0}; right && piece.end < model.span.end;) {
        piece = ofs_coverage_next(buffer.coverage, (struct ofs_range){piece.end, model.span.end});
        for (int64_t at = piece.first; right && at < piece.end; at++, covered++)
            right = covered < bytes && model.offsets[covered] == at &&
                    buffer.image[at] == data[covered];
    }
    free(buffer.image);
    free((void *)buffer.coverage.words);
    EXPECT(right, true);
    EXPECT(covered, bytes);
}

static void packets(void)
{
    for_seeds(1000, packet_trial);
}

CU_TestInfo plan_tests[] = {
    {"every byte is in one share, and no round is empty", plans},
    {"a gap of 1 TiB takes no rounds", gap_takes_no_rounds},
    {"aggregators start on different servers", first_chunks_are_spread},
    {"packets carry a pattern whole, however they are cut", packets},
    CU_TEST_INFO_NULL,
};
