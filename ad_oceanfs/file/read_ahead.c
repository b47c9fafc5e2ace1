#include "read_ahead.h"
#include "../util/bulk.h"
#include "coherence.h"
#include "progress.h"

#include <stdlib.h>

#define MOST_SMALL_BYTES OFS_MIB
#define LEAST_AHEAD_BYTES (256 * OFS_KIB)
#define MOST_AHEAD_BYTES (1024 * OFS_MIB)

/* The storage is busy only with ten or more large requests, so each step must be a long one. */
enum {
    FIRST_CALLS_AHEAD = 32,
    REGULAR_CALLS_AHEAD = 256, /* at first, after three of one size and stride */
    GROWTH = 16,
};

/* A part of the file. The pattern's nodes belong to a view, or are `piece`. */
struct selection {
    struct ofs_pattern file;
    struct ofs_layout *view;
    struct ofs_node piece;
};

struct ofs_read_ahead {
    int64_t budget, ahead_bytes;
    char *data;
    int64_t bytes; /* of `held` that are in `data` */
    struct selection held, predicted;
    int64_t file_bytes; /* when it last asked */
    bool outdated;

    /* The last read. */
    struct ofs_range range;
    int64_t stride, next_position;
};

ofs_error ofs_read_ahead_begin(struct ofs_file *file, int64_t budget)
{
    if (!(file->ahead = calloc(1, sizeof *file->ahead)))
        return ofs_fail(OFS_E_MEMORY);
    file->ahead->budget = ofs_min(budget, MOST_AHEAD_BYTES);
    return OFS_OK;
}

void ofs_read_ahead_end(struct ofs_file *file)
{
    if (!file->ahead)
        return;
    ofs_layout_release(file->ahead->held.view);
    free(file->ahead->data);
    free(file->ahead);
}

void ofs_read_ahead_drop(struct ofs_file *file, const struct ofs_transfer *write)
{
    struct ofs_read_ahead *ahead = file->ahead;

    if (!ahead || (write && write->file.bytes == 0))
        return;
    ahead->outdated = true;
    if (write && (ahead->bytes == 0 || !ofs_overlap(ofs_pattern_bounds(&write->file),
                                                    ofs_pattern_bounds(&ahead->held.file))))
        return;
    /* Starting over keeps a program that reads and writes in turn from reading much in vain. */
    ahead->bytes = ahead->ahead_bytes = 0;
    ahead->range = (struct ofs_range){0};
}

bool ofs_read_ahead_is_outdated(struct ofs_file *file)
{
    bool outdated = file->ahead->outdated;

    file->ahead->outdated = false;
    return outdated;
}

static bool is_regular(const struct ofs_read_ahead *ahead, struct ofs_range range)
{
    return range.first - ahead->range.first == ahead->stride &&
           range.end - ahead->range.end == ahead->stride;
}

static bool select_next(const struct ofs_file *file, const struct ofs_data *data,
                        struct ofs_range range, int64_t bytes)
{
    const struct ofs_read_ahead *ahead = file->ahead;
    struct selection *next = &file->ahead->predicted;
    struct ofs_range last = ahead->range;
    int64_t length = range.end - range.first, stride = range.first - last.first;

    next->view = NULL;
    if (ofs_is_empty(last) || stride <= 0)
        return false;
    if (data->view && data->position == ahead->next_position) {
        next->view = data->view;
        return !ofs_view_select(&file->view, data->position, bytes, &next->file) &&
               ofs_pattern_ascends(&next->file);
    }
    if (length > 2 * data->transfer.file.bytes || length > bytes)
        return false;

    /* In a collective call, a gap is most likely what the other ranks read. */
    bool together = data->collective && file->size > 1;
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
    return (reads_across || (!together && gap <= file->call_bytes)) &&
           range.first + bytes < OFS_LIMIT;
}

