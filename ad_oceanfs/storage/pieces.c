#include "pieces.h"
#include "mapping.h"

struct job {
    struct ofs_io *io;
    const struct ofs_policy *policy;
    const struct ofs_transfer *transfer;
    int64_t done;
    int64_t end;   /* of the stream; lowered at end of file */
    int64_t guess; /* stream bytes to try for the next stretch of an unordered pattern */
};

/* A part of the stream, from job->done on, that is handled in one go. */
struct stretch {
    int64_t end;
    struct ofs_range span;
    int64_t pieces;
};

static struct ofs_run next_piece(const struct ofs_pattern *pattern, struct ofs_range stream)
{
    struct ofs_run run = {0};

    ofs_pattern_walk(pattern, &stream, &run, 1);
    return run;
}

/* Moves the next `bytes` of the stream between `data` and the file. */
static ofs_error move_flat(struct job *job, int64_t offset, int64_t bytes, char *data)
{
    struct ofs_range range = {offset, offset + bytes};
    int64_t got = bytes;
    ofs_error error = job->transfer->direction == OFS_WRITE
                          ? ofs_io_write(job->io, range, data)
                          : ofs_io_read(job->io, range, data, &got);

    if (!error)
        job->done += got;
    if (got < bytes)
        job->end = job->done;
    return error;
}

/* The same through scratch memory, so the bytes may be scattered in the buffer. */
static ofs_error move_packed(struct job *job, int64_t offset, int64_t bytes)
{
    const struct ofs_transfer *transfer = job->transfer;
    char *packed = ofs_scratch_get(&job->io->scratch, bytes);
    int64_t first = job->done;

    if (!packed)
        return ofs_fail(OFS_E_MEMORY);
    if (transfer->direction == OFS_WRITE)
        ofs_copy_packed(transfer, (struct ofs_range){first, first + bytes}, packed);
    ofs_error error = move_flat(job, offset, bytes, packed);
    if (transfer->direction == OFS_READ)
        ofs_copy_packed(transfer, (struct ofs_range){first, job->done}, packed);
    return error;
}

static ofs_error move_each(struct job *job, int64_t end)
{
    const struct ofs_transfer *transfer = job->transfer;
    int64_t buffer_bytes = job->policy->buffer_bytes;
    ofs_error error = OFS_OK;

    while (!error && job->done < ofs_min(end, job->end)) {
        struct ofs_run file = next_piece(&transfer->file, (struct ofs_range){job->done, end});
        struct ofs_run memory =
            next_piece(&transfer->memory, (struct ofs_range){job->done, job->done + file.bytes});
        char *data = ofs_address(transfer->buffer, memory.offset);

        if (memory.bytes < ofs_min(file.bytes, buffer_bytes))
            error = move_packed(job, file.offset, ofs_min(file.bytes, buffer_bytes));
        else
            error = move_flat(job, file.offset, memory.bytes, data);
    }
    return error;
}

static ofs_error sieve_write(struct job *job, const struct stretch *stretch, char *image)
{
    ofs_error error = ofs_io_read_old(job->io, stretch->span, image);

    if (error)
        return error;
    ofs_copy_image(job->transfer, (struct ofs_range){job->done, stretch->end}, image,
                   stretch->span.first);
    error = ofs_io_write(job->io, stretch->span, image);
    if (!error)
        job->done = stretch->end;
    return error;
}

static ofs_error sieve_read(struct job *job, const struct stretch *stretch, char *image)
{
    const struct ofs_pattern *file = &job->transfer->file;
    struct ofs_range stream = {job->done, stretch->end};
    int64_t got;
    ofs_error error = ofs_io_read(job->io, stretch->span, image, &got);

    if (error)
        return error;
    if (stretch->span.first + got < stretch->span.end) {
        if (!ofs_pattern_ascends(file))
            return move_each(job, stretch->end);
        job->end = stream.end = ofs_pattern_position(file, stretch->span.first + got);
    }
    ofs_copy_image(job->transfer, stream, image, stretch->span.first);
    job->done = stream.end;
    return OFS_OK;
}

