#include "merge.h"
#include "../util/pages.h"

#include <stdlib.h>
#include <string.h>

/* Goes through the pieces of several writes, in the order in which they were made. */
struct reader {
    const struct ofs_packed *write;
    int64_t writes_left;
    struct ofs_range stream;
    struct ofs_run run;
    const char *data; /* of the piece that it gave last */
    int64_t last_bytes;
};

static struct reader reader_of(const struct ofs_packed *first, int64_t count)
{
    return (struct reader){first, count, {0, first->file.bytes}, .data = first->data};
}

static bool next_piece(struct reader *reader, struct ofs_range *piece)
{
    struct ofs_run *run = &reader->run;

    while (run->count == 0 && ofs_is_empty(reader->stream)) {
        if (reader->writes_left == 1)
            return false;
        *reader = reader_of(reader->write + 1, reader->writes_left - 1);
    }
    if (run->count == 0)
        ofs_pattern_walk(&reader->write->file, &reader->stream, run, 1);
    *piece = (struct ofs_range){run->offset, run->offset + run->bytes};
    reader->data += reader->last_bytes;
    reader->last_bytes = run->bytes;
    run->offset += run->stride;
    run->count--;
    return true;
}

static int by_offset(const void *a, const void *b)
{
    const struct ofs_range *left = a, *right = b;

    return (left->first > right->first) - (left->first < right->first);
}

/* Returns NULL if there is no memory. */
static struct ofs_range *sorted_pieces(struct reader reader, int64_t *count)
{
    struct reader counter = reader;
    struct ofs_range piece;
    bool sorted = true;

    for (*count = 0; next_piece(&counter, &piece);)
        ++*count;

    struct ofs_range *pieces = ofs_bulk(*count, sizeof *pieces);
    for (int64_t i = 0; pieces && next_piece(&reader, &pieces[i]); i++)
        sorted &= i == 0 || pieces[i - 1].first <= pieces[i].first;
    if (!sorted)
        qsort(pieces, (size_t)*count, sizeof *pieces, by_offset);
    return pieces;
}

static ofs_error select_union(struct reader reader, struct ofs_packed *merged)
{
    struct ofs_layout *layout = merged->layout;
    int64_t count, end = 0, bytes = 0;
    struct ofs_range *pieces = sorted_pieces(reader, &count);

    if (!pieces)
        return ofs_fail(OFS_E_MEMORY);

    struct ofs_list list = ofs_list_begin(layout, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t first = ofs_max(pieces[i].first, end);
        end = ofs_max(pieces[i].end, end);
        ofs_list_add_piece(&list, first, end - first);
        bytes += end - first;
    }
    free(pieces);
    layout->root = ofs_list_end(&list);
    return layout->error ? layout->error
                         : ofs_pattern_tile(&merged->file, layout, 0, (struct ofs_range){0, bytes});
}

ofs_error ofs_merge(const struct ofs_packed *writes, int64_t count, struct ofs_packed *merged)
{
    struct reader reader = reader_of(writes, count);

    *merged = (struct ofs_packed){.layout = ofs_layout_new()};

    ofs_error error = merged->layout ? select_union(reader, merged) : ofs_fail(OFS_E_MEMORY);
    if (!error && !(merged->data = ofs_bulk(merged->file.bytes, 1)))
        error = ofs_fail(OFS_E_MEMORY);
    if (error) {
        ofs_pattern_flat(&merged->file, 0, 0);
        return error;
    }
    for (struct ofs_range piece; next_piece(&reader, &piece);)
        memcpy(merged->data + ofs_pattern_position(&merged->file, piece.first), reader.data,
               (size_t)(piece.end - piece.first));
    return OFS_OK;
}
