#include "collective.h"
#include "../twophase/tuning.h"
#include "buffers.h"
#include "coherence.h"
#include "settings.h"

void ofs_collective_init(struct ofs_collective *call, struct ofs_file *file,
                         const struct ofs_data *data, ofs_error error, enum ofs_manner manner)
{
    call->file = file;
    call->data = call->part = *data;
    call->manner = manner;
    call->error = error;
    call->stage = OFS_STARTING;
    call->edges = (struct ofs_edges){0};
    call->is_counted = call->is_moved = call->ranks_overlap = call->aggregated = false;
    call->is_traced = call->in_series = call->sparse_ranks_left = call->edges_left = false;
}

static enum ofs_direction direction_of(const struct ofs_collective *call)
{
    return call->data.transfer.direction;
}

static bool has_data(const struct ofs_collective *call)
{
    return !call->error && call->part.transfer.file.bytes > 0;
}

/* Such a rank may still be an aggregator or a leader. */
static void leave_out_own_part(struct ofs_collective *call)
{
    ofs_pattern_flat(&call->part.transfer.file, 0, 0);
}

static void count_path(struct ofs_collective *call, enum ofs_counter path)
{
    call->file->stats.counts[path] += !call->is_counted;
    call->is_counted = true;
}

static void reduce(struct ofs_collective *call, const struct ofs_operand *operand,
                   enum ofs_stage stage)
{
    ofs_allreduce_start(&call->reduction, &call->file->comm, operand);
    call->stage = stage;
}

static void flush_together(struct ofs_collective *call, enum ofs_stage stage)
{
    struct ofs_operand operand = ofs_operand(ofs_store_flush(&call->file->store));

    reduce(call, &operand, stage);
}

static void describe_own_part(struct ofs_collective *call)
{
    call->own = ofs_operand(call->error);
    if (has_data(call))
        ofs_describe_part(call->file, &call->part.transfer, &call->own);
    if (call->file->holes)
        call->own.written_end = call->file->store.written_end;
    ofs_tell_of_unflushed(call->file, direction_of(call), &call->own);
}

static void open_with_others(struct ofs_collective *call)
{
    describe_own_part(call);
    reduce(call, &call->own, OFS_OPENING);
}

static const struct ofs_domains *domains_of(const struct ofs_collective *call)
{
    return call->aggregated ? &call->domains : NULL;
}

static void choose_domains(struct ofs_collective *call)
{
    const struct ofs_file *file = call->file;

    ofs_choose_domains(&call->domains, call->all.range, &file->hints, file->store.filesystem,
                       &file->striping, file->comm.topology);
}

static void begin_two_phase(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;
    struct ofs_policy policy = ofs_policy(file, direction_of(call));
    struct ofs_range range = call->all.range, widest = file->widest.request;

    policy.in_step = call->manner == OFS_BLOCKING;
    policy.exchange_first = call->manner >= OFS_EXCHANGE_FIRST ||
                            (call->manner == OFS_NONBLOCKING && !ofs_threads_exchange(file));
    policy.unwritten = (struct ofs_range){call->all.written_end, OFS_LIMIT};
    ofs_twophase_begin(&call->twophase,
                       (struct ofs_twophase_call){&file->comm, &file->arena, &file->queue, &policy,
                                                  &call->domains, call->all.grain},
                       &call->part.transfer);
    if (call->twophase.aggregates && direction_of(call) == OFS_WRITE)
        call->twophase.context.error = ofs_store_announce(&file->store);
    call->stage = OFS_TWO_PHASE;
    if (range.end - range.first > widest.end - widest.first)
        file->widest = call->domains;
}

static void begin_io(struct ofs_collective *call)
{
    if (call->aggregated)
        begin_two_phase(call);
    else
        call->stage = OFS_MOVING;
}

/* Returns whether the ranks go straight to two-phase I/O; see series.h. */
static bool continue_series(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;

    if (!file->series.holds || call->manner != OFS_BLOCKING || direction_of(call) == OFS_READ ||
        file->atomic || (file->wants_trial && file->locks == OFS_LOCKS_UNTRIED))
        return false;
    call->all = ofs_series_next(&file->series);
    choose_domains(call);
    if (ofs_must_flush_first(file, OFS_WRITE, &call->all, &call->domains))
        return false;

    bool ascends = ofs_pattern_ascends(&call->part.transfer.file);
    if (!ascends)
        leave_out_own_part(call);
    describe_own_part(call);
    if (!ascends || call->own.error || !ofs_series_fits(&call->all, &call->own) ||
        call->own.flags & OFS_MEETS_OWN_WRITE || (file->has_waited && !file->flushes_at_once)) {
        leave_out_own_part(call);
        call->own = ofs_operand(call->own.error);
        call->own.flags = OFS_LEFT_SERIES;
    }
    call->unflushed_before = file->unflushed.collective;
    call->aggregated = call->in_series = true;
    begin_two_phase(call);
    return true;
}

