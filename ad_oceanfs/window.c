#include "window.h"

#include <string.h>

/* The next covered stretch from a file offset on; empty if there is none. */
static inline struct ofs_range covered_from(const struct ofs_window *window, int64_t offset)
{
    int64_t origin = window->origin;
    struct ofs_range found = ofs_coverage_next(
        window->coverage, (struct ofs_range){offset - origin, window->range.end - origin});

    return (struct ofs_range){found.first + origin, found.end + origin};
}

static char *image_at(const struct ofs_window *window, int64_t offset)
{
    return window->image + (offset - window->origin);
}

static ofs_error write_pieces(const struct ofs_window *window, struct ofs_store *store,
                              struct ofs_range span)
{
    ofs_error error = OFS_OK;

    for (struct ofs_range piece = {0, span.first}; !error && piece.end < span.end;) {
        piece = covered_from(window, piece.end);
        error = ofs_io_write(store, piece, image_at(window, piece.first));
    }
    return error;
}

static ofs_error write_merged(const struct ofs_window *window, struct ofs_store *store,
                              struct ofs_range span, char *old)
{
    ofs_error error = ofs_io_read_old(store, span, old);

    if (error)
        return error;
    for (struct ofs_range piece = {0, span.first}; piece.end < span.end;) {
        piece = covered_from(window, piece.end);
        memcpy(old + (piece.first - span.first), image_at(window, piece.first),
               (size_t)(piece.end - piece.first));
    }
    return ofs_io_write(store, span, old);
}

ofs_error ofs_window_write(const struct ofs_window *window, struct ofs_store *store,
                           struct ofs_scratch *scratch, const struct ofs_policy *policy,
                           bool exclusive)
{
    struct ofs_range span = covered_from(window, window->range.first);
    int64_t pieces = 0;

    for (struct ofs_range piece = span; piece.first < piece.end; pieces++) {
        span.end = piece.end;
        piece = covered_from(window, piece.end);
    }
    if (pieces == 0)
        return OFS_OK;

    int64_t bytes = span.end - span.first;
    bool full = pieces == 1 && bytes == window->range.end - window->range.first;
    bool lock = policy->lock_all || (policy->lock && !(full && exclusive));
    ofs_error error = lock ? ofs_store_lock(store, span, true) : ofs_store_open(store);
    if (error)
        return error;

    char *old = ofs_may_sieve(store, policy, bytes, pieces)
                    ? ofs_scratch_get(scratch, span.first, bytes)
                    : NULL;
    if (pieces == 1)
        error = ofs_io_write(store, span, image_at(window, span.first));
    else
        error = old ? write_merged(window, store, span, old) : write_pieces(window, store, span);
    error = ofs_first_error(error, ofs_io_end_writes(store));
    return lock ? ofs_first_error(error, ofs_store_unlock(store, span)) : error;
}

void ofs_window_clear(const struct ofs_window *window)
{
    if (window->range.first < window->range.end)
        ofs_coverage_clear(window->coverage,
                           (struct ofs_range){window->range.first - window->origin,
                                              window->range.end - window->origin});
}

ofs_error ofs_window_read(const struct ofs_window *window, struct ofs_store *store, int64_t *eof)
{
    struct ofs_range range = window->range;
    int64_t got;

    if (range.first >= *eof)
        return OFS_OK;
    ofs_error error = ofs_io_read(store, range, image_at(window, range.first), &got);
    if (range.first + got < range.end)
        *eof = ofs_min(*eof, range.first + got);
    return error;
}
