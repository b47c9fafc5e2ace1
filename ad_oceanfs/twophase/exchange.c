#include "exchange.h"

static void check(struct ofs_exchange *exchange, int code)
{
    exchange->error = ofs_first_error(exchange->error, ofs_mpi(code));
}

/* A request that fails counts as finished. */
static bool finished(struct ofs_exchange *exchange, MPI_Request *request)
{
    int done = true;

    if (*request != MPI_REQUEST_NULL) {
        int code = PMPI_Test(request, &done, MPI_STATUS_IGNORE);
        check(exchange, code);
        if (code != MPI_SUCCESS)
            *request = MPI_REQUEST_NULL;
    }
    return *request == MPI_REQUEST_NULL;
}

static void count_message(struct ofs_exchange *exchange, int64_t bytes)
{
    exchange->stats->counts[OFS_N_MESSAGES]++;
    exchange->stats->counts[OFS_N_MESSAGE_BYTES] += bytes;
}

void ofs_exchange_begin(struct ofs_exchange *exchange, int64_t depth)
{
    struct ofs_topology *topology = exchange->topology;
    struct ofs_outbox *outbox = ofs_topology_outbox(topology, topology->node_rank);

    /* A fast node may send for the next step before this one's allreduce has reached us. */
    exchange->tag = OFS_TAG_PACKET + (int)(topology->allreduces & 1);
    exchange->outboxes_ready = exchange->matched = exchange->served = 0;
    for (int i = 0; i < OFS_IN_FLIGHT; i++)
        exchange->flights[i][0] = exchange->flights[i][1] = MPI_REQUEST_NULL;
    for (int i = 0; i < OFS_LANES; i++)
        exchange->lanes[i].request = MPI_REQUEST_NULL;
    exchange->answered = 0;
    exchange->depth = depth;
    exchange->turn = exchange->plan->first_turn;
    outbox->sent_bytes = 0;
    atomic_store_explicit(&outbox->reduction, topology->allreduces + 1, memory_order_release);
}

static struct ofs_packet *unsent(struct ofs_outbox *outbox)
{
    return outbox->sent_bytes < outbox->used_bytes ? (void *)(outbox->packets + outbox->sent_bytes)
                                                   : NULL;
}

static bool calls_roll(const struct ofs_exchange *exchange)
{
    return exchange->plan->domains.count <= OFS_IN_FLIGHT;
}

static int owner_of(const struct ofs_exchange *exchange, int turn)
{
    return ofs_domain_owner(&exchange->plan->domains, ofs_plan_domain(exchange->plan, turn));
}

/* Whether an aggregator on another node is listening in this turn. */
static bool must_answer(const struct ofs_exchange *exchange, int turn)
{
    const struct ofs_node_facts *node = &exchange->topology->node;
    int local = owner_of(exchange, turn) - node->first_aggregator;
    struct ofs_range window =
        ofs_plan_window(exchange->plan, ofs_plan_domain(exchange->plan, turn), exchange->depth);

    return (local < 0 || local >= node->aggregators) && window.first < window.end;
}

/* Moves on to the next turn that needs a message, if there is one. */
static bool find_turn(struct ofs_exchange *exchange)
{
    const struct ofs_topology *topology = exchange->topology;
    int end = exchange->plan->first_turn + exchange->plan->domains.count, turn = end;

    if (calls_roll(exchange)) {
        while (exchange->turn < end && !must_answer(exchange, exchange->turn))
            exchange->turn++;
        return exchange->turn < end;
    }
    for (int i = 0; i < topology->node_size; i++) {
        const struct ofs_packet *packet = unsent(ofs_topology_outbox(topology, i));
        if (packet && packet->turn < turn)
            turn = packet->turn;
    }
    exchange->turn = turn;
    return turn < end;
}

/* Takes as many of the turn's packets as fit a message into topology->batch, and returns how many.
 */
static int next_batch(struct ofs_exchange *exchange)
{
    struct ofs_topology *topology = exchange->topology;
    int64_t room = ofs_topology_room(topology);
    bool continued = false;
    int count = 0;

    for (int i = 0; i < topology->node_size; i++) {
        struct ofs_outbox *outbox = ofs_topology_outbox(topology, i);
        struct ofs_packet *packet = unsent(outbox);
        if (!packet || packet->turn != exchange->turn)
            continue;
        if (ofs_packet_bytes(packet) > room) {
            continued = true;
            continue;
        }
        room -= ofs_packet_bytes(packet);
        outbox->sent_bytes += ofs_packet_bytes(packet);
        topology->batch[count++] = packet;
    }
    if (count > 0)
        topology->batch[0]->continued = continued;
    exchange->turn += !continued;
    return count;
}

