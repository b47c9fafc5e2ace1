#include "sieve.h"
#include "io.h"

struct job {
    struct ofs_store *store;
    struct ofs_scratch *scratch;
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
                          ? ofs_io_write(job->store, range, data)
                          : ofs_io_read(job->store, range, data, &got);

    if (!error)
        job->done += got;
    if (got < bytes)
        job->end = job->done;
    return error;
}

/* The same through scratch memory, so the bytes may be scattered in the buffer. */
static ofs_error move_staged(struct job *job, int64_t offset, int64_t bytes)
{
    const struct ofs_transfer *transfer = job->transfer;
    char *packed = ofs_scratch_get(job->scratch, bytes);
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

static ofs_error move_pieces(struct job *job, int64_t end)
{
    const struct ofs_transfer *transfer = job->transfer;
    int64_t buffer_bytes = job->policy->buffer_bytes;
    ofs_error error = OFS_OK;

    while (!error && job->done < ofs_min(end, job->end)) {
        struct ofs_run file = next_piece(&transfer->file, (struct ofs_range){job->done, end});
        struct ofs_run memory =
            next_piece(&transfer->memory, (struct ofs_range){job->done, job->done + file.bytes});
        char *data = ofs_address(transfer->buffer, memory.offset);

        if (transfer->converter || memory.bytes < ofs_min(file.bytes, buffer_bytes))
            error = move_staged(job, file.offset, ofs_min(file.bytes, buffer_bytes));
        else
            error = move_flat(job, file.offset, memory.bytes, data);
    }
    return error;
}

static ofs_error sieve_write(struct job *job, const struct stretch *stretch, char *image)
{
    ofs_error error = ofs_io_read_old(job->store, stretch->span, image);

    if (error)
        return error;
    ofs_copy_image(job->transfer, (struct ofs_range){job->done, stretch->end}, image,
                   stretch->span.first);
    error = ofs_io_write(job->store, stretch->span, image);
    if (!error)
        job->done = stretch->end;
    return error;
}

static ofs_error sieve_read(struct job *job, const struct stretch *stretch, char *image)
{
    const struct ofs_pattern *file = &job->transfer->file;
    struct ofs_range stream = {job->done, stretch->end};
    int64_t got;
    ofs_error error = ofs_io_read(job->store, stretch->span, image, &got);

    if (error)
        return error;
    if (stretch->span.first + got < stretch->span.end) {
        if (!ofs_pattern_ascends(file))
            return move_pieces(job, stretch->end);
        job->end = stream.end = ofs_pattern_position(file, stretch->span.first + got);
    }
    ofs_copy_image(job->transfer, stream, image, stretch->span.first);
    job->done = stream.end;
    return OFS_OK;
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
    bool writing = job->transfer->direction == OFS_WRITE;
    int64_t bytes = stretch->span.end - stretch->span.first;
    char *image = NULL;

    if (ofs_may_sieve(job->store, job->policy, bytes, stretch->pieces))
        image = ofs_scratch_get(job->scratch, bytes);
    if (!image)
        return move_pieces(job, stretch->end);
    return writing ? sieve_write(job, stretch, image) : sieve_read(job, stretch, image);
}

static ofs_error move_all(struct job *job, bool lock)
{
    ofs_error error = OFS_OK;

    while (!error && job->done < job->end) {
        struct stretch stretch = next_stretch(job);
        if (lock && (error = ofs_store_lock(job->store, stretch.span, true)))
            break;
        error = move_stretch(job, &stretch);
        if (lock) {
            error = ofs_first_error(error, ofs_io_end_writes(job->store));
            error = ofs_first_error(error, ofs_store_unlock(job->store, stretch.span));
        }
    }
    return ofs_first_error(error, ofs_io_end_writes(job->store));
}

ofs_error ofs_sieve(struct ofs_store *store, struct ofs_scratch *scratch,
                    const struct ofs_policy *policy, const struct ofs_transfer *transfer,
                    struct ofs_range *stream)
{
    struct job job = {store, scratch, policy, transfer, stream->first, stream->end, OFS_KIB};
    bool lock = policy->lock || (transfer->direction == OFS_WRITE && store->standing == OFS_LATE);
    ofs_error error = move_all(&job, lock && !policy->atomic);

    stream->end = job.end;
    return error;
}
