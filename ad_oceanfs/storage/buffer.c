#include "buffer.h"
#include "mapping.h"

#include <string.h>

/* The first covered stretch within a range of the file; empty if there is none. */
static inline struct ofs_range covered_in(const struct ofs_buffer *buffer, int64_t first,
                                          int64_t end)
{
    int64_t origin = buffer->origin;
    struct ofs_range found =
        ofs_coverage_next(buffer->coverage, (struct ofs_range){first - origin, end - origin});

    return (struct ofs_range){found.first + origin, found.end + origin};
}

static struct ofs_covered count_covered(const struct ofs_buffer *buffer, struct ofs_range range)
{
    int64_t origin = buffer->origin;
    struct ofs_covered covered = ofs_coverage_count(
        buffer->coverage, (struct ofs_range){range.first - origin, range.end - origin});

    covered.span = (struct ofs_range){covered.span.first + origin, covered.span.end + origin};
    return covered;
}

static char *image_at(const struct ofs_buffer *buffer, int64_t offset)
{
    return buffer->image + (offset - buffer->origin);
}

static ofs_error write_pieces(const struct ofs_buffer *buffer, struct ofs_range span,
                              struct ofs_io *io)
{
    ofs_error error = OFS_OK;

    for (struct ofs_range piece = {0, span.first};
         !error && !ofs_is_empty(piece = covered_in(buffer, piece.end, span.end));)
        error = ofs_io_write(io, piece, image_at(buffer, piece.first));
    return error;
}

static ofs_error write_mapped(const struct ofs_buffer *buffer, struct ofs_range span,
                              struct ofs_io *io)
{
    struct ofs_mapping mapping;
    char *packed = ofs_mapping_begin(&mapping, io, span, *image_at(buffer, span.end - 1));

    for (struct ofs_range piece = {0, span.first}; packed && piece.end < span.end;) {
        piece = covered_in(buffer, piece.end, span.end);
        memcpy(packed, image_at(buffer, piece.first), (size_t)(piece.end - piece.first));
        packed += piece.end - piece.first;
        ofs_mapping_add(&mapping, piece.first, piece.end - piece.first);
    }
    return ofs_mapping_end(&mapping);
}

static ofs_error write_sieved(const struct ofs_buffer *buffer, struct ofs_range span,
                              struct ofs_io *io)
{
    char *old = ofs_scratch_get(&io->scratch, span.end - span.first);

    if (!old)
        return write_pieces(buffer, span, io);

    ofs_error error = ofs_io_read_old(io, span, old);
    if (error)
        return error;
    for (struct ofs_range piece = {0, span.first}; piece.end < span.end;) {
        piece = covered_in(buffer, piece.end, span.end);
        memcpy(old + (piece.first - span.first), image_at(buffer, piece.first),
               (size_t)(piece.end - piece.first));
    }
    return ofs_io_write(io, span, old);
}

static ofs_error write_covered(const struct ofs_task *task, struct ofs_range *slice,
                               struct ofs_io *io)
{
    const struct ofs_buffer_task *own = (const struct ofs_buffer_task *)task;
    enum ofs_method method = ofs_method(io->store, own->policy, task->range, own->covered.pieces);

    if (own->covered.pieces == 1)
        return ofs_io_write(io, *slice, image_at(&own->buffer, slice->first));
    if (method == OFS_MAPPED)
        return write_mapped(&own->buffer, *slice, io);
    if (method == OFS_SIEVED)
        return write_sieved(&own->buffer, *slice, io);
    if (ofs_needs_old_pages(method, (uint64_t)1 << own->buffer.coverage.shift)) {
        struct ofs_range span = count_covered(&own->buffer, *slice).span;
        ofs_error error =
            ofs_prepare_pieces(io, own->policy, span, *image_at(&own->buffer, span.end - 1));
        if (error)
            return error;
    }
    return write_pieces(&own->buffer, *slice, io);
}

static ofs_error read_range(const struct ofs_task *task, struct ofs_range *slice, struct ofs_io *io)
{
    const struct ofs_buffer_task *own = (const struct ofs_buffer_task *)task;
    int64_t got;
    ofs_error error = ofs_io_read(io, *slice, image_at(&own->buffer, slice->first), &got);

    slice->end = slice->first + got;
    return error;
}

/* A slice does not end inside a piece. */
static struct ofs_range cut(const struct ofs_task *task, struct ofs_range *rest)
{
    const struct ofs_buffer_task *own = (const struct ofs_buffer_task *)task;
    const struct ofs_buffer *buffer = &own->buffer;
    struct ofs_range slice = covered_in(buffer, rest->first, rest->end);
    int64_t index = ofs_quotient(slice.first - buffer->origin, own->slice_bytes);
    int64_t end = ofs_min(buffer->origin + (index + 1) * own->slice_bytes.value, rest->end);
    struct ofs_range next = covered_in(buffer, end, rest->end);

    rest->first = slice.end = next.first == end ? next.end : end;
    return slice;
}

static struct ofs_range cut_evenly(const struct ofs_task *task, struct ofs_range *rest)
{
    struct ofs_divisor bytes = ((const struct ofs_buffer_task *)task)->slice_bytes;
    struct ofs_range slice = {
        rest->first, ofs_min((ofs_quotient(rest->first, bytes) + 1) * bytes.value, rest->end)};

    rest->first = slice.end;
    return slice;
}

static void share_out(struct ofs_buffer_task *own)
{
    int64_t bytes = own->task.range.end - own->task.range.first;
    bool is_direct = own->policy->direct_bytes && bytes >= own->policy->direct_bytes;

    if (own->ways > 1 && bytes >= 2 * own->least_slice_bytes && !is_direct) {
        own->task.cut = cut_evenly;
        own->slice_bytes = ofs_divisor(ofs_round_up(bytes / own->ways + 1, own->least_slice_bytes));
    }
}

static void plan_write(struct ofs_buffer_task *own, const struct ofs_store *store)
{
    own->covered = count_covered(&own->buffer, own->buffer.range);

    struct ofs_range span = own->covered.span;
    own->task = (struct ofs_task){.run = write_covered, .direction = OFS_WRITE, .range = span};
    if (own->covered.pieces > 1 &&
        ofs_waits_for_pieces(store, own->policy, span, own->covered.pieces)) {
        own->task.cut = cut;
        own->slice_bytes = ofs_divisor(ofs_piecewise_slice_bytes(span));
    }
}

void ofs_buffer_submit(struct ofs_queue *queue, struct ofs_batch *batch,
                       struct ofs_buffer_task *task, bool overlap)
{
    if (task->task.direction == OFS_WRITE)
        plan_write(task, queue->own.store);
    else
        task->task = (struct ofs_task){.run = read_range, .range = task->buffer.range};
    if (task->task.direction == OFS_READ || task->covered.pieces == 1)
        share_out(task);
    ofs_submit(queue, batch, &task->task, overlap || task->task.cut);
}

void ofs_buffer_clear(const struct ofs_buffer *buffer)
{
    if (buffer->range.first < buffer->range.end)
        ofs_coverage_clear(buffer->coverage,
                           (struct ofs_range){buffer->range.first - buffer->origin,
                                              buffer->range.end - buffer->origin});
}
