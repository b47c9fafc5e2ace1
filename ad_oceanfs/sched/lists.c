/* The two lists, and what one turn does to them. */
#include "sched.h"

static bool is_empty(const struct ofs_op_list *list)
{
    return list->stored == list->submitted;
}

static bool is_ready(const struct ofs_sched *sched, const struct ofs_op *op)
{
    return sched->lists[!op->collective].stored >= op->after;
}

static void note_buffers(struct ofs_sched *sched)
{
    if (ofs_exchange_has_buffers(&sched->exchange) || ofs_queue_has_scratch(sched->target.queue))
        ofs_buffers_note_use(sched);
    else
        ofs_buffers_note_mapping(sched);
}

static void run_alone(struct ofs_sched *sched, struct ofs_op *op)
{
    struct ofs_direct direct;

    if (!op->behind)
        op->error = sched->late_error;
    if (op->error ||
        (op->error = ofs_direct_start(&direct, &sched->target, op, (struct ofs_part){0})))
        return;
    op->error = ofs_direct_finish(&direct, &sched->target, &op->done);
    if (ofs_queue_has_scratch(sched->target.queue))
        ofs_buffers_note_use(sched);
}

static bool runs_at_once(struct ofs_sched *sched, struct ofs_op *op)
{
    if (op->collective || op->awaited != OFS_STORED || !ofs_sched_is_empty(sched) ||
        pthread_mutex_trylock(&sched->turn) != 0)
        return false;

    bool is_first = ofs_exchange_is_idle(&sched->exchange);
    if (is_first) {
        run_alone(sched, op);
        atomic_store_explicit(&op->reached, OFS_STORED, memory_order_relaxed);
    }
    ofs_sched_end_turn(sched, OFS_OK);
    return is_first;
}

void ofs_enqueue(struct ofs_sched *sched, struct ofs_op *op)
{
    struct ofs_op_list *list = &sched->lists[op->collective];

    if (runs_at_once(sched, op))
        return;
    op->next = NULL;
    op->submitted_at = op->mergeable ? ofs_now() : 0;
    sched->work.items += op->awaited != OFS_STORED;
    pthread_mutex_lock(&sched->mutex);
    op->after = op->collective       ? sched->lists[0].submitted
                : op->follows_writes ? sched->returned_writes
                                     : 0;
    *(list->first ? &list->last->next : &list->first) = op;
    list->last = op;
    list->submitted++;
    if (op->collective && op->behind)
        sched->returned_writes = list->submitted;
    sched->has_waited |= !op->collective && !is_ready(sched, op);
    if (op->collective ? !op->mergeable : !is_ready(sched, op))
        sched->hurried = sched->lists[1].submitted;
    pthread_mutex_unlock(&sched->mutex);
}

void ofs_sched_let_go(struct ofs_op *op)
{
    if (atomic_fetch_sub(&op->holds, 1) == 0)
        op->dispose(op);
}

/* Once it is marked as stored, its caller may free it. */
static void retire_first(struct ofs_sched *sched, struct ofs_op_list *list)
{
    pthread_mutex_lock(&sched->mutex);
    struct ofs_op *op = list->first;
    bool counted = op->awaited != OFS_STORED, later = op->disposing_calls_mpi,
         disposes = op->dispose;

    list->first = op->next;
    if (op->behind && !sched->late_error)
        sched->late_error = op->error;
    if (later) {
        op->next = sched->undisposed;
        sched->undisposed = op;
    }
    op->reached = OFS_STORED;
    pthread_mutex_unlock(&sched->mutex);
    if (disposes && !later)
        ofs_sched_let_go(op);
    list->stored++;
    sched->work.items -= counted && !later;
    sched->comm->activity++;
}

void ofs_dispose_stored(struct ofs_sched *sched)
{
    while (sched->undisposed) {
        pthread_mutex_lock(&sched->mutex);
        struct ofs_op *op = sched->undisposed;
        if (op)
            sched->undisposed = op->next;
        pthread_mutex_unlock(&sched->mutex);
        if (op) {
            op->dispose(op);
            sched->work.items--;
        }
    }
}

static struct ofs_op *first_if_ready(struct ofs_sched *sched, struct ofs_op_list *list)
{
    if (is_empty(list))
        return NULL;
    pthread_mutex_lock(&sched->mutex);
    struct ofs_op *op = list->first;
    pthread_mutex_unlock(&sched->mutex);
    return is_ready(sched, op) ? op : NULL;
}

/* One at a turn, so that a request completes as soon as its own operation is over. */
static enum ofs_progress step_alone(struct ofs_sched *sched, struct ofs_may may)
{
    struct ofs_op *op = first_if_ready(sched, &sched->lists[0]);

    if (!op || (op->transfer.direction == OFS_WRITE && ofs_exchange_bars_writes(&sched->exchange)))
        return OFS_WAITS;
    if (ofs_direct_release(&sched->target, op))
        op->reached = OFS_RELEASED;
    if (!may.block)
        return OFS_WOULD_BLOCK;
    run_alone(sched, op);
    retire_first(sched, &sched->lists[0]);
    return OFS_OVER;
}

static void propose_merging(struct ofs_sched *sched)
{
    const struct ofs_op_list *list = &sched->lists[1];

    pthread_mutex_lock(&sched->mutex);
    struct ofs_choice own = {0, sched->has_waited};
    if (list->stored < sched->hurried ||
        ofs_merging_is_due(&sched->merging, list->first, list->last))
        for (const struct ofs_op *op = list->first;
             op && op->mergeable && is_ready(sched, op) && own.calls < INT32_MAX; op = op->next)
            own.calls++;
    pthread_mutex_unlock(&sched->mutex);
    if (own.calls > 0)
        ofs_merging_propose(&sched->merging, sched->comm, own);
}

static enum ofs_progress step_together(struct ofs_sched *sched, struct ofs_may may)
{
    struct ofs_op_list *list = &sched->lists[1];
    struct ofs_op *first = first_if_ready(sched, list), *op = first;

    if (first && first->mergeable) {
        if (sched->merging.state == OFS_RESTING)
            propose_merging(sched);
        op = ofs_merging_poll(&sched->merging, sched->comm, first, may.exchange);
    }
    if (!op)
        return OFS_WAITS;
    if (!op->behind && ofs_exchange_is_idle(&sched->exchange))
        op->error = ofs_first_error(op->error, sched->late_error);

    enum ofs_progress progress = ofs_exchange_advance(&sched->exchange, op, may);
    /* Other files make room now, and not only after the call. */
    if (progress != OFS_OVER && ofs_exchange_has_buffers(&sched->exchange))
        ofs_buffers_note_use(sched);
    if (progress != OFS_OVER)
        return progress;

    int calls = first->mergeable ? ofs_merging_end(&sched->merging) : 1;
    if (calls > 0)
        first->error = op->error;
    while (calls-- > 0)
        retire_first(sched, list);
    note_buffers(sched);
    return OFS_OVER;
}

bool ofs_step_lists(struct ofs_sched *sched, struct ofs_may may, bool *would_block)
{
    uint64_t activity = sched->comm->activity;

    *would_block = step_alone(sched, may) == OFS_WOULD_BLOCK;
    *would_block |= step_together(sched, may) == OFS_WOULD_BLOCK;
    return activity != sched->comm->activity;
}
