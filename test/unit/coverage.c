#include "layout/coverage.h"
#include "unit.h"

enum {
    BUFFER_BYTES = 1 << 13,
    ORIGIN = 4096,
};

static _Atomic uint64_t words[BUFFER_BYTES / 64 + 1];

static void mark_random_run(struct ofs_coverage coverage, bool *marked)
{
    int64_t grain = (int64_t)1 << coverage.shift;
    struct ofs_run run = {.offset = between(0, 600) * grain};

    run.bytes = between(1, between(0, 1) ? 6 : 140) * grain;
    run.stride = run.bytes + between(0, between(0, 1) ? 4 : 70) * grain;
    run.count = between(1, (BUFFER_BYTES - run.offset - run.bytes) / run.stride + 1);
    for (int64_t i = 0; i < run.count * run.bytes; i++)
        marked[run.offset + i / run.bytes * run.stride + i % run.bytes] = true;
    run.offset += ORIGIN;
    ofs_coverage_mark(coverage, &run, 1, ORIGIN);
}

static void coverage_trial(void)
{
    struct ofs_coverage coverage = {words, (int)between(0, 3)};
    bool marked[BUFFER_BYTES] = {false};

    for (int64_t runs = between(0, 4); runs > 0; runs--)
        mark_random_run(coverage, marked);

    struct ofs_covered want = {OFS_NO_BOUNDS, 0, 0};
    for (int64_t at = 0; at < BUFFER_BYTES; at++) {
        want.bytes += marked[at];
        want.pieces += marked[at] && (at == 0 || !marked[at - 1]);
        if (marked[at])
            want.span = ofs_bounds(want.span, (struct ofs_range){at, at + 1});
    }
    struct ofs_covered got = ofs_coverage_count(coverage, (struct ofs_range){0, BUFFER_BYTES});
    EXPECT(got.bytes, want.bytes);
    EXPECT(got.pieces, want.pieces);
    EXPECT(want.bytes == 0 || (got.span.first == want.span.first && got.span.end == want.span.end),
           true);
    for (int64_t at = 0; at < BUFFER_BYTES;) {
        struct ofs_range found = ofs_coverage_next(coverage, (struct ofs_range){at, BUFFER_BYTES});
        while (at < BUFFER_BYTES && !marked[at])
            at++;
        EXPECT(found.first, at);
        while (at < BUFFER_BYTES && marked[at])
            at++;
        EXPECT(found.end, at);
    }
    ofs_coverage_clear(coverage, (struct ofs_range){0, BUFFER_BYTES});
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        EXPECT(words[i], 0);
}

static void coverage_is_exact(void)
{
    for_seeds(3000, coverage_trial);
}

CU_TestInfo coverage_tests[] = {
    {"overlapping runs mark exactly their bytes", coverage_is_exact},
    CU_TEST_INFO_NULL,
};
