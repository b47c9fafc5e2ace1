#include "direct.h"

static void trace(const struct ofs_target *target, const struct ofs_op *op, struct ofs_range span)
{
    const struct ofs_pattern *file = &op->transfer.file;
    bool writing = op->transfer.direction == OFS_WRITE;

    if (!op->collective)
        ofs_trace(target->stats, op->among_others, writing, span, file->bytes);
    ofs_trace_own(target->stats, writing, span, ofs_pattern_pieces(file), file->bytes);
    target->stats->trails[writing].traits[OFS_ATOMIC] += target->facts->atomic;
}

ofs_error ofs_direct_start(struct ofs_direct *direct, const struct ofs_target *target,
                           const struct ofs_op *op, struct ofs_part part)
{
    const struct ofs_facts *facts = target->facts;
    const struct ofs_transfer *transfer = &op->transfer;
    const struct ofs_policy *policy = &facts->direct[transfer->direction];
    bool flat = ofs_is_one_piece(transfer);

    direct->access = (struct ofs_access){transfer->direction,
                                         ofs_op_range(op),
                                         part.all,
                                         .aggregated = op->collective && ofs_sieves_writes(facts),
                                         .sieves = policy->method == OFS_SIEVED && !flat,
                                         .locks = facts->locks[transfer->direction]};
    if (target->stats->timing)
        trace(target, op, direct->access.range);

    ofs_error error = ofs_coherence_before(target->coherence, &direct->access);
    if (!(direct->under_way = !error))
        return error;
    struct ofs_range range = direct->access.range;
    if (facts->prefetches && transfer->direction == OFS_READ &&
        (flat || ofs_is_dense(facts, ofs_pattern_pieces(&transfer->file), range, ofs_op_bytes(op))))
        ofs_prefetch_own(target->prefetch, range, facts->node_ranks);
    direct->io.transfer = transfer;
    direct->io.policy = policy;
    /* Each request of scattered data takes a buffer, so even a lone rank keeps to its share. */
    direct->io.sharers = flat && !op->among_others ? 1 : facts->node_ranks;
    direct->io.among_others = op->among_others;
    direct->io.block_bytes = part.blocks_only ? facts->domains.block_bytes : 0;
    ofs_independent_start(&direct->io, target->queue, part.overlaps);
    return OFS_OK;
}

ofs_error ofs_direct_finish(struct ofs_direct *direct, const struct ofs_target *target,
                            int64_t *done)
{
    ofs_error error = ofs_independent_finish(&direct->io, target->queue, done);

    direct->under_way = false;
    return ofs_coherence_after(target->coherence, &direct->access, error);
}

bool ofs_direct_release(const struct ofs_target *target, struct ofs_op *op)
{
    if (!op->copy && op->awaited == OFS_RELEASED && ofs_op_bytes(op) <= target->facts->copy_bytes) {
        enum ofs_phase outer = ofs_enter(target->stats, OFS_T_COPY);
        (void)ofs_op_copy_data(op); /* or the caller waits for the storage */
        ofs_enter(target->stats, outer);
    }
    return op->copy != NULL;
}
