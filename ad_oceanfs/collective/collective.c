#include "collective.h"
#include "edges.h"

void ofs_exchange_init(struct ofs_exchange *exchange, struct ofs_comm *comm,
                       struct ofs_target target)
{
    *exchange = (struct ofs_exchange){.comm = comm, .target = target};
}

int64_t ofs_exchange_adopt(struct ofs_exchange *exchange)
{
    ofs_arena_init(&exchange->arena, exchange->comm->topology);
    return exchange->arena.buffer_bytes;
}

static enum ofs_direction direction_of(const struct ofs_exchange *exchange)
{
    return exchange->op->transfer.direction;
}

static void reach(struct ofs_op *op, enum ofs_milestone milestone)
{
    if (op->reached < milestone)
        op->reached = milestone;
}

static void fail(struct ofs_exchange *exchange, ofs_error error)
{
    exchange->error = ofs_first_error(exchange->error, error);
}

static void take_route(struct ofs_exchange *exchange, struct ofs_route route)
{
    exchange->route = route;
    if (route.path != OFS_UNDECIDED && !exchange->is_counted) {
        exchange->target.stats->counts[route.path]++;
        exchange->is_counted = true;
    }
    exchange->state = route.flush ? OFS_FLUSHING : OFS_MOVING;
    if (route.flush)
        ofs_allreduce_start(&exchange->reduction, exchange->comm,
                            ofs_coherence_sync(exchange->target.coherence, OFS_FLUSH),
                            (struct ofs_values){0});
}

static void begin(struct ofs_exchange *exchange, struct ofs_op *op)
{
    enum ofs_direction direction = op->transfer.direction;

    exchange->op = op;
    ofs_op_init(&exchange->edges, direction, true, op->awaited);
    exchange->rest = op->error ? &exchange->edges.transfer : &op->transfer;
    exchange->error = op->error;
    exchange->summaries = 0;
    exchange->is_counted = false;
    exchange->access = (struct ofs_access){.direction = direction};
    exchange->outcome = (struct ofs_outcome){OFS_LIMIT, 0};
    if (exchange->target.stats->timing && exchange->rest->file.bytes > 0)
        ofs_trace(exchange->target.stats, true, direction == OFS_WRITE, ofs_op_range(op),
                  ofs_op_bytes(op));
    take_route(exchange, ofs_first_route(op, exchange->target.facts));
}

static void summarise(struct ofs_exchange *exchange)
{
    const struct ofs_op *op = exchange->op;
    struct ofs_summary *own = &exchange->own;

    *own = ofs_summarise(exchange->rest, exchange->target.facts);
    struct ofs_unflushed unflushed =
        ofs_coherence_unflushed(exchange->target.coherence, own->range);
    own->reach = unflushed.reach;
    own->flags |= (op->error ? OFS_REFUSES : 0) | (op->more ? OFS_HAS_MORE : 0) |
                  (unflushed.exists ? OFS_UNFLUSHED : 0) |
                  (unflushed.meets_own ? OFS_MEETS_OWN : 0) |
                  (unflushed.meets_collective ? OFS_MEETS_COLLECTIVE : 0);
    if (!ofs_arena_open(&exchange->arena, exchange->comm->topology))
        own->flags |= OFS_NO_BUFFERS;
    exchange->all = *own;
    ofs_allreduce_start(&exchange->reduction, exchange->comm, exchange->error,
                        OFS_VALUES(&exchange->all, ofs_summary_add));
    exchange->state = OFS_SUMMARISING;
}

