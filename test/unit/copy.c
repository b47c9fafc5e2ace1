#include "layout/copy.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static struct model memory, file;

static char *noise(int64_t bytes)
{
    char *data = malloc((size_t)bytes);

    if (!data)
        abort();
    for (int64_t i = 0; i < bytes; i++)
        data[i] = (char)between(0, 255);
    return data;
}

/* The buffers are exactly as long as the patterns, so a sanitizer sees any byte too many. */
static void copy_trial(void)
{
    int64_t bytes = between(1, MOST_BYTES), first = between(0, bytes - 1);
    struct ofs_range stream = {first, between(first, bytes)};
    bool writing = between(0, 1);

    random_model(&memory, !writing, bytes, (int64_t)1 << between(0, 3));
    random_model(&file, writing, bytes, (int64_t)1 << between(0, 3));

    const struct model *to = writing ? &file : &memory, *from = writing ? &memory : &file;
    char *source = noise(from->span.end), *target = noise(to->span.end);
    char *wanted = memcpy(noise(to->span.end), target, (size_t)to->span.end);
    struct ofs_transfer transfer = {writing ? OFS_WRITE : OFS_READ, writing ? source : target,
                                    memory.pattern, file.pattern};

    for (int64_t i = stream.first; i < stream.end; i++)
        wanted[to->offsets[i]] = source[from->offsets[i]];
    ofs_copy_image(&transfer, stream, writing ? target : source, 0);
    int difference = memcmp(target, wanted, (size_t)to->span.end);
    free(source);
    free(target);
    free(wanted);
    EXPECT(difference, 0);
}

static void copies(void)
{
    for_seeds(1500, copy_trial);
}

static void every_piece_size(void)
{
    static char packed[7 * 130], image[7 * 133];

    for (size_t i = 0; i < sizeof packed; i++)
        packed[i] = (char)(1 + i % 101);
    for (int64_t bytes = 1; bytes <= 130; bytes++) {
        struct ofs_run run = {2, bytes, bytes + 2, 7};
        memset(image, 0, sizeof image);
        EXPECT(ofs_copy_flat(OFS_WRITE, packed, &run, 1, image, 0) - packed, 7 * bytes);
        for (int64_t i = 0; i < (int64_t)sizeof image; i++) {
            int64_t piece = i / run.stride, inside = i % run.stride - 2;
            EXPECT(image[i], piece < 7 && inside >= 0 ? packed[piece * bytes + inside] : 0);
        }
    }
}

CU_TestInfo copy_tests[] = {
    {"random patterns copy the selected bytes and no others", copies},
    {"every kernel keeps to its piece", every_piece_size},
    CU_TEST_INFO_NULL,
};
