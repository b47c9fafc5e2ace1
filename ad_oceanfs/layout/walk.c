#include "walk.h"

struct walk {
    struct ofs_run *next, *end;
    int64_t left; /* bytes still wanted */
};

static inline bool wants_more(const struct walk *walk)
{
    return walk->left > 0 && walk->next < walk->end;
}

static inline void emit_piece(struct walk *walk, int64_t offset, int64_t bytes)
{
    bytes = ofs_min(bytes, walk->left);
    *walk->next++ = (struct ofs_run){offset, bytes, bytes, 1};
    walk->left -= bytes;
}

/* The last index whose value is at most `value`, or 0. */
static int64_t search(const int64_t *values, int64_t count, int64_t value)
{
    int64_t low = 0;

    while (count > 1) {
        int64_t half = count >> 1;
        low += values[low + half] <= value ? half : 0;
        count -= half;
    }
    return low;
}

static void walk_node(struct walk *walk, const struct ofs_node *node, int64_t origin, int64_t skip);

static void walk_repeat(struct walk *walk, const struct ofs_node *node, int64_t origin,
                        int64_t skip)
{
    const struct ofs_node *child = node->child;
    int64_t bytes = child->bytes.value;
    int64_t stride = node->stride.value;
    int64_t i = skip ? ofs_quotient(skip, child->bytes) : 0;

    skip -= i * bytes;
    while (i < node->count && wants_more(walk)) {
        if (child->kind == OFS_PIECE && skip == 0 && walk->left >= bytes) {
            int64_t count = node->count - i;
            if (count * bytes > walk->left)
                count = ofs_quotient(walk->left, child->bytes);
            *walk->next++ = (struct ofs_run){origin + i * stride, bytes, stride, count};
            walk->left -= count * bytes;
            i += count;
        } else {
            walk_node(walk, child, origin + i++ * stride, skip);
            skip = 0;
        }
    }
}

/* Whole entries of a list of plain pieces, from entry `i` on. Returns the next. */
static int64_t walk_pieces(struct walk *walk, const struct ofs_node *node, int64_t origin,
                           int64_t i)
{
    const int64_t *before = node->before, *offsets = node->offsets;
    int64_t end = ofs_min(node->count, i + (walk->end - walk->next));

    if (before[end] - before[i] > walk->left)
        end = i + search(before + i, end - i, before[i] + walk->left);
    walk->left -= before[end] - before[i];
    for (struct ofs_run *run = walk->next; i < end; i++, walk->next = ++run)
        *run = (struct ofs_run){origin + offsets[i], before[i + 1] - before[i], 0, 1};
    return end;
}

static void walk_list(struct walk *shared, const struct ofs_node *node, int64_t origin,
                      int64_t skip)
{
    const int64_t *before = node->before;
    int64_t i = skip ? search(before, node->count, skip) : 0;
    struct walk walk = *shared; /* a copy, which can stay in registers */

    skip -= before[i];
    if (!node->children && skip == 0)
        i = walk_pieces(&walk, node, origin, i);
    for (; i < node->count && wants_more(&walk); i++, skip = 0) {
        if (node->children && node->children[i]) {
            *shared = walk;
            walk_node(shared, node->children[i], origin + node->offsets[i], skip);
            walk = *shared;
        } else {
            emit_piece(&walk, origin + node->offsets[i] + skip, before[i + 1] - before[i] - skip);
        }
    }
    *shared = walk;
}

static void walk_node(struct walk *walk, const struct ofs_node *node, int64_t origin, int64_t skip)
{
    if (node->kind == OFS_PIECE)
        emit_piece(walk, origin + skip, node->bytes.value - skip);
    else if (node->kind == OFS_REPEAT)
        walk_repeat(walk, node, origin, skip);
    else
        walk_list(walk, node, origin, skip);
}

int ofs_pattern_walk(const struct ofs_pattern *pattern, struct ofs_range *stream,
                     struct ofs_run *runs, int room)
{
    struct walk walk = {runs, runs + room, stream->end - stream->first};

