#include "aggregator.h"

static struct ofs_open_chunk *entry_of(const struct ofs_context *context, int64_t chunk)
{
    return ofs_open_chunk(context->arena, context->comm->topology->team.rank, chunk);
}

static struct ofs_buffer_state *states_of(const struct ofs_context *context)
{
    return ofs_aggregators_own(context->arena, context->comm->topology->team.rank,
                               context->arena->states);
}

static double busy_seconds(const struct ofs_context *context)
{
    const double *seconds = context->comm->stats->seconds;

    return seconds[OFS_T_READ] + seconds[OFS_T_WRITE];
}

void ofs_aggregator_begin(struct ofs_aggregator *aggregator, const struct ofs_context *context,
                          int domain, struct ofs_buffering buffering)
{
    *aggregator =
        (struct ofs_aggregator){.buffering = buffering,
                                .batch.sharers = context->comm->topology->node.aggregators,
                                .domain = domain,
                                .chunks = ofs_plan_chunks(&context->plan, domain),
                                .eof = OFS_LIMIT,
                                .began = context->comm->stats->timing ? ofs_now() : 0,
                                .busy_before = busy_seconds(context)};
}

static struct ofs_buffer_state *take_buffer(struct ofs_aggregator *aggregator,
                                            const struct ofs_context *context)
{
    struct ofs_buffer_state *state = aggregator->free;

    aggregator->in_use++;
    if (!state)
        return states_of(context) + aggregator->made++;
    aggregator->free = state->next_free;
    return state;
}

static void release_buffer(struct ofs_aggregator *aggregator, struct ofs_buffer_state *state)
{
    state->next_free = aggregator->free;
    aggregator->free = state;
    aggregator->in_use--;
}

static void publish(struct ofs_context *context, int64_t chunk, int64_t eof)
{
    struct ofs_open_chunk *entry = entry_of(context, chunk);

    entry->eof = eof;
    atomic_store_explicit(&entry->mark, chunk + 1, memory_order_release);
    context->comm->activity++;
}

static void reap(struct ofs_aggregator *aggregator, struct ofs_context *context)
{
    for (struct ofs_task *task;
         (task = ofs_reap(aggregator->buffering.queue, &aggregator->batch, false));) {
        struct ofs_buffer_state *state = (struct ofs_buffer_state *)task;

        context->error = ofs_first_error(context->error, task->error);
        if (context->direction == OFS_WRITE) {
            aggregator->covered_bytes += state->io.covered.bytes;
            ofs_buffer_clear(&state->io.buffer);
            release_buffer(aggregator, state);
        } else {
            aggregator->eof = ofs_min(aggregator->eof, task->reached);
            publish(context, state->chunk, task->error ? 0 : task->reached);
        }
    }
}

static void submit(struct ofs_aggregator *aggregator, struct ofs_context *context,
                   struct ofs_buffer_state *state)
{
    int depth = ofs_queue_depth(aggregator->buffering.queue, &aggregator->batch);

    /* With few buffers, one thread would copy while the rest of the node waits. */
    state->io.ways = aggregator->buffering.slice_bytes && aggregator->chunks < depth ? depth : 1;
    state->io.least_slice_bytes = aggregator->buffering.slice_bytes;
    ofs_buffer_submit(aggregator->buffering.queue, &aggregator->batch, &state->io,
                      aggregator->chunks > 1 || !aggregator->buffering.blocking);
    reap(aggregator, context);
}

static void retire(struct ofs_aggregator *aggregator, struct ofs_context *context,
                   struct ofs_open_chunk *entry)
{
    bool touched = atomic_exchange_explicit(&entry->touched, false, memory_order_relaxed);

    atomic_store_explicit(&entry->mark, 0, memory_order_relaxed);
    if (entry->buffer < 0)
        return;
    struct ofs_buffer_state *state = states_of(context) + entry->buffer;
    if (touched && !context->error) {
        submit(aggregator, context, state);
        return;
    }
    if (touched)
        ofs_buffer_clear(&state->io.buffer);
    release_buffer(aggregator, state);
}

