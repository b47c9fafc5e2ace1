#include "collective.h"
#include "../twophase/tuning.h"
#include "coherence.h"
#include "settings.h"

/* A path is named by its counter in the report. */
#define UNDECIDED OFS_COUNTER_COUNT

static int64_t hint_for(const struct ofs_file *file, enum ofs_direction direction)
{
    return file->hints.values[OFS_CB_READ + direction];
}

bool ofs_are_large(const struct ofs_file *file, int64_t pieces, int64_t bytes)
{
    return (double)bytes >= (double)pieces * (double)(4 * file->call_bytes);
}

static bool has_large_pieces(const struct ofs_collective *call)
{
    const struct ofs_file *file = call->file;
    const struct ofs_transfer *transfer = &call->data.transfer;
    int64_t pieces = ofs_pattern_pieces(&transfer->file);

    if (pieces == 1 && transfer->direction == OFS_READ)
        return true;
    return ofs_are_large(file, pieces, transfer->file.bytes);
}

static bool may_start_alone(const struct ofs_collective *call)
{
    return has_large_pieces(call) &&
           !ofs_follows_collective_write(call->file, ofs_pattern_bounds(&call->data.transfer.file));
}

/* Why a rank that has data does its own I/O without hearing from the others, which saves an
 * allreduce. */
static enum ofs_counter reason_to_go_alone(const struct ofs_collective *call)
{
    const struct ofs_file *file = call->file;
    const struct ofs_transfer *transfer = &call->data.transfer;
    int64_t hint = hint_for(file, transfer->direction);

    if (file->atomic && ofs_writable(file))
        return file->size == 1 ? OFS_N_PATH_ALONE : OFS_N_PATH_ATOMIC;
    if (!ofs_pattern_ascends(&transfer->file))
        return file->size == 1 ? OFS_N_PATH_ALONE : OFS_N_PATH_UNORDERED;
    /* The others are waiting to hear from this rank. */
    if (call->manner >= OFS_EXCHANGE_FIRST)
        return UNDECIDED;
    if (file->size == 1)
        return OFS_N_PATH_ALONE;
    if (hint != OFS_AUTOMATIC)
        return hint == OFS_DISABLE ? OFS_N_PATH_DISABLED : UNDECIDED;
    /* Hearing from the others would have to wait until the program is in MPI again. */
    if (call->manner == OFS_NONBLOCKING && !ofs_threads_exchange(file) &&
        transfer->file.bytes / ofs_pattern_pieces(&transfer->file) >=
            file->hints.values[OFS_STRIPING_UNIT] &&
        may_start_alone(call))
        return OFS_N_PATH_LARGE;
    /* A write must first learn whether nodes share blocks, and whether it can do without locks. */
    if (transfer->direction == OFS_WRITE && (file->comm.topology->node.count > 1 || file->holes))
        return UNDECIDED;
    return may_start_alone(call) ? OFS_N_PATH_LARGE : UNDECIDED;
}

static void reduce_error(struct ofs_collective *call, ofs_error error, enum ofs_stage stage)
{
    struct ofs_operand operand = ofs_operand(error);

    ofs_allreduce_start(&call->reduction, &call->file->comm, &operand);
    call->stage = stage;
}

void ofs_collective_init(struct ofs_collective *call, struct ofs_file *file,
                         const struct ofs_data *data, ofs_error error, enum ofs_manner manner)
{
    call->file = file;
    call->data = *data;
    call->manner = manner;
    call->error = error;
    call->stage = OFS_STARTING;
    call->went_alone = call->ranks_overlap = false;
}