static void take_summary(struct ofs_exchange *exchange)
{
    const struct ofs_summary *all = &exchange->all;
    struct ofs_op *op = exchange->op;
    bool is_rest = exchange->summaries++ > 0;

    if (!is_rest) {
        exchange->access.all = all->bytes > 0 ? all->range : (struct ofs_range){0};
        op->refused = all->flags & OFS_REFUSES;
        op->more = all->flags & OFS_HAS_MORE;
        reach(op, OFS_AGREED);
    }
    /* A direct part that is still under way may fail too. */
    struct ofs_route failed = {.path = OFS_UNDECIDED, .then = is_rest ? OFS_AGREE : OFS_END};
    take_route(exchange, exchange->error
                             ? failed
                             : ofs_route(all, &exchange->own, is_rest, op, exchange->target.facts));
}

static void finish_direct_part(struct ofs_exchange *exchange)
{
    if (exchange->direct.under_way)
        fail(exchange,
             ofs_direct_finish(&exchange->direct, &exchange->target, &exchange->op->done));
}

/* It is stored while the rest is exchanged, unless it has to be over before others write. */
static void start_direct_part(struct ofs_exchange *exchange)
{
    const struct ofs_facts *facts = exchange->target.facts;
    struct ofs_op *op = exchange->op;
    struct ofs_part part = {exchange->access.all, exchange->route.direct == OFS_BLOCKS_PART,
                            exchange->summaries > 0 && exchange->route.then == OFS_SUMMARISE &&
                                !ofs_sieves_writes(facts)};

    if (part.blocks_only &&
        !ofs_take_edges(&exchange->edges, &op->transfer, facts->domains.block_bytes))
        return;
    exchange->rest = &exchange->edges.transfer;
    fail(exchange, ofs_direct_start(&exchange->direct, &exchange->target, op, part));
    if (!part.overlaps)
        finish_direct_part(exchange);
}

/* Unless a call is large, block b belongs to aggregator b modulo their number. Returns whether this
 * rank's are likely to be in the cache. */
static bool prefetch_blocks(const struct ofs_exchange *exchange)
{
    const struct ofs_topology *topology = exchange->comm->topology;
    const struct ofs_domains *domains = &exchange->route.domains;
    int64_t own = topology->node.first_aggregator + topology->node_rank,
            block = domains->block_bytes.value;

    return exchange->target.facts->prefetches && ofs_is_aggregator(topology) &&
           own < domains->aggregators &&
           ofs_prefetch_blocks(
               exchange->target.prefetch, domains->request,
               (struct ofs_strides){own * block, block, domains->aggregators * block},
               topology->node.aggregators);
}

/* Handing less to a thread would take longer than copying it from or to the cache, or than adding
 * it to a request. */
static int64_t least_slice_bytes(const struct ofs_exchange *exchange)
{
    if (direction_of(exchange) == OFS_READ)
        return prefetch_blocks(exchange) ? OFS_SMALL_CALL_BYTES : OFS_MIB;
    return exchange->target.facts->copies_side_by_side ? OFS_SMALL_CALL_BYTES : 0;
}

static void start_exchange(struct ofs_exchange *exchange)
{
    const struct ofs_facts *facts = exchange->target.facts;
    const struct ofs_domains *domains = &exchange->route.domains;
    enum ofs_milestone awaited = exchange->op->awaited;
    struct ofs_buffering buffering = {
        exchange->target.queue,
        &facts->buffered[direction_of(exchange)],
        .blocking = awaited == OFS_STORED && !exchange->direct.under_way,
        .exchange_first =
            awaited != OFS_STORED && (awaited != OFS_QUEUED || !facts->threads_exchange),
        .slice_bytes = least_slice_bytes(exchange),
        .spread = !facts->local};
    int64_t bytes = domains->request.end - domains->request.first;

    ofs_twophase_begin(&exchange->twophase,
                       (struct ofs_twophase_call){exchange->comm, &exchange->arena, buffering,
                                                  domains, exchange->all.grain},
                       exchange->rest);
    if (exchange->twophase.aggregates) {
        exchange->access.range = domains->request;
        exchange->access.sieves = ofs_sieves_writes(facts);
        if (domains->locks_ahead)
            exchange->access.ahead =
                ofs_domain_range(domains, exchange->twophase.aggregator.domain);
        exchange->twophase.context.error =
            ofs_coherence_before(exchange->target.coherence, &exchange->access);
    }
    exchange->access.aggregated = true;
    exchange->buffered_bytes = ofs_max(exchange->buffered_bytes, bytes);
    if (bytes > exchange->widest.request.end - exchange->widest.request.first)
        exchange->widest = *domains;
    exchange->state = OFS_EXCHANGING;
}