/* More buffers than keep the storage busy would only take memory. A read needs more than a write,
 * since what it has read waits for the slowest aggregator's part of the round. A program that
 * leaves the call after the exchange can use all there are. */
static bool can_take_buffer(const struct ofs_aggregator *aggregator,
                            const struct ofs_context *context)
{
    const struct ofs_arena *arena = context->arena;
    int depth = ofs_queue_depth(aggregator->buffering.queue, &aggregator->batch);

    if (aggregator->buffering.exchange_first && depth > 1)
        return aggregator->in_use < arena->buffers;
    if (context->direction == OFS_READ && aggregator->batch.outstanding >= depth)
        return false;
    int spare = depth == 1 ? 0 : (context->direction == OFS_READ ? 2 * depth : depth);
    return aggregator->in_use < ofs_min(arena->buffers, 2 * arena->round_chunks + spare);
}

static bool open_next(struct ofs_aggregator *aggregator, struct ofs_context *context)
{
    int64_t number = aggregator->opened;
    struct ofs_chunk chunk = ofs_plan_chunk(&context->plan, aggregator->domain, number);
    struct ofs_open_chunk *entry = entry_of(context, number);
    bool reading = context->direction == OFS_READ;

    if (ofs_is_empty(chunk.range) || context->error || chunk.range.first >= aggregator->eof) {
        entry->buffer = -1;
        publish(context, aggregator->opened++, 0);
        return true;
    }
    if (!can_take_buffer(aggregator, context) ||
        !ofs_arena_affords(context->arena, context->comm->topology, aggregator->in_use + 1))
        return false;

    struct ofs_buffer_state *state = take_buffer(aggregator, context);
    entry->buffer = (int)(state - states_of(context));
    state->chunk = aggregator->opened++;
    state->io = (struct ofs_buffer_task){
        .task.direction = context->direction,
        .buffer = ofs_buffer_of(context, context->comm->topology->team.rank, entry->buffer, chunk),
        .policy = aggregator->buffering.policy};
    if (reading)
        submit(aggregator, context, state);
    else
        publish(context, number, OFS_LIMIT);
    return true;
}

static void note_idle_time(struct ofs_aggregator *aggregator, const struct ofs_context *context)
{
    if (aggregator->began > 0)
        context->comm->stats->idle_seconds +=
            ofs_now() - aggregator->began - (busy_seconds(context) - aggregator->busy_before);
    aggregator->began = 0;
}

bool ofs_aggregator_poll(struct ofs_aggregator *aggregator, struct ofs_context *context,
                         int64_t round)
{
    const struct ofs_arena *arena = context->arena;
    int local_rank = context->comm->topology->team.rank;
    int64_t needed = ofs_min(ofs_round_start(&context->plan, round), aggregator->chunks);

    reap(aggregator, context);
    for (struct ofs_open_chunk *entry;
         aggregator->retired < ofs_min(aggregator->opened, needed) &&
         (entry = ofs_chunk_if_open(context, local_rank, aggregator->retired));
         aggregator->retired++)
        retire(aggregator, context, entry);
    if (aggregator->retired == aggregator->opened && aggregator->opened < needed)
        aggregator->retired = aggregator->opened = needed; /* nobody has bytes in between */

    int64_t ahead = context->direction == OFS_WRITE ? 2 * arena->round_chunks : arena->open_chunks;
    int64_t end =
        ofs_min(aggregator->retired + ofs_min(ahead, arena->open_chunks), aggregator->chunks);
    while (aggregator->opened >= needed && aggregator->opened < end &&
           open_next(aggregator, context))
        ;
    if (aggregator->retired < aggregator->chunks || aggregator->batch.outstanding > 0)
        return false;
    note_idle_time(aggregator, context);
    return true;
}
