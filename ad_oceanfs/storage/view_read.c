#include "view_read.h"
#include "fs/oceanfs.h"

/* Lists as many pieces as the client takes at once, and returns their bytes. */
static int64_t list_pieces(const struct ofs_pattern *file, struct ofs_range stream,
                           struct ofs_view_read *list)
{
    struct ofs_run runs[OFS_BATCH];

    for (int n; (n = ofs_pattern_walk(file, &stream, runs, OFS_BATCH)) > 0;)
        for (const struct ofs_run *run = runs; run < runs + n; run++)
            for (int64_t i = 0; i < run->count; i++)
                if (ofs_view_read_add(list, run->offset + i * run->stride, run->bytes) < run->bytes)
                    return list->bytes;
    return list->bytes;
}

void ofs_view_read(struct ofs_io *io, const struct ofs_transfer *transfer, struct ofs_range *stream)
{
    struct ofs_range bounds = ofs_pattern_bounds(&transfer->file);
    struct ofs_view_read list;
    int64_t wanted = 0, got = 0;

    if (!ofs_pattern_ascends(&transfer->file) ||
        bounds.end - bounds.first == transfer->file.bytes || !ofs_view_read_init(&list))
        return;
    while (got == wanted && !ofs_is_empty(*stream)) {
        wanted = list_pieces(&transfer->file, *stream, &list);
        if ((got = ofs_client_view_read(io->store->fd, &list, io->stats)) < 0)
            break;
        ofs_copy_packed(transfer, (struct ofs_range){stream->first, stream->first + got},
                        list.data);
        stream->first += got;
    }
    ofs_view_read_free(&list);
    io->store->refuses_view_read = got < 0;
}