/* Returns false if the thread may not do it. */
static bool follow_route(struct ofs_exchange *exchange, struct ofs_may may)
{
    if (exchange->route.direct != OFS_NO_PART) {
        if (ofs_direct_release(&exchange->target, exchange->op) &&
            exchange->route.then == OFS_AGREE)
            reach(exchange->op, OFS_RELEASED);
        if (!may.block)
            return false;
        start_direct_part(exchange);
    }
    if (exchange->route.then == OFS_SUMMARISE)
        summarise(exchange);
    else if (exchange->route.then == OFS_EXCHANGE)
        start_exchange(exchange);
    else
        exchange->state = OFS_STORING;
    return true;
}

static bool poll_exchange(struct ofs_exchange *exchange)
{
    struct ofs_twophase *twophase = &exchange->twophase;

    if (!ofs_twophase_poll(twophase)) {
        if (direction_of(exchange) == OFS_WRITE && ofs_twophase_is_exchanged(twophase) &&
            (!exchange->direct.under_way || exchange->op->copy))
            reach(exchange->op, OFS_RELEASED);
        return false;
    }
    ofs_arena_leave(&exchange->arena);
    fail(exchange, twophase->context.error);
    exchange->outcome =
        (struct ofs_outcome){twophase->aggregator.eof, twophase->aggregator.covered_bytes};
    exchange->state = OFS_STORING;
    return true;
}

static void add_outcomes(void *to, const void *from, bool unused)
{
    struct ofs_outcome *sum = to;
    const struct ofs_outcome *other = from;

    (void)unused;
    sum->eof = ofs_min(sum->eof, other->eof);
    sum->covered_bytes = ofs_sum(sum->covered_bytes, other->covered_bytes);
}

static void agree(struct ofs_exchange *exchange)
{
    finish_direct_part(exchange);
    if (exchange->route.then == OFS_BROADCAST && exchange->route.direct != OFS_NO_PART)
        exchange->outcome.eof = exchange->all.range.first + exchange->op->done;
    if (direction_of(exchange) == OFS_WRITE)
        reach(exchange->op, OFS_RELEASED);
    ofs_error error =
        ofs_coherence_after(exchange->target.coherence, &exchange->access, exchange->error);
    ofs_allreduce_start(&exchange->reduction, exchange->comm, error,
                        OFS_VALUES(&exchange->outcome, add_outcomes));
    exchange->state = OFS_AGREEING;
}

static enum ofs_progress end(struct ofs_exchange *exchange)
{
    struct ofs_op *op = exchange->op;

    if (direction_of(exchange) == OFS_WRITE)
        op->done = ofs_op_bytes(op);
    else if (exchange->rest == &op->transfer && ofs_op_bytes(op) > 0)
        op->done = ofs_pattern_position(&op->transfer.file, exchange->outcome.eof);
    op->ranks_overlap = op->calls > 1 && exchange->outcome.covered_bytes < exchange->all.bytes;
    op->error = exchange->error;
    ofs_op_clear(&exchange->edges);
    exchange->op = NULL;
    return OFS_OVER;
}

static bool has_reduced(struct ofs_exchange *exchange, struct ofs_may may)
{
    return may.exchange &&
           ofs_allreduce_poll(&exchange->reduction, exchange->comm, &exchange->error);
}

/* The data goes in parts, so that waiting ranks see it move. They would take one long broadcast
 * for the storage's delay, and hold it up with naps. */
