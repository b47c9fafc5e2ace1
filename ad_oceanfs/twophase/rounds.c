#include "rounds.h"
#include "../file/settings.h"

static bool is_write(const struct ofs_rounds *rounds)
{
    return rounds->transfer->direction == OFS_WRITE;
}

static struct ofs_round copying(const struct ofs_rounds *rounds)
{
    return is_write(rounds) ? rounds->leading : rounds->trailing;
}

static bool exchanges(const struct ofs_rounds *rounds)
{
    return rounds->file->comm.topology->node.count > 1 && copying(rounds).depth != OFS_NO_ROUND;
}

/* The window of one of this node's aggregators in a round. */
static struct ofs_buffer window_of(const struct ofs_rounds *rounds, int node_rank,
                                   struct ofs_round round)
{
    const struct ofs_topology *topology = rounds->file->comm.topology;
    const struct ofs_plan *plan = &rounds->plan;
    int domain = ofs_domain_of(&plan->domains, topology->node.first_aggregator + node_rank);
    char *slot = ofs_topology_buffer(topology, node_rank, round.window);

    return (struct ofs_buffer){slot,
                               {ofs_topology_coverage(topology, slot), rounds->shift},
                               ofs_domain_start(&plan->domains, domain) + round.depth,
                               ofs_plan_window(plan, domain, round.depth)};
}

static bool own_window(const struct ofs_rounds *rounds, struct ofs_round round,
                       struct ofs_buffer *window)
{
    const struct ofs_topology *topology = rounds->file->comm.topology;

    if (!ofs_is_aggregator(topology) || round.depth == OFS_NO_ROUND)
        return false;
    *window = window_of(rounds, topology->node_rank, round);
    return window->range.first < window->range.end;
}

static void do_io(struct ofs_rounds *rounds)
{
    struct ofs_file *file = rounds->file;
    struct ofs_operand *operand = &rounds->operand;
    struct ofs_buffer window;

    if (!own_window(rounds, is_write(rounds) ? rounds->trailing : rounds->leading, &window))
        return;
    if (is_write(rounds)) {
        struct ofs_policy policy = ofs_policy(file, OFS_WRITE);
        operand->error =
            ofs_buffer_write(&window, &file->store, &file->scratch, &policy, rounds->exclusive);
        ofs_buffer_clear(&window);
    } else {
        operand->error = ofs_buffer_read(&window, &file->store, &operand->eof);
    }
}

static void copy_on_node(const struct ofs_transfer *transfer, struct ofs_range *stream,
                         const struct ofs_buffer *window)
{
    struct ofs_cursor cursor;
    struct ofs_run runs[OFS_BATCH];

    ofs_cursor_init(&cursor, transfer, *stream);
    for (int n; (n = ofs_pattern_walk(&transfer->file, stream, runs, OFS_BATCH)) > 0;) {
        ofs_copy_runs(&cursor, runs, n, window->image, window->origin);
        if (transfer->direction == OFS_WRITE)
            ofs_coverage_mark(window->coverage, runs, n, window->origin);
    }
}

/* Returns false if the outbox filled up first. */
static bool copy_share(struct ofs_rounds *rounds, struct ofs_round round)
{
    const struct ofs_topology *topology = rounds->file->comm.topology;
    const struct ofs_domains *domains = &rounds->plan.domains;
    struct ofs_share *share = &rounds->share;
    int domain = ofs_plan_domain(&rounds->plan, share->turn);
    int node_rank = ofs_domain_owner(domains, domain) - topology->node.first_aggregator;

    if (node_rank >= 0 && node_rank < topology->node.aggregators) {
        struct ofs_buffer window = window_of(rounds, node_rank, round);
        copy_on_node(rounds->transfer, &share->stream, &window);
    } else if (share->stream.first < share->stream.end) {
        struct ofs_outbox *outbox = ofs_topology_outbox(topology, topology->node_rank);
        outbox->used_bytes += ofs_packet_pack(
            outbox->packets + outbox->used_bytes, ofs_topology_room(topology) - outbox->used_bytes,
            rounds->transfer, share, ofs_domain_start(domains, domain) + round.depth);
    }
    return share->stream.first >= share->stream.end;
}

static void do_copying(struct ofs_rounds *rounds)
{
    const struct ofs_pattern *pattern = &rounds->transfer->file;
    struct ofs_round round = copying(rounds);
    struct ofs_share *share = &rounds->share;

    if (round.depth == OFS_NO_ROUND)
        return;
    int64_t before_eof = ofs_pattern_position(pattern, rounds->reduction.operand.eof);
    for (;; share->turn++) {
        if (share->stream.first >= share->stream.end &&
            !ofs_plan_share(&rounds->plan, pattern, round.depth, share))
            return;
        share->stream.end = ofs_min(share->stream.end, before_eof);
        if (!copy_share(rounds, round)) {
            rounds->operand.flags |= OFS_MORE;
            return;
        }
    }
}

