#include "independent.h"
#include "pieces.h"
#include "view_read.h"

#include <stddef.h>

static const struct ofs_independent *call_of(const struct ofs_task *task)
{
    return (const void *)((const char *)task - offsetof(struct ofs_independent, task));
}

static bool uses_view_read(const struct ofs_independent *call, const struct ofs_store *store)
{
    return call->policy->view_read && !store->refuses_view_read;
}

static ofs_error run(const struct ofs_task *task, struct ofs_range *slice, struct ofs_io *io)
{
    const struct ofs_independent *call = call_of(task);
    struct ofs_range stream = *slice;

    if (uses_view_read(call, io->store))
        ofs_view_read(io, call->transfer, &stream);
    ofs_error error = ofs_move_pieces(io, call->policy, call->transfer, &stream);
    slice->end = stream.end;
    return error;
}

/* Whole blocks are told from the start of their first, wherever the last slice ended. */
static struct ofs_range whole_blocks(const struct ofs_independent *call, struct ofs_range rest)
{
    const struct ofs_pattern *file = &call->transfer->file;
    struct ofs_divisor block = call->block;
    int64_t offset = ofs_pattern_offset(file, rest.first);
    int64_t first = ofs_pattern_position(file, offset - ofs_remainder(offset, block));
    struct ofs_range blocks =
        ofs_pattern_whole_blocks(file, (struct ofs_range){first, file->bytes}, block);

    return (struct ofs_range){ofs_clamp(blocks.first, rest.first, rest.end),
                              ofs_min(blocks.end, rest.end)};
}

static struct ofs_range cut(const struct ofs_task *task, struct ofs_range *rest)
{
    const struct ofs_independent *call = call_of(task);
    const struct ofs_pattern *file = &call->transfer->file;
    struct ofs_range slice = call->block_bytes ? whole_blocks(call, *rest) : *rest;

    if (!ofs_is_empty(slice)) {
        int64_t index = ofs_quotient(ofs_pattern_offset(file, slice.first), call->slice_bytes);
        int64_t end = ofs_min((index + 1) * call->slice_bytes.value, OFS_LIMIT);
        slice.end = ofs_min(ofs_pattern_position(file, end), slice.end);
    }
    rest->first = slice.end;
    return slice;
}

/* Where to start, so that ranks spread over the servers. */
static int64_t first_position(const struct ofs_pattern *file, struct ofs_range bounds,
                              struct ofs_divisor slice_bytes)
{
    int64_t first = ofs_quotient(bounds.first, slice_bytes);
    struct ofs_divisor count = ofs_divisor(ofs_quotient(bounds.end - 1, slice_bytes) - first + 1);
    int64_t shift = ofs_remainder(ofs_quotient(first, count) * ofs_spread_step(count.value), count);

    return ofs_pattern_position(file, (first + shift) * slice_bytes.value);
}

/* 0 if the transfer is best moved whole. */
static int64_t choose_slice_bytes(const struct ofs_independent *call, struct ofs_queue *queue)
{
    const struct ofs_pattern *file = &call->transfer->file;
    const struct ofs_policy *policy = call->policy;
    int64_t pieces = ofs_pattern_pieces(file), least = policy->least_request_bytes;

    if ((pieces == 1 && file->bytes <= least) || !ofs_pattern_ascends(file) ||
        uses_view_read(call, queue->own.store))
        return 0;

    struct ofs_range bounds = ofs_pattern_bounds(file);
    int64_t span = bounds.end - bounds.first, depth = ofs_queue_depth(queue, &call->batch);
    if (depth == 1)
        return 0;
    if (pieces > 2 && span < depth * least && file->bytes < pieces * OFS_SMALL_CALL_BYTES &&
        ofs_waits_for_pieces(queue->own.store, policy, bounds, pieces))
        return ofs_piecewise_slice_bytes(bounds);
    return span <= least                           ? 0
           : span >= depth * policy->request_bytes ? policy->request_bytes
                                                   : least;
}

void ofs_independent_start(struct ofs_independent *call, struct ofs_queue *queue, bool overlap)
{
    const struct ofs_pattern *file = &call->transfer->file;
    struct ofs_task *task = &call->task;

    call->batch = (struct ofs_batch){.sharers = call->sharers};
    *task = (struct ofs_task){run, NULL, call->transfer->direction, .range = {0, file->bytes}};

    int64_t slice_bytes = choose_slice_bytes(call, queue);
    if (slice_bytes || call->block_bytes) {
        task->cut = cut;
        call->block = ofs_divisor(ofs_max(call->block_bytes, 1));
        call->slice_bytes = ofs_divisor(slice_bytes ? slice_bytes : OFS_LIMIT);
    }
    if (slice_bytes && call->among_others)
        task->start = first_position(file, ofs_pattern_bounds(file), call->slice_bytes);

    enum ofs_phase outer = ofs_enter(queue->own.stats, OFS_T_COPY);
    ofs_submit(queue, &call->batch, task, overlap || slice_bytes);
    ofs_enter(queue->own.stats, outer);
}

ofs_error ofs_independent_finish(struct ofs_independent *call, struct ofs_queue *queue,
                                 int64_t *done)
{
    const struct ofs_task *task = ofs_reap(queue, &call->batch, true);

    *done = task->error ? 0 : ofs_min(task->reached, task->range.end);
    return task->error;
}