static bool has_broadcast(struct ofs_exchange *exchange, struct ofs_may may)
{
    const struct ofs_transfer *transfer = &exchange->op->transfer;
    int64_t bytes = ofs_pattern_position(&transfer->file, exchange->outcome.eof);
    int done = false;

    while (may.exchange && !exchange->error) {
        int64_t at = exchange->broadcast_bytes, part = ofs_min(bytes - at, OFS_MIB);

        exchange->error = ofs_mpi(PMPI_Test(&exchange->broadcast, &done, MPI_STATUS_IGNORE));
        if (exchange->error || !done || part == 0)
            break;
        exchange->error = ofs_mpi(
            PMPI_Ibcast(ofs_address(transfer->buffer, ofs_pattern_offset(&transfer->memory, at)),
                        (int)part, MPI_BYTE, 0, exchange->comm->mpi, &exchange->broadcast));
        exchange->broadcast_bytes += part;
        exchange->comm->activity++;
    }
    return done || exchange->error;
}

enum ofs_progress ofs_exchange_advance(struct ofs_exchange *exchange, struct ofs_op *op,
                                       struct ofs_may may)
{
    if (!exchange->op)
        begin(exchange, op);
    for (;; exchange->comm->activity++) {
        switch (exchange->state) {
            case OFS_SUMMARISING:
                if (!has_reduced(exchange, may))
                    return OFS_WAITS;
                take_summary(exchange);
                break;
            case OFS_FLUSHING:
                if (!has_reduced(exchange, may))
                    return OFS_WAITS;
                if (exchange->error)
                    return end(exchange);
                exchange->state = OFS_MOVING;
                break;
            case OFS_MOVING:
                if (exchange->route.then == OFS_END)
                    return end(exchange);
                if (exchange->route.then == OFS_EXCHANGE &&
                    !ofs_arena_enter(&exchange->arena, exchange->comm->topology,
                                     exchange->all.range.end - exchange->all.range.first))
                    return OFS_WAITS;
                if (!follow_route(exchange, may))
                    return OFS_WOULD_BLOCK;
                break;
            case OFS_EXCHANGING:
                if (!may.exchange || !poll_exchange(exchange))
                    return OFS_WAITS;
                break;
            case OFS_STORING:
                if (exchange->direct.under_way && !may.block)
                    return OFS_WOULD_BLOCK;
                agree(exchange);
                break;
            case OFS_AGREEING:
                if (!has_reduced(exchange, may))
                    return OFS_WAITS;
                if (exchange->error || exchange->route.then != OFS_BROADCAST)
                    return end(exchange);
                exchange->broadcast = MPI_REQUEST_NULL;
                exchange->broadcast_bytes = 0;
                exchange->state = OFS_BROADCASTING;
                break;
            case OFS_BROADCASTING:
                return has_broadcast(exchange, may) ? end(exchange) : OFS_WAITS;
        }
    }
}

bool ofs_exchange_is_idle(const struct ofs_exchange *exchange)
{
    return !exchange->op;
}

bool ofs_exchange_bars_writes(const struct ofs_exchange *exchange)
{
    return exchange->op && exchange->access.aggregated && direction_of(exchange) == OFS_WRITE &&
           ofs_sieves_writes(exchange->target.facts);
}

bool ofs_exchange_has_buffers(const struct ofs_exchange *exchange)
{
    return exchange->buffered_bytes > 0;
}

void ofs_exchange_shrink(struct ofs_exchange *exchange, int64_t kept_bytes)
{
    if (exchange->buffered_bytes > kept_bytes || kept_bytes == 0)
        ofs_arena_release(&exchange->arena, exchange->comm->topology, kept_bytes);
    exchange->buffered_bytes = ofs_min(exchange->buffered_bytes, kept_bytes);
}

struct ofs_domains ofs_exchange_widest(const struct ofs_exchange *exchange)
{
    return exchange->widest;
}
