#include "independent.h"
#include "io.h"
#include "sieve.h"
#include "view_read.h"

struct call {
    struct ofs_queue *queue;
    struct ofs_policy *policy;
    const struct ofs_transfer *transfer;
    struct ofs_batch batch;
    int64_t end; /* of the stream; lowered at end of file */
    ofs_error error;
};

struct part {
    struct ofs_task task;
    const struct call *call;
    struct ofs_range stream;
    int64_t reached; /* short of stream.end at end of file */
};

static ofs_error run_part(struct ofs_task *task, struct ofs_store *store,
                          struct ofs_scratch *scratch)
{
    struct part *part = (struct part *)task;
    struct ofs_policy *policy = part->call->policy;
    struct ofs_range stream = part->stream;

    if (policy->view_read && !ofs_view_read(store, part->call->transfer, &stream))
        policy->view_read = false;
    ofs_error error = ofs_sieve(store, scratch, policy, part->call->transfer, &stream);
    part->reached = stream.end;
    return error;
}

static void submit(struct call *call, struct part *part, struct ofs_range stream, bool overlap)
{
    *part = (struct part){{run_part, call->transfer->direction, .bytes = stream.end - stream.first},
                          call,
                          stream,
                          stream.end};
    ofs_submit(call->queue, &call->batch, &part->task, overlap);
}

static struct part *reap(struct call *call)
{
    struct part *part = (struct part *)ofs_reap(call->queue, &call->batch, true);

    call->error = ofs_first_error(call->error, part->task.error);
    if (part->reached < part->stream.end)
        call->end = ofs_min(call->end, part->reached);
    return part;
}

/* The parts of one call that may be under way at once. */
struct parts {
    struct part *all;
    int count, used;
    struct ofs_divisor bytes; /* of the file, for each */
};

static void submit_parts(struct call *call, struct parts *parts, struct ofs_range stream)
{
    const struct ofs_pattern *file = &call->transfer->file;

    while (stream.first < ofs_min(stream.end, call->end) && !call->error) {
        int64_t index = ofs_quotient(ofs_pattern_offset(file, stream.first), parts->bytes);
        int64_t end =
            ofs_pattern_position(file, ofs_min((index + 1) * parts->bytes.value, OFS_LIMIT));
        struct part *part = parts->used < parts->count ? &parts->all[parts->used++] : reap(call);

        submit(call, part, (struct ofs_range){stream.first, end}, true);
        stream.first = end;
    }
}

/* Where to start, so that ranks spread over the servers. */
static int64_t first_position(const struct ofs_pattern *file, struct ofs_range bounds,
                              struct ofs_divisor part_bytes)
{
    int64_t first = ofs_quotient(bounds.first, part_bytes);
    struct ofs_divisor count = ofs_divisor(ofs_quotient(bounds.end - 1, part_bytes) - first + 1);
    int64_t shift = ofs_remainder(ofs_quotient(first, count) * ofs_spread_step(count.value), count);

    return ofs_pattern_position(file, (first + shift) * part_bytes.value);
}

/* Returns false, having done nothing, if the transfer is best moved whole. */
static bool move_in_parts(struct call *call)
{
    const struct ofs_pattern *file = &call->transfer->file;
    const struct ofs_policy *policy = call->policy;
    bool small = file->top.span.end - file->top.span.first <= policy->least_request_bytes;
    int depth =
        small || !ofs_pattern_ascends(file) || policy->view_read ? 1 : ofs_queue_depth(call->queue);

    if (depth == 1)
        return false;
    struct ofs_range bounds = ofs_pattern_bounds(file);
    int64_t span = bounds.end - bounds.first;
    if (span <= policy->least_request_bytes)
        return false;

    struct parts parts = {.count = (int)ofs_max(depth, OFS_MOST_DEPTH) + 1};
    parts.bytes = ofs_divisor(span >= depth * policy->request_bytes ? policy->request_bytes
                                                                    : policy->least_request_bytes);
    if (!(parts.all = malloc((size_t)parts.count * sizeof *parts.all)))
        return false;
    int64_t first = policy->among_others ? first_position(file, bounds, parts.bytes) : 0;
    submit_parts(call, &parts, (struct ofs_range){first, file->bytes});
    submit_parts(call, &parts, (struct ofs_range){0, first});
    while (call->batch.outstanding > 0)
        reap(call);
    free(parts.all);
    return true;
}

static void move(struct call *call)
{
    struct part whole;

    if (move_in_parts(call))
        return;
    submit(call, &whole, (struct ofs_range){0, call->end}, false);
    reap(call);
}

static void move_atomically(struct call *call)
{
    struct ofs_store *store = call->queue->store;
    struct ofs_range span = ofs_pattern_bounds(&call->transfer->file);

    if ((call->error = ofs_store_lock(store, span, call->transfer->direction == OFS_WRITE)))
        return;
    move(call);
    call->error = ofs_first_error(call->error, ofs_store_unlock(store, span));
}

static void trace(const struct call *call)
{
    struct ofs_stats *stats = call->queue->store->stats;
    const struct ofs_pattern *file = &call->transfer->file;
    struct ofs_range span = ofs_pattern_bounds(file);
    bool writing = call->transfer->direction == OFS_WRITE;

    /* The collective call has traced those that are among others. */
    if (!call->policy->among_others)
        ofs_trace(stats, false, writing, span, file->bytes);
    ofs_trace_own(stats, writing, span, ofs_pattern_pieces(file), file->bytes);
    stats->trails[writing].traits[OFS_ATOMIC] += call->policy->atomic;
}

ofs_error ofs_independent(struct ofs_queue *queue, struct ofs_policy *policy,
                          const struct ofs_transfer *transfer, int64_t *done)
{
    struct call call = {queue, policy, transfer, .end = transfer->file.bytes};

    *done = 0;
    if (call.end == 0)
        return OFS_OK;
    if (queue->store->stats->timing)
        trace(&call);

    enum ofs_phase outer = ofs_enter(queue->store->stats, OFS_T_COPY);
    /* A descriptor's locks do not keep its own threads apart, so a pending call's go first. */
    ofs_queue_drain(queue);
    if (policy->atomic)
        move_atomically(&call);
    else
        move(&call);
    ofs_enter(queue->store->stats, outer);
    *done = call.error ? 0 : call.end;
    return call.error;
}

struct piece {
    struct ofs_task task;
    struct ofs_range range;
    char *data;
    int64_t *done;
};

static ofs_error run_piece(struct ofs_task *task, struct ofs_store *store,
                           struct ofs_scratch *unused)
{
    struct piece *piece = (struct piece *)task;

    (void)unused;
    if (task->direction == OFS_READ)
        return ofs_io_read(store, piece->range, piece->data, piece->done);

    ofs_error error = ofs_io_write(store, piece->range, piece->data);
    return ofs_first_error(error, ofs_io_end_writes(store));
}

ofs_error ofs_move_piece(struct ofs_queue *queue, enum ofs_direction direction,
                         struct ofs_range range, char *data, int64_t *done)
{
    struct piece piece = {.task = {.run = run_piece, .direction = direction}, .range = range};
    struct ofs_batch batch = {0};

    piece.data = data;
    piece.done = done;
    *done = range.end - range.first;
    if (queue->store->stats->timing)
        ofs_trace(queue->store->stats, false, direction == OFS_WRITE, range, *done);
    ofs_submit(queue, &batch, &piece.task, false);
    return ofs_reap(queue, &batch, true)->error;
}