bool ofs_read_ahead_predict(struct ofs_file *file, const struct ofs_data *data)
{
    struct ofs_read_ahead *ahead = file->ahead;
    const struct ofs_pattern *pattern = &data->transfer.file;

    if (pattern->bytes == 0) {
        ahead->predicted = (struct selection){.file = *pattern};
        return true;
    }
    struct ofs_range range = ofs_pattern_bounds(pattern);
    int64_t calls = is_regular(ahead, range) ? REGULAR_CALLS_AHEAD : FIRST_CALLS_AHEAD;
    int64_t first_bytes =
        ofs_max(LEAST_AHEAD_BYTES, calls * ofs_min(pattern->bytes, MOST_SMALL_BYTES));
    bool predicted =
        pattern->bytes <= ofs_min(MOST_SMALL_BYTES, ahead->budget / 2) &&
        ofs_pattern_ascends(pattern) &&
        select_next(file, data, range,
                    ofs_min(ofs_max(GROWTH * ahead->ahead_bytes, first_bytes), ahead->budget)) &&
        (ahead->data || (ahead->data = ofs_bulk(ahead->budget, 1)));

    ahead->stride = ofs_is_empty(ahead->range) ? 0 : range.first - ahead->range.first;
    ahead->range = range;
    ahead->next_position = data->position + data->etypes;
    if (!predicted)
        ahead->ahead_bytes = 0;
    return predicted;
}

/* Copies from the held bytes at `position` to the read's next `bytes`. */
static void copy_out(const struct ofs_read_ahead *ahead, struct ofs_data *data, int64_t position,
                     int64_t bytes)
{
    if (bytes > 0)
        ofs_copy_packed(&data->transfer, (struct ofs_range){data->done, data->done + bytes},
                        ahead->data + position);
    data->done += bytes;
}

bool ofs_read_ahead_serve(struct ofs_file *file, struct ofs_data *data)
{
    const struct ofs_read_ahead *ahead = file->ahead;
    const struct ofs_pattern *held = &ahead->held.file;
    struct ofs_range stream = {0, data->transfer.file.bytes};
    struct ofs_range found = {0}; /* positions that are yet to be copied */
    struct ofs_run run = {0};

    data->done = 0;
    for (bool whole = ahead->bytes > 0; whole && (run.count > 0 || !ofs_is_empty(stream));) {
        if (run.count == 0)
            ofs_pattern_walk(&data->transfer.file, &stream, &run, 1);

        int64_t first = ofs_pattern_position(held, run.offset);
        if (ofs_pattern_position(held, run.offset + run.bytes) - first != run.bytes)
            break;
        if (first != found.end) {
            copy_out(ahead, data, found.first, found.end - found.first);
            found.first = first;
        }
        found.end = ofs_clamp(ahead->bytes, first, first + run.bytes);
        whole = found.end == first + run.bytes;
        run.offset += run.stride;
        run.count--;
    }
    copy_out(ahead, data, found.first, found.end - found.first);
    return data->done == data->transfer.file.bytes && !ofs_conversion_error(&data->transfer);
}

/* File domains past the end would leave their aggregators idle. The size is only a guide, so the
 * read that was asked for stays whole. */
static void end_with_file(struct ofs_file *file, struct ofs_pattern *pattern)
{
    struct ofs_read_ahead *ahead = file->ahead;

    if (pattern->bytes == 0 || ofs_pattern_bounds(pattern).end <= ahead->file_bytes)
        return;
    ofs_take_io(file);
    ofs_error error = ofs_current_size(file, &ahead->file_bytes);
    ofs_release_io(file);
    if (error)
        ahead->file_bytes = 0;
    else
        pattern->bytes = ofs_pattern_position(
            pattern, ofs_clamp(ahead->file_bytes, ahead->range.end, OFS_LIMIT));
}

void ofs_read_ahead_next(struct ofs_file *file, struct ofs_data *data)
{
    struct ofs_read_ahead *ahead = file->ahead;
    struct selection *held = &ahead->held;

    if (ahead->predicted.view)
        ofs_layout_retain(ahead->predicted.view);
    ofs_layout_release(held->view);
    *held = ahead->predicted;
    if (held->file.top.child == &ahead->predicted.piece)
        held->file.top.child = &held->piece;
    end_with_file(file, &held->file);
    ahead->bytes = 0;
    ofs_data_of_packed(data, OFS_READ, &held->file, ahead->data);
}

void ofs_read_ahead_keep(struct ofs_file *file, const struct ofs_data *data, ofs_error error)
{
    file->ahead->bytes = file->ahead->ahead_bytes = error ? 0 : data->done;
}