/* Returns whether the call goes on, for the ranks that left the series. */
static bool end_in_series(struct ofs_collective *call)
{
    const struct ofs_operand *all = &call->reduction.operand;
    struct ofs_range *unflushed = &call->file->unflushed.collective;

    /* The size of the file must not follow what was only expected. */
    if (unflushed->end > call->unflushed_before.end)
        *unflushed = ofs_hull(call->unflushed_before, all->range);
    call->in_series = false;
    ofs_series_add(&call->file->series, all);
    if (call->own.flags & OFS_LEFT_SERIES) {
        call->part = call->data;
    } else {
        count_path(call, all->bytes ? OFS_N_PATH_SMALL : OFS_N_PATH_EMPTY);
        leave_out_own_part(call);
    }
    if (!(all->flags & OFS_LEFT_SERIES) || call->error)
        return false;
    call->file->series = (struct ofs_series){0};
    call->stage = OFS_STARTING;
    return true;
}

/* A call that leaves a series starts twice. */
static void trace(struct ofs_collective *call)
{
    const struct ofs_pattern *pattern = &call->data.transfer.file;

    if (call->file->stats.timing && call->file->size > 1 && has_data(call) && !call->is_traced)
        ofs_trace(&call->file->stats, true, direction_of(call) == OFS_WRITE,
                  ofs_pattern_bounds(pattern), pattern->bytes);
    call->is_traced = true;
}

static void start(struct ofs_collective *call)
{
    trace(call);
    call->file->in_background = call->manner != OFS_BLOCKING;
    if (continue_series(call))
        return;

    enum ofs_counter reason =
        has_data(call) ? ofs_reason_to_go_alone(call->file, &call->part.transfer, call->manner)
                       : OFS_UNDECIDED;
    if (reason == OFS_UNDECIDED) {
        open_with_others(call);
        return;
    }
    count_path(call, reason);
    call->stage = OFS_MOVING_ALONE;
}

/* Ends with the closing allreduce. */
static void conclude(struct ofs_collective *call, ofs_error error, int64_t eof)
{
    struct ofs_operand operand = call->in_series ? call->own : ofs_operand(OFS_OK);
    struct ofs_range own = call->own.bytes > 0 ? call->own.range : (struct ofs_range){0};

    if (direction_of(call) == OFS_WRITE)
        error = ofs_first_error(
            error, ofs_after_collective_write(call->file, call->all.range, own, domains_of(call)));
    operand.error = ofs_first_error(operand.error, error);
    operand.eof = eof;
    if (call->manner == OFS_MERGED && call->aggregated)
        operand.bytes = call->twophase.aggregator.covered_bytes;
    reduce(call, &operand, OFS_CLOSING);
}

/* Has ranks first do by themselves what would gain nothing from two-phase I/O. Returns whether they
 * do, and then they open again with the rest. */
static bool thin_out(struct ofs_collective *call, enum ofs_counter path)
{
    /* Such a call must first have the earlier one flushed, on all hosts. */
    if (call->manner == OFS_MERGED || call->edges_left ||
        ofs_depends_on(call->file->unflushed.collective, direction_of(call), call->all.range))
        return false;
    if (!call->sparse_ranks_left && call->file->size > 1 &&
        ofs_sparse_ranks_go_alone(call->file, direction_of(call), &call->all)) {
        call->sparse_ranks_left = true;
        if (call->own.sparse.ranks == 0) {
            open_with_others(call);
            return true;
        }
        count_path(call, OFS_N_PATH_SPARSE);
        call->stage = OFS_MOVING_ALONE;
        return true;
    }
    /* A call that is to wait only for the exchange must not wait for the storage first. */
    if (path != OFS_N_PATH_SHARED_BLOCKS || !(call->all.flags & OFS_WHOLE_BLOCKS) ||
        call->manner == OFS_EXCHANGE_FIRST)
        return false;
    count_path(call, path);
    call->edges_left = true;
    call->stage = OFS_MOVING_BLOCKS;
    return true;
}

/* Acts on the opening allreduce, and returns whether that was all. */
static bool take_path(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;

    call->all = call->reduction.operand;
    if ((call->error = call->all.error))
        return true;

    enum ofs_counter path = ofs_choose_path(file, direction_of(call), &call->all, call->manner);
    if (thin_out(call, path))
        return false;
    count_path(call, path);
    if (path == OFS_N_PATH_SMALL && !ofs_all_share_memory(file->comm.topology) &&
        direction_of(call) == OFS_WRITE && !call->sparse_ranks_left && !call->edges_left)
        ofs_series_add(&file->series, &call->all);
    else
        file->series = (struct ofs_series){0};
    if (path == OFS_N_PATH_EMPTY)
        return true;
    if ((call->aggregated = ofs_is_aggregated(path)))
        choose_domains(call);
    if (ofs_must_flush_first(file, direction_of(call), &call->all, domains_of(call)))
        flush_together(call, OFS_FLUSHING);
    else
        begin_io(call);
    return false;
}

