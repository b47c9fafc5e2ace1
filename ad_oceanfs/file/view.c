#include "view.h"
#include "../datatype/contents.h"

void ofs_view_init(struct ofs_view *view)
{
    *view = (struct ofs_view){
        .etype_bytes = 1, .datarep = &ofs_native, .etype = MPI_BYTE, .filetype = MPI_BYTE};
}

void ofs_view_free(struct ofs_view *view)
{
    ofs_layout_release(view->layout);
    ofs_type_drop(&view->etype);
    ofs_type_drop(&view->filetype);
}

bool ofs_view_is_empty(const struct ofs_view *view)
{
    return view->etype_bytes == 0 || (view->layout && !view->layout->root.node);
}

ofs_error ofs_view_select(const struct ofs_view *view, int64_t position, int64_t bytes,
                          struct ofs_pattern *pattern)
{
    struct ofs_range stream;

    if (!ofs_scale(position, view->etype_bytes, 0, &stream.first) ||
        !ofs_scale(1, stream.first, bytes, &stream.end))
        return ofs_fail(OFS_E_TOO_FAR);
    if (ofs_view_is_empty(view)) {
        ofs_pattern_flat(pattern, 0, 0);
        return OFS_OK;
    }
    if (!view->layout) {
        ofs_pattern_flat(pattern, view->origin + stream.first, stream.end - stream.first);
        return view->origin + stream.end < OFS_LIMIT ? OFS_OK : ofs_fail(OFS_E_TOO_FAR);
    }
    ofs_error error = ofs_pattern_tile(pattern, view->layout, view->displacement, stream);
    /* Only a negative extent leads there. */
    if (!error && pattern->origin + pattern->top.span.first < 0)
        return ofs_fail(OFS_E_VIEW_NEGATIVE);
    return error;
}

ofs_error ofs_view_offset(const struct ofs_view *view, int64_t position, int64_t *offset)
{
    struct ofs_pattern pattern;
    ofs_error error = ofs_view_select(view, position, 1, &pattern);

    *offset =
        error || ofs_view_is_empty(view) ? view->displacement : ofs_pattern_offset(&pattern, 0);
    return error;
}

int64_t ofs_view_position(const struct ofs_view *view, int64_t offset)
{
    const struct ofs_layout *layout = view->layout;
    int64_t bytes = offset - view->origin;

    if (ofs_view_is_empty(view) || bytes <= 0)
        return 0;
    if (layout) {
        const struct ofs_node *tile = layout->root.node;
        int64_t tiles = layout->extent > 0 && bytes >= tile->span.end
                            ? (bytes - tile->span.end) / layout->extent + 1
                            : 0;
        struct ofs_pattern rest = {*tile, tiles * layout->extent, 0, tile->bytes.value};
        if (!ofs_scale(tiles, tile->bytes.value, ofs_pattern_position(&rest, bytes), &bytes))
            bytes = OFS_LIMIT;
    }
    return (bytes + view->etype_bytes - 1) / view->etype_bytes;
}
