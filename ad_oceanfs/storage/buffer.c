#include "buffer.h"
#include "io.h"

#include <string.h>

/* The next covered stretch from a file offset on; empty if there is none. */
static inline struct ofs_range covered_from(const struct ofs_buffer *buffer, int64_t offset)
{
    int64_t origin = buffer->origin;
    struct ofs_range found = ofs_coverage_next(
        buffer->coverage, (struct ofs_range){offset - origin, buffer->range.end - origin});

    return (struct ofs_range){found.first + origin, found.end + origin};
}

static char *image_at(const struct ofs_buffer *buffer, int64_t offset)
{
    return buffer->image + (offset - buffer->origin);
}

static ofs_error write_pieces(const struct ofs_buffer *buffer, struct ofs_store *store,
                              struct ofs_range span)
{
    ofs_error error = OFS_OK;

    for (struct ofs_range piece = {0, span.first}; !error && piece.end < span.end;) {
        piece = covered_from(buffer, piece.end);
        error = ofs_io_write(store, piece, image_at(buffer, piece.first));
    }
    return error;
}

static ofs_error write_merged(const struct ofs_buffer *buffer, struct ofs_store *store,
                              struct ofs_range span, char *old)
{
    ofs_error error = ofs_io_read_old(store, span, old);

    if (error)
        return error;
    for (struct ofs_range piece = {0, span.first}; piece.end < span.end;) {
        piece = covered_from(buffer, piece.end);
        memcpy(old + (piece.first - span.first), image_at(buffer, piece.first),
               (size_t)(piece.end - piece.first));
    }
    return ofs_io_write(store, span, old);
}

static void zero_gaps(const struct ofs_buffer *buffer, struct ofs_range span)
{
    for (int64_t end = span.first; end < span.end;) {
        struct ofs_range piece = covered_from(buffer, end);
        memset(image_at(buffer, end), 0, (size_t)(piece.first - end));
        end = piece.end;
    }
}

static ofs_error write_covered(struct ofs_task *task, struct ofs_store *store,
                               struct ofs_scratch *scratch)
{
    struct ofs_buffer_task *own = (struct ofs_buffer_task *)task;
    const struct ofs_buffer *buffer = &own->buffer;
    const struct ofs_policy *policy = own->policy;
    struct ofs_range span = covered_from(buffer, buffer->range.first);
    int64_t pieces = 0;

    own->covered_bytes = 0;
    for (struct ofs_range piece = span; piece.first < piece.end; pieces++) {
        own->covered_bytes += piece.end - piece.first;
        span.end = piece.end;
        piece = covered_from(buffer, piece.end);
    }
    if (pieces == 0)
        return OFS_OK;

    int64_t bytes = span.end - span.first;
    bool full = pieces == 1 && bytes == buffer->range.end - buffer->range.first;
    bool lock = store->standing == OFS_LATE || (policy->lock && !(full && policy->in_step));
    ofs_error error = lock ? ofs_store_lock(store, span, true) : OFS_OK;
    if (error)
        return error;

    bool sieves = ofs_may_sieve(store, policy, bytes, pieces);
    /* In a new part of the file there is nothing to read. */
    bool is_new = sieves && !ofs_is_empty(policy->unwritten) &&
                  span.first >= policy->unwritten.first && ofs_io_is_hole(store, span);
    char *old = sieves && !is_new ? ofs_scratch_get(scratch, bytes) : NULL;
    if (is_new)
        zero_gaps(buffer, span);
    if (pieces == 1 || is_new)
        error = ofs_io_write(store, span, image_at(buffer, span.first));
    else
        error = old ? write_merged(buffer, store, span, old) : write_pieces(buffer, store, span);
    error = ofs_first_error(error, ofs_io_end_writes(store));
    return lock ? ofs_first_error(error, ofs_store_unlock(store, span)) : error;
}

void ofs_buffer_clear(const struct ofs_buffer *buffer)
{
    if (buffer->range.first < buffer->range.end)
        ofs_coverage_clear(buffer->coverage,
                           (struct ofs_range){buffer->range.first - buffer->origin,
                                              buffer->range.end - buffer->origin});
}

static ofs_error read_range(struct ofs_task *task, struct ofs_store *store,
                            struct ofs_scratch *unused)
{
    struct ofs_buffer_task *own = (struct ofs_buffer_task *)task;
    struct ofs_range range = own->buffer.range;
    int64_t got;
    ofs_error error = ofs_io_read(store, range, image_at(&own->buffer, range.first), &got);

    (void)unused;
    own->eof = range.first + got < range.end ? range.first + got : OFS_LIMIT;
    return error;
}

void ofs_buffer_task_init(struct ofs_buffer_task *task, enum ofs_direction direction,
                          struct ofs_buffer buffer, const struct ofs_policy *policy)
{
    *task = (struct ofs_buffer_task){{direction == OFS_WRITE ? write_covered : read_range,
                                      direction, .bytes = buffer.range.end - buffer.range.first},
                                     buffer,
                                     policy,
                                     .eof = OFS_LIMIT};
}
