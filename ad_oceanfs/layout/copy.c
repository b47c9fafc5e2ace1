#include "copy.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Where one side of a strided copy starts, and how it steps. */
struct side {
    char *at;
    int64_t stride;
};

/* Copies from `word` to 4 * `word` bytes as four fixed-size moves, which may overlap. Irregular
 * pieces would make a branch for each size a poor guess. */
INLINE void move_words(char *to, const char *from, size_t bytes, size_t word)
{
    size_t last = bytes - word, second = last < word ? last : word;

    memcpy(to, from, word);
    memcpy(to + second, from + second, word);
    memcpy(to + (last - second), from + (last - second), word);
    memcpy(to + last, from + last, word);
}

INLINE void move_piece(char *to, const char *from, size_t bytes)
{
    if (bytes > 64)
        memcpy(to, from, bytes);
    else if (bytes >= 16)
        move_words(to, from, bytes, 16);
    else if (bytes >= 4)
        move_words(to, from, bytes, 4);
    else
        move_words(to, from, bytes, 1);
}

/* With a constant size, each piece compiles to the widest loads and stores that fit it. */
INLINE void move_fixed(struct side to, struct side from, size_t bytes, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to.at + i * to.stride, from.at + i * from.stride, bytes);
}

#define FIXED_SIZE(bytes)                                                                          \
    case bytes:                                                                                    \
        move_fixed(to, from, bytes, count);                                                        \
        return

static void move_strided(struct side to, struct side from, int64_t bytes, int64_t count)
{
    switch (bytes) {
        FIXED_SIZE(1);
        FIXED_SIZE(2);
        FIXED_SIZE(4);
        FIXED_SIZE(8);
        FIXED_SIZE(16);
        FIXED_SIZE(32);
        FIXED_SIZE(64);
        default:
            for (int64_t i = 0; i < count; i++)
                move_piece(to.at + i * to.stride, from.at + i * from.stride, (size_t)bytes);
    }
}

INLINE void move(enum ofs_direction direction, struct side memory, struct side file, int64_t bytes,
                 int64_t count)
{
    struct side to = direction == OFS_WRITE ? file : memory;
    struct side from = direction == OFS_WRITE ? memory : file;

    if (count == 1)
        move_piece(to.at, from.at, (size_t)bytes);
    else
        move_strided(to, from, bytes, count);
}

char *ofs_copy_flat(enum ofs_direction direction, char *packed, const struct ofs_run *runs,
                    int count, char *image, int64_t origin)
{
    for (const struct ofs_run *run = runs; run < runs + count; run++) {
        move(direction, (struct side){packed, run->bytes},
             (struct side){image + (run->offset - origin), run->stride}, run->bytes, run->count);
        packed += run->bytes * run->count;
    }
    return packed;
}

struct ofs_transfer ofs_packed_transfer(enum ofs_direction direction,
                                        const struct ofs_pattern *file, char *packed)
{
    struct ofs_transfer transfer = {.direction = direction, .file = *file};

    transfer.buffer = packed;
    ofs_pattern_flat(&transfer.memory, 0, file->bytes);
    return transfer;
}

void ofs_cursor_init(struct ofs_cursor *cursor, const struct ofs_transfer *transfer,
                     struct ofs_range stream)
{
    cursor->transfer = transfer;
    cursor->stream = stream;
    cursor->run = cursor->end = cursor->runs;
    cursor->taken = 0;
}

/* At least half of the pieces that fit in `room`, found with a shift. The caller comes back for the
 * rest. Two pieces must fit. */
static inline int64_t pieces_within(int64_t room, const struct ofs_run *run)
{
    if (run->count * run->bytes <= room)
        return run->count;
    return room >> (run->bytes == 1 ? 0 : 64 - __builtin_clzll((uint64_t)run->bytes - 1));
}

/* Moves on by `count` pieces of `bytes`: whole pieces of the run, or parts of its first. */
static inline void advance(struct ofs_run *run, int64_t *taken, int64_t bytes, int64_t count)
{
    if (bytes < run->bytes) {
        *taken += bytes * count;
        if (*taken < run->bytes)
            return;
        *taken = 0;
        count = 1;
    }
    run->count -= count;
    if (run->count > 0)
        run->offset += count * run->stride;
}

static void copy_run(struct ofs_cursor *cursor, struct ofs_run file, char *image)
{
    const struct ofs_transfer *transfer = cursor->transfer;
    int64_t taken = 0;

    while (file.count > 0) {
        if (cursor->run == cursor->end) {
            cursor->run = cursor->runs;
            cursor->end = cursor->runs + ofs_pattern_walk(&transfer->memory, &cursor->stream,
                                                          cursor->runs, OFS_BATCH);
        }
        struct ofs_run *memory = cursor->run;
        int64_t memory_left = memory->bytes - cursor->taken;
        int64_t file_left = file.bytes - taken;
        int64_t bytes = ofs_min(memory_left, file_left);
        int64_t count = 1;

        if (bytes == file.bytes && bytes == memory->bytes)
            count = ofs_min(file.count, memory->count);
        else if (bytes == file.bytes && memory_left >= 2 * bytes)
            count = pieces_within(memory_left, &file);
        else if (bytes == memory->bytes && file_left >= 2 * bytes)
            count = pieces_within(file_left, memory);

        move(transfer->direction,
             (struct side){ofs_address(transfer->buffer, memory->offset + cursor->taken),
                           bytes == memory->bytes ? memory->stride : bytes},
             (struct side){image + file.offset + taken, bytes == file.bytes ? file.stride : bytes},
             bytes, count);
        advance(&file, &taken, bytes, count);
        advance(memory, &cursor->taken, bytes, count);
        cursor->run += memory->count == 0;
    }
}

void ofs_copy_runs(struct ofs_cursor *cursor, const struct ofs_run *runs, int count, char *image,
                   int64_t origin)
{
    const struct ofs_transfer *transfer = cursor->transfer;
    const struct ofs_pattern *memory = &transfer->memory;

    if (memory->top.kind == OFS_PIECE) {
        char *at = ofs_address(transfer->buffer, ofs_pattern_offset(memory, cursor->stream.first));
        cursor->stream.first +=
            ofs_copy_flat(transfer->direction, at, runs, count, image, origin) - at;
        return;
    }
    for (int i = 0; i < count; i++) {
        struct ofs_run run = runs[i];
        run.offset -= origin;
        copy_run(cursor, run, image);
    }
}

void ofs_copy_image(const struct ofs_transfer *transfer, struct ofs_range stream, char *image,
                    int64_t origin)
{
    struct ofs_cursor cursor;
    struct ofs_run runs[OFS_BATCH];

    ofs_cursor_init(&cursor, transfer, stream);
    for (int n; (n = ofs_pattern_walk(&transfer->file, &stream, runs, OFS_BATCH)) > 0;)
        ofs_copy_runs(&cursor, runs, n, image, origin);
}

void ofs_copy_packed(const struct ofs_transfer *transfer, struct ofs_range stream, char *packed)
{
    struct ofs_cursor cursor;
    int64_t bytes = stream.end - stream.first;

    ofs_cursor_init(&cursor, transfer, stream);
    if (bytes > 0)
        ofs_copy_runs(&cursor, &(struct ofs_run){0, bytes, bytes, 1}, 1, packed, 0);
}
