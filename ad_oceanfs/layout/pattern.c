#include "walk.h"

void ofs_pattern_flat(struct ofs_pattern *pattern, int64_t offset, int64_t bytes)
{
    *pattern = (struct ofs_pattern){ofs_piece_node(bytes), offset, 0, bytes};
}

static bool fits(const struct ofs_pattern *pattern)
{
    return pattern->origin + pattern->top.span.end < OFS_LIMIT &&
           pattern->origin + pattern->top.span.first > -OFS_LIMIT;
}

ofs_error ofs_pattern_tile(struct ofs_pattern *pattern, const struct ofs_layout *layout,
                           int64_t offset, struct ofs_range stream)
{
    const struct ofs_node *tile = layout->root.node;

    if (stream.first == stream.end) {
        ofs_pattern_flat(pattern, 0, 0);
        return OFS_OK;
    }
    int64_t first_tile = ofs_quotient(stream.first, tile->bytes);
    int64_t tiles = ofs_quotient(stream.end - 1, tile->bytes) - first_tile + 1;

    pattern->skipped = stream.first - first_tile * tile->bytes.value;
    pattern->bytes = stream.end - stream.first;
    if (!ofs_scale(1, offset, layout->root.origin, &offset) ||
        !ofs_scale(first_tile, layout->extent, offset, &pattern->origin) ||
        !ofs_repeat_node(&pattern->top, tile, tiles, layout->extent) || !fits(pattern))
        return ofs_fail(OFS_E_TOO_FAR);
    return OFS_OK;
}

struct ofs_range ofs_pattern_bounds(const struct ofs_pattern *pattern)
{
    struct ofs_range span = pattern->top.span;

    if (!ofs_pattern_ascends(pattern))
        return (struct ofs_range){pattern->origin + span.first, pattern->origin + span.end};
    return (struct ofs_range){ofs_pattern_offset(pattern, 0),
                              ofs_pattern_offset(pattern, pattern->bytes - 1) + 1};
}

uint64_t ofs_pattern_grain(const struct ofs_pattern *pattern)
{
    struct ofs_range bounds = ofs_pattern_bounds(pattern);
    uint64_t ends = (uint64_t)(bounds.first | bounds.end);

    /* Bytes without a gap may still be walked as several pieces, which touch. */
    return pattern->top.kind == OFS_PIECE ? ends
                                          : ends | pattern->top.grain | (uint64_t)pattern->origin;
}

int64_t ofs_pattern_pieces(const struct ofs_pattern *pattern)
{
    const struct ofs_node *top = &pattern->top;
    double share = (double)pattern->bytes * top->bytes.inverse;

    return ofs_max(pattern->bytes > 0, (int64_t)(share * (double)top->pieces + 0.5));
}