static char last_byte_of(const struct job *job, const struct stretch *stretch)
{
    char byte;

    ofs_copy_packed(job->transfer, (struct ofs_range){stretch->end - 1, stretch->end}, &byte);
    return byte;
}

static ofs_error write_mapped(struct job *job, const struct stretch *stretch)
{
    struct ofs_range stream = {job->done, stretch->end};
    struct ofs_mapping mapping;
    struct ofs_run runs[OFS_BATCH];
    char *packed = ofs_mapping_begin(&mapping, job->io, stretch->span, last_byte_of(job, stretch));

    if (packed)
        ofs_copy_packed(job->transfer, stream, packed);
    for (int n;
         packed && (n = ofs_pattern_walk(&job->transfer->file, &stream, runs, OFS_BATCH)) > 0;)
        for (const struct ofs_run *run = runs; run < runs + n; run++)
            for (int64_t i = 0; i < run->count; i++)
                ofs_mapping_add(&mapping, run->offset + i * run->stride, run->bytes);
    job->done = stretch->end;
    return ofs_mapping_end(&mapping);
}

/* One piece if it is large or the last, or else as many as fit the buffer. */
static struct stretch next_stretch(struct job *job)
{
    const struct ofs_pattern *file = &job->transfer->file;
    int64_t room = job->policy->buffer_bytes;
    struct ofs_run piece = next_piece(file, (struct ofs_range){job->done, job->end});
    struct stretch stretch = {
        job->done + piece.bytes, {piece.offset, piece.offset + piece.bytes}, 1};

    if (piece.bytes >= room >> 1 || stretch.end == job->end)
        return stretch;
    if (ofs_pattern_ascends(file)) {
        stretch.end =
            ofs_min(ofs_pattern_position(file, ofs_min(piece.offset + room, OFS_LIMIT)), job->end);
        stretch.span =
            ofs_pattern_span(file, (struct ofs_range){job->done, stretch.end}, &stretch.pieces);
        return stretch;
    }
    for (job->guess = ofs_min(2 * job->guess, room);; job->guess >>= 1) {
        stretch.end = ofs_min(job->done + ofs_max(job->guess, piece.bytes), job->end);
        stretch.span =
            ofs_pattern_span(file, (struct ofs_range){job->done, stretch.end}, &stretch.pieces);
        if (stretch.span.end - stretch.span.first <= room)
            return stretch;
    }
}

static ofs_error move_stretch(struct job *job, const struct stretch *stretch)
{
    const struct ofs_transfer *transfer = job->transfer;
    enum ofs_method method =
        ofs_method(job->io->store, job->policy, stretch->span, stretch->pieces);
    char *image = NULL;
    bool ascends = ofs_pattern_ascends(&transfer->file);

    if (method == OFS_MAPPED && ascends)
        return write_mapped(job, stretch);
    if (ascends && ofs_needs_old_pages(method, ofs_pattern_grain(&transfer->file))) {
        ofs_error error =
            ofs_prepare_pieces(job->io, job->policy, stretch->span, last_byte_of(job, stretch));
        if (error)
            return error;
    }
    if (method == OFS_SIEVED)
        image = ofs_scratch_get(&job->io->scratch, stretch->span.end - stretch->span.first);
    if (!image)
        return move_each(job, stretch->end);
    return (transfer->direction == OFS_WRITE ? sieve_write : sieve_read)(job, stretch, image);
}

ofs_error ofs_move_pieces(struct ofs_io *io, const struct ofs_policy *policy,
                          const struct ofs_transfer *transfer, struct ofs_range *stream)
{
    struct job job = {io, policy, transfer, stream->first, stream->end, OFS_KIB};
    ofs_error error = OFS_OK;

    if (ofs_is_one_piece(transfer))
        error = move_flat(
            &job, ofs_pattern_offset(&transfer->file, job.done), job.end - job.done,
            ofs_address(transfer->buffer, ofs_pattern_offset(&transfer->memory, job.done)));
    while (!error && job.done < job.end) {
        struct stretch stretch = next_stretch(&job);
        error = move_stretch(&job, &stretch);
    }
    stream->end = job.end;
    return error;
}
