#include "read_ahead.h"

#include <stdlib.h>

#define MOST_TINY_BYTES (4 * OFS_KIB)
#define MOST_SMALL_BYTES OFS_MIB
#define LEAST_AHEAD_BYTES (256 * OFS_KIB)
#define MOST_AHEAD_BYTES (1024 * OFS_MIB)

/* What shared storage could have moved while a request is on its way. */
#define REQUEST_BYTES (256 * OFS_KIB)

/* The storage is busy only with ten or more large requests, so each step must be a long one. */
enum {
    FIRST_CALLS_AHEAD = 32,
    REGULAR_CALLS_AHEAD = 256, /* at first, after three of one size and stride */
    GROWTH = 16,
    LEAST_CALLS_AHEAD = 4,
    LEAST_TINY_READS = 16, /* in a row, which cost as much as a first step from the cache */
    FIRST_CREDIT = 16,     /* requests */
    SIDE_BY_SIDE = 4,      /* requests of a step take as long as one alone */
    STAKE = 16,            /* one part in so many of other reads' cost goes to trying again */
};

void ofs_read_ahead_init(struct ofs_read_ahead *ahead, int64_t budget,
                         const struct ofs_facts *facts)
{
    int64_t request_bytes = facts->local ? facts->call_bytes : REQUEST_BYTES;

    *ahead = (struct ofs_read_ahead){ofs_min(budget, MOST_AHEAD_BYTES), facts->call_bytes,
                                     request_bytes, .credit = FIRST_CREDIT * request_bytes};
}

void ofs_read_ahead_free(struct ofs_read_ahead *ahead)
{
    ofs_layout_release(ahead->held.view);
    free(ahead->data);
}

bool ofs_read_ahead_claim(struct ofs_read_ahead *ahead)
{
    if (atomic_exchange(&ahead->is_claimed, true))
        return false;
    if (atomic_exchange(&ahead->must_forget, false)) {
        /* Starting over keeps a program that reads and writes in turn from reading much in vain. */
        ahead->bytes = ahead->ahead_bytes = 0;
        ahead->range = (struct ofs_range){0};
    }
    return true;
}

void ofs_read_ahead_unclaim(struct ofs_read_ahead *ahead)
{
    ahead->is_claimed = false;
}

void ofs_read_ahead_drop(struct ofs_read_ahead *ahead)
{
    if (ahead->budget)
        ahead->outdated = ahead->must_forget = true;
}

/* `bytes` of a read's view, from a position of the read on. */
static bool select_in_view(const struct ofs_op *op, int64_t position, int64_t bytes,
                           struct ofs_pattern *pattern)
{
    const struct ofs_pattern *file = &op->transfer.file;
    int64_t first = file->skipped + position;

    return op->file_layout && first < OFS_LIMIT - bytes &&
           !ofs_pattern_tile(pattern, op->file_layout, file->origin - op->file_layout->root.origin,
                             (struct ofs_range){first, first + bytes}) &&
           ofs_pattern_ascends(pattern);
}

static bool is_regular(const struct ofs_read_ahead *ahead, struct ofs_range range)
{
    return range.first - ahead->range.first == ahead->stride &&
           range.end - ahead->range.end == ahead->stride;
}

static bool select_next(struct ofs_read_ahead *ahead, const struct ofs_op *op,
                        struct ofs_range range, int64_t bytes)
{
    struct ofs_prediction *next = &ahead->predicted;
    struct ofs_range last = ahead->range;
    int64_t length = range.end - range.first, stride = range.first - last.first;

    next->view = NULL;
    if (ofs_is_empty(last) || stride <= 0)
        return false;
    if (op->file_layout && range.first == ahead->next_offset) {
        next->view = op->file_layout;
        return select_in_view(op, 0, bytes, &next->file);
    }
    if (length > 2 * ofs_op_bytes(op) || length > bytes)
        return false;

    /* In a collective call, a gap is most likely what the other ranks read. */
    bool together = op->among_others;
    int64_t gap = range.first - last.end;
    bool reads_across = gap <= (together ? 0 : ofs_min(4 * length, LEAST_AHEAD_BYTES));
    if (!reads_across && is_regular(ahead, range)) {
        int64_t count = bytes / length, end;
        next->piece = ofs_piece_node(length);
        next->file = (struct ofs_pattern){.origin = range.first, .bytes = count * length};
        return ofs_scale(count, stride, range.first, &end) &&
               ofs_repeat_node(&next->file.top, &next->piece, count, stride);
    }
    ofs_pattern_flat(&next->file, range.first, bytes);
    return (reads_across || (!together && gap <= ahead->call_bytes)) &&
           range.first + bytes < OFS_LIMIT;
}

/* In bytes moved. Pieces are read across their holes, or each by a request. */
static int64_t cost_of(const struct ofs_read_ahead *ahead, const struct ofs_pattern *step)
{
    if (step->bytes == 0)
        return 0;

    struct ofs_range span = ofs_pattern_bounds(step);
    return ofs_min(span.end - span.first,
                   step->bytes + ofs_pattern_pieces(step) * ahead->request_bytes / SIDE_BY_SIDE);
}

/* Cuts the prediction to what the credit allows. Returns false if too little is left. */
static bool afford(struct ofs_read_ahead *ahead, const struct ofs_op *op)
{
    struct ofs_pattern *step = &ahead->predicted.file;
    int64_t cost = cost_of(ahead, step);

    if (cost <= ahead->credit)
        return true;
    step->bytes = (int64_t)((double)step->bytes * (double)ahead->credit / (double)cost);
    return step->bytes >= LEAST_CALLS_AHEAD * ofs_op_bytes(op);
}

