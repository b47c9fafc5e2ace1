#include "edges.h"

#include <stdlib.h>

#define MOST_EDGE_BYTES (64 * OFS_MIB)

struct cutter {
    const struct ofs_pattern *file;
    struct ofs_divisor block;
    struct ofs_range edge; /* what is left of the stream before the next whole blocks */
    int64_t next;          /* where those end */
};

/* Gives the next piece of an edge, and its position. Returns false at the end. */
static bool next_piece(struct cutter *cutter, struct ofs_piece *piece, int64_t *position)
{
    struct ofs_run run;

    while (ofs_is_empty(cutter->edge)) {
        struct ofs_range rest = {cutter->next, cutter->file->bytes};
        if (ofs_is_empty(rest))
            return false;
        struct ofs_range blocks = ofs_pattern_whole_blocks(cutter->file, rest, cutter->block);
        cutter->edge = (struct ofs_range){rest.first, blocks.first};
        cutter->next = blocks.end;
    }
    *position = cutter->edge.first;
    ofs_pattern_walk(cutter->file, &(struct ofs_range){*position, cutter->edge.end}, &run, 1);
    *piece = (struct ofs_piece){run.offset, run.bytes};
    cutter->edge.first += run.bytes;
    return true;
}

bool ofs_take_edges(struct ofs_op *edges, const struct ofs_transfer *transfer, int64_t block_bytes)
{
    const struct cutter start = {.file = &transfer->file, .block = ofs_divisor(block_bytes)};
    struct cutter cutter = start;
    struct ofs_piece piece;
    struct ofs_pattern pattern;
    int64_t count = 0, bytes = 0, position;

    for (; next_piece(&cutter, &piece, &position); count++)
        bytes += piece.bytes;
    if (bytes > ofs_min(transfer->file.bytes / 2, MOST_EDGE_BYTES))
        return false;

    struct ofs_layout *layout = edges->file_layout = ofs_layout_new();
    if (!layout || !(edges->copy = malloc((size_t)bytes + 1)))
        return false;

    struct ofs_list list = ofs_list_begin(layout, count);
    for (cutter = start, bytes = 0; next_piece(&cutter, &piece, &position); bytes += piece.bytes) {
        ofs_list_add_pieces(&list, &piece, 1);
        ofs_copy_packed(transfer, (struct ofs_range){position, position + piece.bytes},
                        edges->copy + bytes);
    }
    layout->root = ofs_list_end(&list);
    if (layout->error || ofs_pattern_tile(&pattern, layout, 0, (struct ofs_range){0, bytes}))
        return false;
    edges->transfer = ofs_packed_transfer(OFS_WRITE, &pattern, edges->copy);
    return true;
}