/* Sends a batch, or receives its reply, in place. */
static void post_batch(struct ofs_exchange *exchange, int peer, int count, bool reply,
                       MPI_Request *request)
{
    struct ofs_topology *topology = exchange->topology;
    char *start = reply ? ofs_packet_data(topology->batch[0]) : (char *)topology->batch[0];
    MPI_Datatype type = MPI_BYTE;
    int64_t total = 0;

    for (int i = 0; i < count; i++) {
        struct ofs_packet *packet = topology->batch[i];
        int64_t sent = exchange->direction == OFS_WRITE ? ofs_packet_bytes(packet)
                                                        : ofs_packet_head_bytes(packet);
        topology->places[i] = (reply ? ofs_packet_data(packet) : (char *)packet) - start;
        topology->lengths[i] = (int)(reply ? packet->data_bytes : sent);
        total += topology->lengths[i];
    }
    if (count > 1) {
        check(exchange, PMPI_Type_create_hindexed(count, topology->lengths, topology->places,
                                                  MPI_BYTE, &type));
        check(exchange, PMPI_Type_commit(&type));
    }
    int items = count > 1 ? 1 : (int)total;
    if (reply) {
        check(exchange,
              PMPI_Irecv(start, items, type, peer, OFS_TAG_REPLY, exchange->comm, request));
    } else {
        check(exchange, (calls_roll(exchange) ? PMPI_Isend : PMPI_Issend)(
                            start, items, type, peer, exchange->tag, exchange->comm, request));
        count_message(exchange, total);
    }
    if (type != MPI_BYTE)
        check(exchange, PMPI_Type_free(&type));
}

static void send_turn(struct ofs_exchange *exchange, MPI_Request flight[2])
{
    int peer = exchange->topology->aggregators[owner_of(exchange, exchange->turn)];
    int count = next_batch(exchange);

    if (count == 0) {
        check(exchange,
              PMPI_Isend(NULL, 0, MPI_BYTE, peer, exchange->tag, exchange->comm, &flight[0]));
        count_message(exchange, 0);
        return;
    }
    if (exchange->direction == OFS_READ)
        post_batch(exchange, peer, count, true, &flight[1]);
    post_batch(exchange, peer, count, false, &flight[0]);
}

bool ofs_exchange_send(struct ofs_exchange *exchange)
{
    struct ofs_topology *topology = exchange->topology;
    bool through = true;

    if (!ofs_is_leader(topology))
        return true;
    for (; exchange->outboxes_ready < topology->node_size; exchange->outboxes_ready++)
        if (atomic_load_explicit(
                &ofs_topology_outbox(topology, exchange->outboxes_ready)->reduction,
                memory_order_acquire) != topology->allreduces + 1)
            return false;

    bool more = true;
    for (int i = 0; i < OFS_IN_FLIGHT; i++) {
        MPI_Request *flight = exchange->flights[i];
        if (!finished(exchange, &flight[0]) || !finished(exchange, &flight[1])) {
            through = false;
        } else if (more && (more = find_turn(exchange))) {
            send_turn(exchange, flight);
            through = false;
        }
    }
    return through;
}

/* A read's reply is built behind the request, which left room for it. */
static void apply(struct ofs_exchange *exchange, struct ofs_lane *lane, char *message,
                  const struct ofs_buffer *window)
{
    enum ofs_phase outer = ofs_enter(exchange->stats, OFS_T_COPY);
    char *reply = message + lane->bytes, *reply_end = reply;

    exchange->answered += lane->bytes == 0 || !((struct ofs_packet *)(void *)message)->continued;
    while (message < reply) {
        struct ofs_packet *packet = (void *)message;
        if (exchange->direction == OFS_WRITE) {
            ofs_packet_apply(packet, OFS_WRITE, ofs_packet_data(packet), window);
            message += ofs_packet_bytes(packet);
        } else {
            ofs_packet_apply(packet, OFS_READ, reply_end, window);
            message += ofs_packet_head_bytes(packet);
            reply_end += packet->data_bytes;
        }
    }
    ofs_enter(exchange->stats, outer);
    if (reply_end > reply) {
        check(exchange, PMPI_Isend(reply, (int)(reply_end - reply), MPI_BYTE, lane->source,
                                   OFS_TAG_REPLY, exchange->comm, &lane->request));
        count_message(exchange, reply_end - reply);
    }
}

static void match(struct ofs_exchange *exchange)
{
    int index = exchange->matched & (OFS_LANES - 1), found = false;
    struct ofs_lane *lane = &exchange->lanes[index];
    MPI_Message message;
    MPI_Status status;

    if (exchange->matched - exchange->served == OFS_LANES || !finished(exchange, &lane->request))
        return;
    check(exchange,
          PMPI_Improbe(MPI_ANY_SOURCE, exchange->tag, exchange->comm, &found, &message, &status));
    if (!found)
        return;
    lane->source = status.MPI_SOURCE;
    check(exchange, PMPI_Get_count(&status, MPI_BYTE, &lane->bytes));
    check(exchange, PMPI_Imrecv(ofs_topology_lane(exchange->topology, index), lane->bytes, MPI_BYTE,
                                &message, &lane->request));
    exchange->matched++;
}

bool ofs_exchange_serve(struct ofs_exchange *exchange, const struct ofs_buffer *window)
{
    if (!ofs_is_aggregator(exchange->topology))
        return true;
    match(exchange);
    /* In order of arrival, since a leader tells replies apart by their order. */
    for (; exchange->served < exchange->matched; exchange->served++) {
        int index = exchange->served & (OFS_LANES - 1);
        struct ofs_lane *lane = &exchange->lanes[index];
        if (!finished(exchange, &lane->request))
            return false;
        if (ofs_error_cause(exchange->error) != OFS_E_MPI)
            apply(exchange, lane, ofs_topology_lane(exchange->topology, index), window);
    }
    for (int i = 0; i < OFS_LANES; i++)
        if (!finished(exchange, &exchange->lanes[i].request))
            return false;
    return !calls_roll(exchange) || exchange->answered == exchange->topology->node.count - 1 ||
           ofs_error_cause(exchange->error) == OFS_E_MPI;
}