static enum ofs_counter choose_path(const struct ofs_collective *call,
                                    const struct ofs_operand *all)
{
    double span = (double)(all->range.end - all->range.first);
    int64_t hint = hint_for(call->file, call->data.transfer.direction);

    if (call->file->size == 1)
        return OFS_N_PATH_ALONE;
    if (hint != OFS_AUTOMATIC)
        return hint == OFS_ENABLE ? OFS_N_PATH_FORCED : OFS_N_PATH_DISABLED;
    if (call->data.transfer.direction == OFS_READ && !(all->flags & OFS_SMALL_PIECES))
        return OFS_N_PATH_LARGE;
    if (call->data.transfer.direction == OFS_READ)
        return span > (double)all->bytes + (double)all->pieces * (double)call->file->call_bytes
                   ? OFS_N_PATH_SPARSE
                   : OFS_N_PATH_SMALL;
    if (all->flags & OFS_SMALL_PIECES || call->manner == OFS_MERGED)
        return OFS_N_PATH_SMALL;
    if (ofs_wants_cyclic(call->file->store.filesystem, &call->file->striping,
                         call->file->comm.topology))
        return OFS_N_PATH_STRIPES;
    return all->flags & OFS_SHARED_BLOCK && all->flags & OFS_UNALIGNED ? OFS_N_PATH_SHARED_BLOCKS
                                                                       : OFS_N_PATH_LARGE;
}

static void describe_own_part(const struct ofs_collective *call, struct ofs_operand *operand)
{
    const struct ofs_pattern *pattern = &call->data.transfer.file;
    int64_t block = call->file->hints.values[OFS_STRIPING_UNIT];

    operand->range = ofs_pattern_bounds(pattern);
    operand->block_end = ofs_round_up(operand->range.end, block);
    operand->bytes = pattern->bytes;
    operand->pieces = ofs_pattern_pieces(pattern);
    operand->grain = ofs_pattern_grain(pattern);

    bool aligned =
        operand->range.end - operand->range.first == pattern->bytes
            ? operand->range.first % block == 0 && operand->range.end == operand->block_end
            : (operand->grain & -operand->grain) % (uint64_t)block == 0;
    if (!aligned)
        operand->flags |= OFS_UNALIGNED;
    if (!has_large_pieces(call))
        operand->flags |= OFS_SMALL_PIECES;
}

static void open_with_others(struct ofs_collective *call)
{
    struct ofs_operand operand = ofs_operand(call->error);

    if (!call->error && !call->went_alone && call->data.transfer.file.bytes > 0)
        describe_own_part(call, &operand);
    ofs_tell_of_unflushed(call->file, call->data.transfer.direction, &operand);
    ofs_allreduce_start(&call->reduction, &call->file->comm, &operand);
    call->stage = OFS_OPENING;
}

static void start(struct ofs_collective *call)
{
    bool has_data = !call->error && call->data.transfer.file.bytes > 0;
    enum ofs_counter reason = has_data ? reason_to_go_alone(call) : UNDECIDED;

    call->file->in_background = call->manner != OFS_BLOCKING;
    if (reason == UNDECIDED) {
        open_with_others(call);
        return;
    }
    call->file->stats.counts[reason]++;
    call->went_alone = true;
    call->stage = OFS_MOVING_ALONE;
}

static const struct ofs_domains *domains_of(const struct ofs_collective *call)
{
    return call->aggregated ? &call->domains : NULL;
}

/* Ends with the closing allreduce. */
static void conclude(struct ofs_collective *call, ofs_error error, int64_t eof)
{
    const struct ofs_transfer *transfer = &call->data.transfer;
    struct ofs_range own = {0};

    if (transfer->direction == OFS_WRITE && call->file->store.weak) {
        if (transfer->file.bytes > 0)
            own = ofs_pattern_bounds(&transfer->file);
        error = ofs_first_error(
            error, ofs_after_collective_write(call->file, call->all.range, own, domains_of(call)));
    }

    struct ofs_operand operand = ofs_operand(error);
    operand.eof = eof;
    if (call->manner == OFS_MERGED && call->aggregated)
        operand.bytes = call->twophase.aggregator.covered_bytes;
    ofs_allreduce_start(&call->reduction, &call->file->comm, &operand);
    call->stage = OFS_CLOSING;
}

