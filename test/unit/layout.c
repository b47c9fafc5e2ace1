#include "unit.h"

static struct model model;

static void walk_trial(void)
{
    int64_t bytes = between(1, MOST_BYTES), at = between(0, bytes - 1), pieces;
    struct ofs_range stream = {at, between(at + 1, bytes)}, span = {INT64_MAX, 0};
    struct ofs_run runs[8];

    random_model(&model, between(0, 1), bytes, 1);
    struct ofs_range found = ofs_pattern_span(&model.pattern, stream, &pieces);
    for (int n; (n = ofs_pattern_walk(&model.pattern, &stream, runs, (int)between(1, 8))) > 0;) {
        for (const struct ofs_run *run = runs; run < runs + n; run++) {
            pieces -= run->count;
            for (int64_t i = 0; i < run->count * run->bytes; i++, at++) {
                EXPECT(run->offset + i / run->bytes * run->stride + i % run->bytes,
                       model.offsets[at]);
                span.first = ofs_min(span.first, model.offsets[at]);
                span.end = ofs_max(span.end, model.offsets[at] + 1);
            }
        }
        EXPECT(stream.first, at);
    }
    EXPECT(at, stream.end);
    EXPECT(pieces, 0);
    EXPECT(found.first, span.first);
    EXPECT(found.end, span.end);
    EXPECT(ofs_pattern_bounds(&model.pattern).first <= model.span.first, true);
    EXPECT(ofs_pattern_bounds(&model.pattern).end >= model.span.end, true);
    for (at = 1; at < bytes && ofs_pattern_ascends(&model.pattern); at++)
        EXPECT(model.offsets[at] > model.offsets[at - 1], true);
}

static void walks(void)
{
    for_seeds(1500, walk_trial);
}

static void seek_trial(void)
{
    int64_t bytes = between(1, 2000), before = 0, grain = (int64_t)1 << between(0, 3);

    random_model(&model, true, bytes, grain);
    EXPECT(ofs_pattern_ascends(&model.pattern), true);
    EXPECT((model.pattern.top.grain | (uint64_t)model.pattern.origin) % (uint64_t)grain, 0);
    for (int64_t offset = 0; offset < model.span.end + 9; offset += between(1, 7)) {
        while (before < bytes && model.offsets[before] < offset)
            before++;
        EXPECT(ofs_pattern_position(&model.pattern, offset), before);
        if (before < bytes)
            EXPECT(ofs_pattern_offset(&model.pattern, before), model.offsets[before]);
    }
}

static void seeks(void)
{
    for_seeds(600, seek_trial);
}

/* Short selections, whose ends are often better aligned than the pieces between them. */
static void grain_trial(void)
{
    struct ofs_range stream = {0, between(1, 8) * 4};
    struct ofs_run run;

    random_model(&model, true, stream.end, (int64_t)1 << between(0, 2));
    int64_t grain = (int64_t)1 << __builtin_ctzll(ofs_pattern_grain(&model.pattern));
    while (ofs_pattern_walk(&model.pattern, &stream, &run, 1) > 0)
        EXPECT((run.offset | run.bytes | run.stride) % grain, 0);
}

static void grains(void)
{
    for_seeds(20000, grain_trial);
}

static struct ofs_layout *fresh_layout(void)
{
    ofs_layout_release(model.layout);
    return model.layout = ofs_layout_new();
}

static struct ofs_shape two_pieces(struct ofs_layout *layout, int64_t second)
{
    struct ofs_list list = ofs_list_begin(layout, 2);

    ofs_list_add_piece(&list, 10, 4);
    ofs_list_add_piece(&list, second, 2);
    return ofs_list_end(&list);
}

static void merges(void)
{
    struct ofs_layout *layout = fresh_layout();
    struct ofs_shape piece = ofs_layout_piece(layout, 8);
    struct ofs_shape rows = ofs_layout_repeat(layout, piece, 1 << 20, 16);
    struct ofs_list list = ofs_list_begin(layout, 1000);

    EXPECT(ofs_layout_repeat(layout, piece, 1 << 30, 8).node->kind, OFS_PIECE);
    EXPECT(ofs_layout_repeat(layout, rows, 1 << 20, 16 << 20).node->count, (int64_t)1 << 40);
    EXPECT(two_pieces(layout, 14).node->kind, OFS_PIECE);
    for (int64_t i = 0; i < 1000; i++)
        ofs_list_add_piece(&list, 5 + 24 * i, 8);
    EXPECT(ofs_list_end(&list).node->kind, OFS_REPEAT);
}

static void orders(void)
{
    struct ofs_layout *layout = fresh_layout();

    EXPECT(two_pieces(layout, 15).node->order, OFS_ASCENDING);
    EXPECT(two_pieces(layout, 13).node->order, OFS_OVERLAPPING);
    EXPECT(two_pieces(layout, 10).node->order, OFS_OVERLAPPING);
    EXPECT(two_pieces(layout, 8).node->order, OFS_SHUFFLED);
    EXPECT(ofs_layout_repeat(layout, two_pieces(layout, 20), 2, 6).node->order, OFS_SHUFFLED);
}

static void limits(void)
{
    struct ofs_layout *layout = fresh_layout();

    ofs_layout_repeat(layout, ofs_layout_piece(layout, 1), (int64_t)1 << 40, 1 << 23);
    EXPECT(layout->error, ofs_fail(OFS_E_TOO_FAR));
    layout = fresh_layout();
    two_pieces(layout, INT64_MAX);
    EXPECT(layout->error, ofs_fail(OFS_E_TOO_FAR));

    layout = fresh_layout();
    struct ofs_shape shape = two_pieces(layout, 20);
    for (int depth = 1; depth <= OFS_MAX_DEPTH + 1; depth++) {
        EXPECT(layout->error, OFS_OK);
        struct ofs_list list = ofs_list_begin(layout, 2);
        ofs_list_add(&list, shape);
        ofs_list_add_piece(&list, 30 * (int64_t)depth, 1);
        shape = ofs_list_end(&list);
    }
    EXPECT(layout->error, ofs_fail(OFS_E_TOO_DEEP));
}

CU_TestInfo layout_tests[] = {
    {"walks give every byte in order", walks},
    {"seeks by offset and by position agree with a search", seeks},
    {"every run is aligned to the pattern's grain", grains},
    {"what is adjacent or regular is merged", merges},
    {"overlap and disorder are told apart", orders},
    {"what is too far or too deep is refused", limits},
    CU_TEST_INFO_NULL,
};