void ofs_read_ahead_earn(struct ofs_read_ahead *ahead, const struct ofs_op *op, bool served)
{
    int64_t worth = ofs_op_bytes(op) > 0
                        ? ahead->request_bytes + ofs_min(ofs_op_bytes(op), MOST_SMALL_BYTES)
                        : 0;

    ahead->credit = ofs_sum(ahead->credit, served ? worth : worth / STAKE);
}

bool ofs_read_ahead_predict(struct ofs_read_ahead *ahead, const struct ofs_op *op, bool yields)
{
    const struct ofs_pattern *pattern = &op->transfer.file;
    struct ofs_pattern next;

    if (pattern->bytes == 0) {
        ahead->predicted = (struct ofs_prediction){.file = *pattern};
        return true;
    }
    struct ofs_range range = ofs_pattern_bounds(pattern);
    int64_t calls = is_regular(ahead, range) ? REGULAR_CALLS_AHEAD : FIRST_CALLS_AHEAD;
    int64_t first_bytes =
        ofs_max(LEAST_AHEAD_BYTES, calls * ofs_min(pattern->bytes, MOST_SMALL_BYTES));
    ahead->tiny_reads = pattern->bytes <= MOST_TINY_BYTES ? ahead->tiny_reads + 1 : 0;
    bool predicted =
        (!yields || ahead->tiny_reads >= LEAST_TINY_READS) &&
        pattern->bytes <= ofs_min(MOST_SMALL_BYTES, ahead->budget / 2) &&
        ofs_pattern_ascends(pattern) &&
        select_next(ahead, op, range,
                    ofs_min(ofs_max(GROWTH * ahead->ahead_bytes, first_bytes), ahead->budget)) &&
        (!yields || op->among_others || ofs_pattern_pieces(&ahead->predicted.file) == 1) &&
        afford(ahead, op) && (ahead->data || (ahead->data = malloc((size_t)ahead->budget)));

    ahead->stride = ofs_is_empty(ahead->range) ? 0 : range.first - ahead->range.first;
    ahead->range = range;
    ahead->next_offset =
        select_in_view(op, pattern->bytes, 1, &next) ? ofs_pattern_offset(&next, 0) : -1;
    if (!predicted)
        ahead->ahead_bytes = 0;
    return predicted;
}

/* Copies from the held bytes at `position` to the read's next `bytes`. */
static void copy_out(const struct ofs_read_ahead *ahead, struct ofs_op *op, int64_t position,
                     int64_t bytes)
{
    if (bytes > 0)
        ofs_copy_packed(&op->transfer, (struct ofs_range){op->done, op->done + bytes},
                        ahead->data + position);
    op->done += bytes;
}

bool ofs_read_ahead_serve(const struct ofs_read_ahead *ahead, struct ofs_op *op)
{
    const struct ofs_pattern *held = &ahead->held.file;
    struct ofs_range stream = {0, op->transfer.file.bytes};
    struct ofs_range found = {0}; /* positions that are yet to be copied */
    struct ofs_run run = {0};

    op->done = 0;
    for (bool whole = ahead->bytes > 0; whole && (run.count > 0 || !ofs_is_empty(stream));) {
        if (run.count == 0)
            ofs_pattern_walk(&op->transfer.file, &stream, &run, 1);

        int64_t first = ofs_pattern_position(held, run.offset);
        if (ofs_pattern_position(held, run.offset + run.bytes) - first != run.bytes)
            break;
        if (first != found.end) {
            copy_out(ahead, op, found.first, found.end - found.first);
            found.first = first;
        }
        found.end = ofs_clamp(ahead->bytes, first, first + run.bytes);
        whole = found.end == first + run.bytes;
        run.offset += run.stride;
        run.count--;
    }
    copy_out(ahead, op, found.first, found.end - found.first);
    return op->done == ofs_op_bytes(op);
}

bool ofs_read_ahead_passes(const struct ofs_read_ahead *ahead, int64_t file_bytes)
{
    return ahead->predicted.file.bytes > 0 &&
           ofs_pattern_bounds(&ahead->predicted.file).end > file_bytes;
}

void ofs_read_ahead_next(struct ofs_read_ahead *ahead, int64_t file_bytes, struct ofs_op *next)
{
    struct ofs_prediction *held = &ahead->held;

    if (ahead->predicted.view)
        ofs_layout_retain(ahead->predicted.view);
    ofs_layout_release(held->view);
    *held = ahead->predicted;
    if (held->file.top.child == &ahead->predicted.piece)
        held->file.top.child = &held->piece;
    /* File domains past the end would leave their aggregators idle. The size is only a guide, so
     * the read that was asked for stays whole. */
    if (ofs_read_ahead_passes(ahead, file_bytes))
        held->file.bytes =
            ofs_pattern_position(&held->file, ofs_clamp(file_bytes, ahead->range.end, OFS_LIMIT));
    ahead->credit = ofs_max(ahead->credit - cost_of(ahead, &held->file), 0);
    ahead->bytes = 0;
    next->transfer = ofs_packed_transfer(OFS_READ, &held->file, ahead->data);
}

void ofs_read_ahead_keep(struct ofs_read_ahead *ahead, const struct ofs_op *next)
{
    ahead->bytes = ahead->ahead_bytes = next->error ? 0 : next->done;
}