static void work(struct ofs_rounds *rounds)
{
    struct ofs_file *file = rounds->file;
    const struct ofs_topology *topology = file->comm.topology;
    struct ofs_operand *operand = &rounds->operand;
    /* Half of a lone node's ranks copy while the other half has the file. */
    bool io_first = topology->node.count == 1 && topology->node_rank & 1;

    *operand = ofs_operand(OFS_OK);
    operand->eof = rounds->reduction.operand.eof;
    if (!rounds->again)
        rounds->share = (struct ofs_share){.turn = rounds->plan.first_turn};
    if (io_first)
        do_io(rounds);
    if (exchanges(rounds))
        ofs_topology_outbox(topology, topology->node_rank)->used_bytes = 0;
    do_copying(rounds);
    if (exchanges(rounds))
        ofs_exchange_begin(&rounds->exchange, copying(rounds).depth);
    if (!io_first && !rounds->again)
        do_io(rounds);

    if (rounds->leading.depth != OFS_NO_ROUND)
        operand->next_round =
            ofs_plan_next_round(&rounds->plan, &rounds->transfer->file, rounds->leading.depth);
}

static bool serve(struct ofs_rounds *rounds)
{
    struct ofs_buffer window;

    return !exchanges(rounds) || !own_window(rounds, copying(rounds), &window) ||
           ofs_exchange_serve(&rounds->exchange, &window);
}

static void unpack_replies(const struct ofs_rounds *rounds)
{
    const struct ofs_topology *topology = rounds->file->comm.topology;
    struct ofs_outbox *outbox = ofs_topology_outbox(topology, topology->node_rank);

    for (int64_t at = 0; at < outbox->used_bytes;) {
        struct ofs_packet *packet = (void *)(outbox->packets + at);
        ofs_copy_packed(rounds->transfer,
                        (struct ofs_range){packet->position, packet->position + packet->data_bytes},
                        ofs_packet_data(packet));
        at += ofs_packet_bytes(packet);
    }
}

/* Acts on a step's allreduce, and returns whether the call is over. */
static bool end_step(struct ofs_rounds *rounds)
{
    const struct ofs_operand *result = &rounds->reduction.operand;
    struct ofs_buffer window;

    if (result->error) {
        if (is_write(rounds) && own_window(rounds, rounds->leading, &window))
            ofs_buffer_clear(&window);
        return true;
    }
    if (exchanges(rounds) && !is_write(rounds))
        unpack_replies(rounds);
    rounds->again = result->flags & OFS_MORE;
    if (rounds->again)
        return false;
    rounds->trailing = rounds->leading;
    rounds->leading = (struct ofs_round){result->next_round, !rounds->trailing.window};
    if (rounds->trailing.depth == OFS_NO_ROUND)
        return true;
    rounds->file->stats.counts[OFS_N_ROUNDS] += rounds->file->rank == 0;
    return false;
}

bool ofs_rounds_poll(struct ofs_rounds *rounds)
{
    struct ofs_file *file = rounds->file;

    for (;;) {
        if (rounds->stage == OFS_WORKING) {
            enum ofs_phase outer = ofs_enter(&file->stats, OFS_T_COPY);
            work(rounds);
            ofs_enter(&file->stats, outer);
            rounds->stage = OFS_SENDING;
        }
        if (rounds->stage == OFS_SENDING) {
            bool sent = !exchanges(rounds) || ofs_exchange_send(&rounds->exchange);
            serve(rounds);
            if (!sent)
                return false;
            rounds->operand.error = ofs_first_error(rounds->operand.error, rounds->exchange.error);
            ofs_allreduce_start(&rounds->reduction, &file->comm, &rounds->operand);
            rounds->stage = OFS_REDUCING;
        }
        if (rounds->stage == OFS_REDUCING && ofs_allreduce_poll(&rounds->reduction, &file->comm))
            rounds->stage = OFS_SERVING;
        if (!serve(rounds) || rounds->stage == OFS_REDUCING)
            return false;
        if (end_step(rounds))
            return true;
        rounds->stage = OFS_WORKING;
    }
}

void ofs_rounds_begin(struct ofs_rounds *rounds, struct ofs_file *file,
                      const struct ofs_transfer *transfer, const struct ofs_operand *opening,
                      bool exclusive)
{
    struct ofs_topology *topology = file->comm.topology;
    const struct ofs_node_facts *node = &topology->node;
    int64_t block_bytes = file->hints.values[OFS_STRIPING_UNIT];

    *rounds = (struct ofs_rounds){
        .file = file,
        .transfer = transfer,
        .exclusive = exclusive,
        .shift = __builtin_ctzll(
            opening->grain | (uint64_t)(block_bytes | topology->buffer_bytes | OFS_COARSEST_GRAIN)),
        .trailing = {OFS_NO_ROUND, 1},
        .exchange = {topology, file->comm.mpi, &rounds->plan, &file->stats, transfer->direction},
        .reduction.operand = ofs_operand(OFS_OK),
    };
    /* Each node starts with its neighbour's domain, and each rank of a lone node with its own. */
    ofs_plan_init(
        &rounds->plan, opening->range, block_bytes, topology->buffer_bytes, node->all_aggregators,
        node->count > 1 ? node->first_aggregator + node->aggregators : topology->node_rank);

    struct ofs_range widest = file->widest.request;
    if (opening->range.end - opening->range.first > widest.end - widest.first)
        file->widest = rounds->plan.domains;
}
