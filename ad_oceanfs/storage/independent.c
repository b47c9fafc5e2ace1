#include "independent.h"
#include "client.h"
#include "io.h"

#include <stdlib.h>

struct job {
    struct ofs_store *store;
    struct ofs_scratch *scratch;
    struct ofs_policy *policy;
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

        if (memory.bytes < ofs_min(file.bytes, buffer_bytes))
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
        stretch.end = ofs_pattern_position(file, ofs_min(piece.offset + room, OFS_LIMIT));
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

/* Lists as many pieces as the client takes at once, and returns their bytes. */
static int64_t list_pieces(const struct job *job, struct ofs_view_read *list)
{
    struct ofs_range stream = {job->done, job->end};
    struct ofs_run runs[OFS_BATCH];

    for (int n; (n = ofs_pattern_walk(&job->transfer->file, &stream, runs, OFS_BATCH)) > 0;)
        for (const struct ofs_run *run = runs; run < runs + n; run++)
            for (int64_t i = 0; i < run->count; i++)
                if (ofs_view_read_add(list, run->offset + i * run->stride, run->bytes) < run->bytes)
                    return list->bytes;
    return list->bytes;
}

/* Stops at the first short or refused list. Ordinary reads then find out why. */
static void view_read(struct job *job)
{
    struct ofs_view_read list;
    int64_t wanted = 0, got = 0;

    if (!ofs_view_read_init(&list))
        return;
    if (ofs_io_may_be_stale(job->store))
        ofs_store_drop_cache(job->store, ofs_pattern_bounds(&job->transfer->file));
    while (got == wanted && job->done < job->end) {
        wanted = list_pieces(job, &list);
        got = ofs_client_view_read(job->store->fd, &list, job->store->stats);
        if (got < 0) {
            job->policy->view_read = false;
            break;
        }
        ofs_copy_packed(job->transfer, (struct ofs_range){job->done, job->done + got}, list.data);
        job->done += got;
    }
    ofs_view_read_free(&list);
}

static ofs_error move_transfer(struct job *job)
{
    const struct ofs_pattern *file = &job->transfer->file;

    if (job->transfer->direction == OFS_WRITE)
        return move_all(job, job->policy->lock && !job->policy->atomic);
    if (job->policy->view_read && ofs_pattern_ascends(file) &&
        next_piece(file, (struct ofs_range){0, file->bytes}).bytes < file->bytes)
        view_read(job);
    return move_all(job, false);
}

static ofs_error move_atomically(struct job *job)
{
    const struct ofs_pattern *file = &job->transfer->file;
    struct ofs_range span = ofs_pattern_bounds(file);
    ofs_error error = ofs_store_lock(job->store, span, job->transfer->direction == OFS_WRITE);

    if (error)
        return error;
    error = move_transfer(job);
    return ofs_first_error(error, ofs_store_unlock(job->store, span));
}

ofs_error ofs_independent(struct ofs_store *store, struct ofs_scratch *scratch,
                          struct ofs_policy *policy, const struct ofs_transfer *transfer,
                          int64_t *done)
{
    struct job job = {store, scratch, policy, transfer, 0, transfer->file.bytes, OFS_KIB};

    *done = 0;
    if (job.end == 0)
        return OFS_OK;

    enum ofs_phase outer = ofs_enter(store->stats, OFS_T_COPY);
    ofs_error error = ofs_store_open(store);
    if (!error)
        error = policy->atomic ? move_atomically(&job) : move_transfer(&job);
    ofs_enter(store->stats, outer);
    *done = job.done;
    return error;
}
