#include "edges.h"

#include <stdlib.h>

#define MOST_EDGE_BYTES (64 * OFS_MIB)

/* The stretches between edges are written one after another, so each must keep the storage busy. */
enum {
    LEAST_STRETCH_BLOCKS = 4
};

struct cutter {
    const struct ofs_pattern *file;
    int64_t block, position;
};

/* Gives the next stretch of whole blocks, which may be empty, and then the edge that follows it.
 * Returns false at the end. */
static bool next_cut(struct cutter *cutter, struct ofs_range *stretch, struct ofs_piece *edge)
{
    int64_t block = cutter->block;

    *stretch = (struct ofs_range){cutter->position, cutter->position};
    *edge = (struct ofs_piece){0};
    while (cutter->position < cutter->file->bytes && edge->bytes == 0) {
        struct ofs_run run;
        ofs_pattern_walk(cutter->file, &(struct ofs_range){cutter->position, cutter->file->bytes},
                         &run, 1);
        if (run.offset % block == 0 && run.bytes >= block)
            stretch->end += run.bytes - run.bytes % block;
        else
            *edge = (struct ofs_piece){run.offset, ofs_min(run.bytes, block - run.offset % block)};
        cutter->position = stretch->end + edge->bytes;
    }
    return cutter->position > stretch->first;
}

static bool is_worth_cutting(struct cutter cutter, int64_t *count, int64_t *bytes)
{
    struct ofs_range stretch;
    struct ofs_piece edge;
    int64_t stretches = 0, whole = cutter.file->bytes;

    for (*count = *bytes = 0; next_cut(&cutter, &stretch, &edge); ++*count) {
        stretches += !ofs_is_empty(stretch);
        *bytes += edge.bytes;
    }
    return *bytes <= ofs_min(whole / 2, MOST_EDGE_BYTES) &&
           (stretches == 1 || stretches <= whole / cutter.block / LEAST_STRETCH_BLOCKS);
}

static ofs_error pack_edges(struct cutter cutter, const struct ofs_transfer *transfer,
                            struct ofs_edges *edges, int64_t count, struct ofs_pattern *pattern)
{
    struct ofs_list list = ofs_list_begin(edges->layout, count);
    struct ofs_range stretch;
    int64_t bytes = 0;

    for (struct ofs_piece edge; next_cut(&cutter, &stretch, &edge); bytes += edge.bytes) {
        ofs_list_add_pieces(&list, &edge, 1);
        ofs_copy_packed(transfer, (struct ofs_range){stretch.end, stretch.end + edge.bytes},
                        edges->packed + bytes);
    }
    edges->layout->root = ofs_list_end(&list);
    return edges->layout->error
               ? edges->layout->error
               : ofs_pattern_tile(pattern, edges->layout, 0, (struct ofs_range){0, bytes});
}

static ofs_error write_stretch(struct ofs_file *file, struct ofs_data data,
                               struct ofs_range stretch)
{
    data.transfer.file.skipped += stretch.first;
    data.transfer.memory.skipped += stretch.first;
    data.transfer.file.bytes = data.transfer.memory.bytes = stretch.end - stretch.first;
    return ofs_data_move(file, &data, OFS_BY_ITSELF);
}

ofs_error ofs_write_all_but_edges(struct ofs_file *file, struct ofs_data *data,
                                  struct ofs_edges *edges)
{
    struct cutter cutter = {&data->transfer.file, file->hints.values[OFS_STRIPING_UNIT], 0};
    struct ofs_pattern pattern;
    struct ofs_range stretch;
    int64_t count, bytes;
    ofs_error error = OFS_OK;

    if (!is_worth_cutting(cutter, &count, &bytes))
        return OFS_OK;
    *edges = (struct ofs_edges){ofs_layout_new(), malloc((size_t)bytes + 1)};
    if (!edges->layout || !edges->packed ||
        pack_edges(cutter, &data->transfer, edges, count, &pattern))
        return OFS_OK;
    for (struct ofs_piece edge; !error && next_cut(&cutter, &stretch, &edge);)
        error = write_stretch(file, *data, stretch);
    ofs_data_of_packed(data, OFS_WRITE, &pattern, edges->packed);
    data->collective = true;
    return error;
}

void ofs_edges_free(struct ofs_edges *edges)
{
    ofs_layout_release(edges->layout);
    free(edges->packed);
    *edges = (struct ofs_edges){0};
}
