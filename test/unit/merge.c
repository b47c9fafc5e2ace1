#include "layout/merge.h"
#include "unit.h"

#include <stdlib.h>

enum {
    MOST_WRITES = 4
};

static struct model models[MOST_WRITES];
static char data[MOST_WRITES][MOST_BYTES];

/* The byte that the last of the writes puts at an offset, or 0. */
static char last_written(const struct ofs_packed *writes, int count, int64_t offset)
{
    for (int w = count - 1; w >= 0; w--)
        for (int64_t i = writes[w].file.bytes - 1; i >= 0; i--)
            if (models[w].offsets[i] == offset)
                return data[w][i];
    return 0;
}

static void check_merged(const struct ofs_packed *writes, int count,
                         const struct ofs_packed *merged)
{
    EXPECT(ofs_pattern_ascends(&merged->file), true);
    for (int64_t i = 0; i < merged->file.bytes; i++)
        EXPECT(merged->data[i], last_written(writes, count, ofs_pattern_offset(&merged->file, i)));
    for (int w = 0; w < count; w++) {
        for (int64_t i = 0; i < writes[w].file.bytes; i++) {
            int64_t offset = models[w].offsets[i];
            EXPECT(ofs_pattern_position(&merged->file, offset + 1) -
                       ofs_pattern_position(&merged->file, offset),
                   1);
        }
    }
}

static void merge_trial(void)
{
    struct ofs_packed writes[MOST_WRITES], merged;
    int count = (int)between(1, MOST_WRITES);

    for (int w = 0; w < count; w++) {
        random_model(&models[w], between(0, 3), between(1, 300), 1);
        writes[w] = (struct ofs_packed){models[w].pattern, NULL, data[w]};
        if (between(0, 5) == 0)
            ofs_pattern_flat(&writes[w].file, 0, 0);
        for (int64_t i = 0; i < writes[w].file.bytes; i++)
            data[w][i] = (char)between(1, 127);
    }
    ofs_error error = ofs_merge(writes, count, &merged);
    if (!error)
        check_merged(writes, count, &merged);
    ofs_layout_release(merged.layout);
    free(merged.data);
    EXPECT(error, OFS_OK);
}

static void merges(void)
{
    for_seeds(500, merge_trial);
}

CU_TestInfo merge_tests[] = {
    {"random writes merge into their union, and the later one wins", merges},
    CU_TEST_INFO_NULL,
};