    if (wants_more(&walk))
        walk_node(&walk, &pattern->top, pattern->origin, pattern->skipped + stream->first);
    stream->first = stream->end - walk.left;
    return (int)(walk.next - runs);
}

int64_t ofs_pattern_offset(const struct ofs_pattern *pattern, int64_t position)
{
    struct ofs_run run = {0};

    if (pattern->top.kind == OFS_PIECE)
        return pattern->origin + pattern->skipped + position;
    ofs_pattern_walk(pattern, &(struct ofs_range){position, position + 1}, &run, 1);
    return run.offset;
}

static int64_t bytes_before(const struct ofs_node *node, int64_t offset)
{
    if (offset <= 0)
        return 0;
    if (offset >= node->span.end)
        return node->bytes.value;
    if (node->kind == OFS_PIECE)
        return offset;
    if (node->kind == OFS_REPEAT) {
        int64_t stride = node->stride.value;
        int64_t i = stride > 0 ? ofs_min(ofs_quotient(offset, node->stride), node->count - 1) : 0;
        return i * node->child->bytes.value + bytes_before(node->child, offset - i * stride);
    }
    int64_t i = search(node->offsets, node->count, offset);
    offset -= node->offsets[i];
    if (node->children && node->children[i])
        return node->before[i] + bytes_before(node->children[i], offset);
    return node->before[i] + ofs_min(offset, node->before[i + 1] - node->before[i]);
}

int64_t ofs_pattern_position(const struct ofs_pattern *pattern, int64_t offset)
{
    int64_t bytes = bytes_before(&pattern->top, offset - pattern->origin);

    return ofs_clamp(bytes - pattern->skipped, 0, pattern->bytes);
}

struct ofs_range ofs_pattern_span(const struct ofs_pattern *pattern, struct ofs_range stream,
                                  int64_t *pieces)
{
    struct ofs_range span = {INT64_MAX, INT64_MIN};
    struct ofs_run runs[OFS_BATCH];

    *pieces = 0;
    for (int n; (n = ofs_pattern_walk(pattern, &stream, runs, OFS_BATCH)) > 0;) {
        for (const struct ofs_run *run = runs; run < runs + n; run++) {
            int64_t last = run->offset + (run->count - 1) * run->stride;
            span.first = ofs_min(span.first, ofs_min(run->offset, last));
            span.end = ofs_max(span.end, ofs_max(run->offset, last) + run->bytes);
            *pieces += run->count;
        }
    }
    return span;
}

struct ofs_range ofs_pattern_bounds(const struct ofs_pattern *pattern)
{
    struct ofs_range span = pattern->top.span;

    if (!ofs_pattern_ascends(pattern))
        return (struct ofs_range){pattern->origin + span.first, pattern->origin + span.end};
    return (struct ofs_range){ofs_pattern_offset(pattern, 0),
                              ofs_pattern_offset(pattern, pattern->bytes - 1) + 1};
}

struct ofs_range ofs_pattern_whole_blocks(const struct ofs_pattern *pattern,
                                          struct ofs_range stream, struct ofs_divisor block)
{
    for (struct ofs_run run = {0}; !ofs_is_empty(stream); stream.first += run.bytes) {
        ofs_pattern_walk(pattern, &(struct ofs_range){stream.first, stream.end}, &run, 1);
        int64_t head = block.value - 1 - ofs_remainder(run.offset + block.value - 1, block);
        int64_t tail = ofs_remainder(run.offset + run.bytes, block);
        if (head + tail < run.bytes)
            return (struct ofs_range){stream.first + head, stream.first + run.bytes - tail};
    }
    return stream;
}

uint64_t ofs_pattern_grain(const struct ofs_pattern *pattern)
{
    struct ofs_range bounds = ofs_pattern_bounds(pattern);
    uint64_t ends = (uint64_t)(bounds.first | bounds.end);

    /* Bytes without a gap may still be walked as several pieces, which touch. */
    return pattern->top.kind == OFS_PIECE ? ends
                                          : ends | pattern->top.grain | (uint64_t)pattern->origin;
}