/* Returns whether the call is over. */
static bool after_allreduce(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;
    const struct ofs_operand *all = &call->reduction.operand;

    if (call->stage == OFS_OPENING)
        return take_path(call);
    if (call->stage == OFS_FAILING) {
        ofs_note_all_flushed(file);
        return true;
    }
    call->error = all->error;
    if (call->stage == OFS_FLUSHING && !call->error) {
        ofs_note_all_flushed(file);
        begin_io(call);
        return false;
    }
    if (call->in_series && end_in_series(call))
        return false;
    call->ranks_overlap = call->manner == OFS_MERGED && all->bytes < call->all.bytes;
    if (call->aggregated && !call->is_moved)
        call->data.done = ofs_pattern_position(&call->data.transfer.file, all->eof);
    /* What a failed write left in one host's cache would land later, on top of another's retry. */
    if (call->stage == OFS_CLOSING && call->error && file->store.weak) {
        flush_together(call, OFS_FAILING);
        return false;
    }
    return true;
}

static void end(struct ofs_collective *call)
{
    if (direction_of(call) == OFS_WRITE)
        call->data.done = call->data.transfer.file.bytes;
    ofs_edges_free(&call->edges);
    call->stage = OFS_OVER;
    call->file->in_background = false;
    if (call->aggregated)
        ofs_buffers_note_use(call->file, call->domains.request.end - call->domains.request.first);
}

static ofs_error move_part(struct ofs_collective *call, enum ofs_company company)
{
    if (call->is_moved)
        return OFS_OK;

    ofs_error error = ofs_data_move(call->file, &call->part, company);
    call->data.done = call->part.transfer.file.bytes > 0 ? call->part.done : 0;
    call->is_moved = true;
    leave_out_own_part(call);
    return error;
}

static void move_own_part(struct ofs_collective *call)
{
    if (call->stage == OFS_MOVING) {
        conclude(call, move_part(call, call->manner == OFS_BLOCKING ? OFS_IN_STEP : OFS_AGREED),
                 OFS_LIMIT);
    } else {
        call->error = call->stage == OFS_MOVING_ALONE
                          ? move_part(call, OFS_BY_ITSELF)
                          : ofs_write_all_but_edges(call->file, &call->part, &call->edges);
        /* The second opening does not cover these bytes, so no other rank would know of them. */
        if (call->file->store.weak && (call->sparse_ranks_left || call->edges_left))
            call->error = ofs_first_error(call->error, ofs_store_flush(&call->file->store));
        open_with_others(call);
    }
    call->file->comm.activity++;
}

/* Only a read can fail to convert, and the converter of a write may be gone by now. */
static ofs_error two_phase_error(const struct ofs_collective *call)
{
    if (call->twophase.context.error || direction_of(call) == OFS_WRITE)
        return call->twophase.context.error;
    return ofs_conversion_error(&call->part.transfer);
}

/* Returns whether the call got to another stage. */
static bool take_step(struct ofs_collective *call, struct ofs_means means)
{
    struct ofs_file *file = call->file;

    switch (call->stage) {
        case OFS_STARTING:
            start(call);
            return true;
        case OFS_MOVING_ALONE:
        case OFS_MOVING_BLOCKS:
        case OFS_MOVING:
            file->wants_thread |= !means.io;
            if (means.io)
                move_own_part(call);
            return means.io;
        case OFS_TWO_PHASE:
            if (!means.exchange || !ofs_twophase_poll(&call->twophase))
                return false;
            conclude(call, two_phase_error(call), call->twophase.aggregator.eof);
            return true;
        default:
            if (!means.exchange || !ofs_allreduce_poll(&call->reduction, &file->comm))
                return false;
            if (after_allreduce(call))
                end(call);
            file->comm.activity++;
            return true;
    }
}

bool ofs_collective_advance(struct ofs_collective *call, struct ofs_means means)
{
    while (call->stage != OFS_OVER && take_step(call, means))
        ;
    return call->stage == OFS_OVER;
}

bool ofs_collective_poll(void *call)
{
    return ofs_collective_advance(call, (struct ofs_means){true, true});
}

bool ofs_collective_poll_opening(void *state)
{
    struct ofs_collective *call = state;

    while (call->stage < OFS_TWO_PHASE && take_step(call, (struct ofs_means){true, true}))
        ;
    return call->stage >= OFS_TWO_PHASE;
}

bool ofs_collective_is_exchanged(const struct ofs_collective *call)
{
    if (call->stage != OFS_TWO_PHASE)
        return call->stage > OFS_TWO_PHASE;
    /* A read has nothing to exchange until the storage has answered. */
    return direction_of(call) == OFS_READ || ofs_twophase_is_exchanged(&call->twophase);
}