static void begin_two_phase(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;
    struct ofs_policy policy = ofs_policy(file, call->data.transfer.direction);
    struct ofs_range range = call->all.range, widest = file->widest.request;

    policy.in_step = call->manner == OFS_BLOCKING;
    policy.exchange_first = call->manner >= OFS_EXCHANGE_FIRST ||
                            (call->manner == OFS_NONBLOCKING && !ofs_threads_exchange(file));
    ofs_twophase_begin(&call->twophase,
                       (struct ofs_twophase_call){&file->comm, &file->arena, &file->queue, &policy,
                                                  &call->domains, call->all.grain},
                       &call->data.transfer);
    if (call->twophase.aggregates && call->data.transfer.direction == OFS_WRITE)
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

/* Acts on the opening allreduce, and returns whether that was all. */
static bool take_path(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;
    const struct ofs_operand *all = &call->reduction.operand;
    enum ofs_counter path = all->bytes == 0 ? OFS_N_PATH_EMPTY : choose_path(call, all);

    call->error = all->error;
    if (call->error)
        return true;
    file->stats.counts[path] += !call->went_alone;
    if (path == OFS_N_PATH_EMPTY)
        return true;

    call->all = *all;
    /* Such a rank may still be an aggregator or a leader. */
    if (call->went_alone)
        ofs_pattern_flat(&call->data.transfer.file, 0, 0);
    call->aggregated = path != OFS_N_PATH_LARGE && path != OFS_N_PATH_SPARSE &&
                       path != OFS_N_PATH_DISABLED && path != OFS_N_PATH_ALONE;
    if (call->aggregated)
        ofs_choose_domains(&call->domains, all->range, &file->hints, file->store.filesystem,
                           &file->striping, file->comm.topology);
    if (ofs_must_flush_first(file, call->data.transfer.direction, all, domains_of(call)))
        reduce_error(call, ofs_store_flush(&file->store), OFS_FLUSHING);
    else
        begin_io(call);
    return false;
}

/* Returns whether the call is over. */
static bool after_allreduce(struct ofs_collective *call)
{
    struct ofs_file *file = call->file;

    if (call->stage == OFS_OPENING)
        return take_path(call);
    if (call->stage == OFS_FAILING) {
        ofs_note_all_flushed(file);
        return true;
    }
    call->error = call->reduction.operand.error;
    if (call->stage == OFS_FLUSHING && !call->error) {
        ofs_note_all_flushed(file);
        begin_io(call);
        return false;
    }
    call->ranks_overlap =
        call->manner == OFS_MERGED && call->reduction.operand.bytes < call->all.bytes;
    if (call->aggregated && !call->went_alone)
        call->data.done =
            ofs_pattern_position(&call->data.transfer.file, call->reduction.operand.eof);
    /* What a failed write left in one host's cache would land later, on top of another's retry. */
    if (call->stage == OFS_CLOSING && call->error && file->store.weak) {
        reduce_error(call, ofs_store_flush(&file->store), OFS_FAILING);
        return false;
    }
    return true;
}

static void move_own_part(struct ofs_collective *call)
{
    enum ofs_company company = call->manner == OFS_BLOCKING ? OFS_IN_STEP : OFS_AGREED;

    if (call->stage == OFS_MOVING) {
        conclude(call, ofs_data_move(call->file, &call->data, company), OFS_LIMIT);
    } else {
        call->error = ofs_data_move(call->file, &call->data, OFS_BY_ITSELF);
        open_with_others(call);
    }
    call->file->comm.activity++;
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
        case OFS_MOVING:
            file->wants_thread |= !means.io;
            if (means.io)
                move_own_part(call);
            return means.io;
        case OFS_TWO_PHASE:
            if (!means.exchange || !ofs_twophase_poll(&call->twophase))
                return false;
            conclude(call, call->twophase.context.error, call->twophase.aggregator.eof);
            return true;
        default:
            if (!means.exchange || !ofs_allreduce_poll(&call->reduction, &file->comm))
                return false;
            if (after_allreduce(call))
                call->stage = OFS_OVER;
            file->in_background &= call->stage != OFS_OVER;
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
    return call->data.transfer.direction == OFS_READ || ofs_twophase_is_exchanged(&call->twophase);
}
