#include "pattern.h"

void ofs_pattern_flat(struct ofs_pattern *pattern, int64_t offset, int64_t bytes)
{
    pattern->top = ofs_piece_node(bytes);
    pattern->origin = offset;
    pattern->skipped = 0;
    pattern->bytes = bytes;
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

int64_t ofs_pattern_pieces(const struct ofs_pattern *pattern)
{
    const struct ofs_node *top = &pattern->top;
    double share = (double)pattern->bytes * top->bytes.inverse;

    return ofs_max(pattern->bytes > 0, (int64_t)(share * (double)top->pieces + 0.5));
}
