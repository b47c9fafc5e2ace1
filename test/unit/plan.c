#include "twophase/packet.h"
#include "unit.h"

#include <stdlib.h>

static struct model model;

static void plan_trial(void)
{
    int64_t bytes = between(1, 1500), buffer_bytes = between(1, 300), seen = 0;
    int aggregators = (int)between(1, 9);
    struct ofs_plan plan;

    random_model(&model, true, bytes, 1);
    ofs_plan_init(
        &plan, (struct ofs_range){between(0, model.span.first), model.span.end + between(0, 999)},
        between(1, 200), buffer_bytes, aggregators, (int)between(0, aggregators));
    for (int64_t depth = 0; depth != OFS_NO_ROUND;
         depth = ofs_plan_next_round(&plan, &model.pattern, depth)) {
        struct ofs_share share = {.turn = plan.first_turn};
        int64_t before = seen;

        for (; ofs_plan_share(&plan, &model.pattern, depth, &share); share.turn++) {
            int domain = ofs_plan_domain(&plan, share.turn);
            int64_t start = ofs_domain_start(&plan.domains, domain);
            for (int64_t i = share.stream.first; i < share.stream.end; i++, seen++) {
                EXPECT(ofs_domain_at(&plan.domains, model.offsets[i]), domain);
                EXPECT((model.offsets[i] - start) / buffer_bytes * buffer_bytes, depth);
            }
        }
        EXPECT(seen > before || depth == 0, true);
    }
    EXPECT(seen, bytes);
}

static void plans(void)
{
    for_seeds(2000, plan_trial);
}

static void gap_takes_no_rounds(void)
{
    const struct ofs_node piece = ofs_piece_node(OFS_MIB);
    struct ofs_pattern pattern = {.bytes = 2 * OFS_MIB};
    struct ofs_plan plan;
    int rounds = 0;

    EXPECT(ofs_repeat_node(&pattern.top, &piece, 2, OFS_MIB * OFS_MIB), true);
    ofs_plan_init(&plan, pattern.top.span, OFS_MIB, OFS_MIB, 4, 0);
    for (int64_t depth = 0; depth != OFS_NO_ROUND; rounds++)
        depth = ofs_plan_next_round(&plan, &pattern, depth);
    EXPECT(rounds, 2);
}

/* Sends a pattern through outboxes that are too small for it. */
static void packet_trial(void)
{
    static _Alignas(8) char outbox[9000], data[MOST_BYTES];
    int shift = (int)between(0, 3);
    int64_t bytes = between(1, MOST_BYTES >> shift) << shift, covered = 0;
    struct ofs_transfer transfer = {.direction = OFS_WRITE, .buffer = data};
    struct ofs_share share = {0, {0, bytes}};

    random_model(&model, true, bytes, 1 << shift);
    transfer.file = model.pattern;
    ofs_pattern_flat(&transfer.memory, 0, bytes);
    for (int64_t i = 0; i < bytes; i++)
        data[i] = (char)between(1, 255);

    struct ofs_buffer window = {
        .image = calloc((size_t)model.span.end, 1),
        .coverage = {calloc((size_t)ofs_coverage_bytes(model.span.end), 1), shift}};
    bool right = window.image && window.coverage.words;
    while (right && share.stream.first < bytes) {
        int64_t room = between(6300, sizeof outbox);
        int64_t used = ofs_packet_pack(outbox, room, &transfer, &share, 0);
        right = used > 0 && used <= room;
        ofs_packet_apply((void *)outbox, OFS_WRITE, ofs_packet_data((void *)outbox), &window);
    }
    for (struct ofs_range piece = {0, 0}; right && piece.end < model.span.end;) {
        piece = ofs_coverage_next(window.coverage, (struct ofs_range){piece.end, model.span.end});
        for (int64_t at = piece.first; right && at < piece.end; at++, covered++)
            right = covered < bytes && model.offsets[covered] == at &&
                    window.image[at] == data[covered];
    }
    free(window.image);
    free((void *)window.coverage.words);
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
    {"packets carry a pattern whole, however they are cut", packets},
    CU_TEST_INFO_NULL,
};
