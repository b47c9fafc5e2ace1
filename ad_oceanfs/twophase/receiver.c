#include "receiver.h"

/* Each team's next round. */
static int64_t *expected_rounds(const struct ofs_context *context)
{
    return ofs_aggregators_own(context->arena, context->comm->topology->team.rank,
                               context->arena->expected);
}

static char *message_of(const struct ofs_receiver *receiver, const struct ofs_context *context,
                        const struct ofs_receive *receive)
{
    const struct ofs_arena *arena = context->arena;

    return ofs_aggregators_own(arena, context->comm->topology->team.rank,
                               arena->receive_buffers +
                                   (receive - receiver->receives) * arena->message_bytes);
}

void ofs_receiver_begin(struct ofs_receiver *receiver, const struct ofs_context *context,
                        int domain)
{
    const struct ofs_team *team = &context->comm->topology->team;
    int64_t *expected = expected_rounds(context);

    *receiver =
        (struct ofs_receiver){.domain = domain, .round = team->count > 1 ? 0 : OFS_NO_ROUND};
    for (int other = 0; other < team->count; other++)
        expected[other] = other == team->index ? OFS_NO_ROUND : 0;
}

/* After a failure of MPI, nothing more is expected of the team. */
static void give_up_on(struct ofs_receiver *receiver, struct ofs_context *context,
                       struct ofs_receive *receive, int code)
{
    ofs_note_mpi(context, code);
    expected_rounds(context)[receive->team] = OFS_NO_ROUND;
    receiver->unfinished--;
    receive->state = OFS_UNUSED;
}

static void post(struct ofs_receiver *receiver, struct ofs_context *context,
                 struct ofs_receive *receive)
{
    int code =
        PMPI_Irecv(message_of(receiver, context, receive), (int)context->arena->message_bytes,
                   MPI_BYTE, ofs_team_leader(context->comm->topology, receive->team),
                   OFS_TAG_PACKETS, context->comm->mpi, &receive->request);

    receive->state = OFS_RECEIVING;
    if (code != MPI_SUCCESS)
        give_up_on(receiver, context, receive, code);
}

/* Each aggregator starts with its own neighbour, so that no team is asked by all at once. A pass
 * ends before the next begins: else fast teams could take up all receives, and wait for good. */
static bool post_for_next_team(struct ofs_receiver *receiver, struct ofs_context *context,
                               struct ofs_receive *receive)
{
    const struct ofs_team *team = &context->comm->topology->team;

    while (receiver->round != OFS_NO_ROUND && receiver->visited < team->count) {
        int other = team->index + receiver->visited++;
        receive->team = other < team->count ? other : other - team->count;
        if (expected_rounds(context)[receive->team] == receiver->round) {
            receiver->unfinished++;
            post(receiver, context, receive);
            return true;
        }
    }
    return false;
}

static void end_pass(struct ofs_receiver *receiver, const struct ofs_context *context)
{
    const int64_t *expected = expected_rounds(context);

    receiver->round = OFS_NO_ROUND;
    receiver->visited = 0;
    for (int team = 0; team < context->comm->topology->team.count; team++)
        receiver->round = ofs_min(receiver->round, expected[team]);
}

static struct ofs_packet *packet_after(const struct ofs_context *context, struct ofs_packet *packet)
{
    return (void *)((char *)packet + (context->direction == OFS_WRITE
                                          ? ofs_packet_bytes(packet)
                                          : ofs_packet_head_bytes(packet)));
}

static bool chunks_are_open(const struct ofs_context *context, struct ofs_packet *packet,
                            const char *end)
{
    for (; (char *)packet < end; packet = packet_after(context, packet))
        if (packet->data_bytes &&
            !ofs_chunk_if_open(context, context->comm->topology->team.rank, packet->chunk))
            return false;
    return true;
}

/* A read's reply is built from `end` on, where the sender left room for it. Returns its end. */
static char *apply(const struct ofs_receiver *receiver, const struct ofs_context *context,
                   struct ofs_packet *packet, char *end)
{
    int local_rank = context->comm->topology->team.rank;
    char *reply = end;

    for (; (char *)packet < end && packet->data_bytes; packet = packet_after(context, packet)) {
        struct ofs_open_chunk *open = ofs_open_chunk(context->arena, local_rank, packet->chunk);
        struct ofs_packet_body *body = ofs_packet_body(packet);

        if (context->direction == OFS_WRITE) {
            atomic_store_explicit(&open->touched, true, memory_order_relaxed);
        } else {
            body = (void *)reply;
            body->eof = open->eof;
            reply += ofs_packet_body_bytes(packet);
        }
        if (open->buffer < 0)
            continue;
        struct ofs_buffer buffer =
            ofs_buffer_of(context, local_rank, open->buffer,
                          ofs_plan_chunk(&context->plan, receiver->domain, packet->chunk));
        ofs_packet_apply(packet, context->direction, body->data, &buffer);
    }
    return reply;
}

static void serve(struct ofs_receiver *receiver, struct ofs_context *context,
                  struct ofs_receive *receive)
{
    char *message = message_of(receiver, context, receive);
    struct ofs_packet *first = (void *)message;
    int bytes = 0;

    ofs_note_mpi(context, PMPI_Get_count(&receive->status, MPI_BYTE, &bytes));
    if (!chunks_are_open(context, first, message + bytes))
        return;

    enum ofs_phase outer = ofs_enter(context->comm->stats, OFS_T_COPY);
    char *reply = message + bytes, *reply_end = apply(receiver, context, first, reply);
    ofs_enter(context->comm->stats, outer);
    if (reply_end > reply) {
        ofs_note_mpi(context, PMPI_Isend(reply, (int)(reply_end - reply), MPI_BYTE,
                                         ofs_team_leader(context->comm->topology, receive->team),
                                         OFS_TAG_REPLY, context->comm->mpi, &receive->request));
        ofs_count_message(context, reply_end - reply);
    }
    receive->continued = first->continued;
    if (!first->continued) {
        expected_rounds(context)[receive->team] = first->next_round;
        receiver->unfinished--;
    }
    receive->state = OFS_REPLYING;
    context->comm->activity++;
}

static void advance(struct ofs_receiver *receiver, struct ofs_context *context,
                    struct ofs_receive *receive)
{
    if (receive->state == OFS_RECEIVING) {
        int done = false, code = PMPI_Test(&receive->request, &done, &receive->status);
        if (code != MPI_SUCCESS)
            give_up_on(receiver, context, receive, code);
        else if (done)
            receive->state = OFS_ARRIVED;
    }
    if (receive->state == OFS_ARRIVED)
        serve(receiver, context, receive);
    if (receive->state != OFS_REPLYING || !ofs_has_finished(context, &receive->request))
        return;
    receive->state = OFS_UNUSED;
    if (receive->continued)
        post(receiver, context, receive);
}

bool ofs_receiver_poll(struct ofs_receiver *receiver, struct ofs_context *context)
{
    int teams = context->comm->topology->team.count, count = (int)ofs_min(teams, OFS_RECEIVES);
    bool idle = true;

    for (int i = 0; i < count; i++)
        advance(receiver, context, &receiver->receives[i]);
    if (receiver->visited == teams && receiver->unfinished == 0)
        end_pass(receiver, context);
    /* In turn, so that the memory that a call touches does not depend on its luck. */
    for (int i = 0, turn = receiver->turn; i < count; i++) {
        struct ofs_receive *receive = &receiver->receives[turn];
        turn = turn + 1 < count ? turn + 1 : 0;
        if (receive->state == OFS_UNUSED && post_for_next_team(receiver, context, receive))
            receiver->turn = turn;
        idle &= receive->state == OFS_UNUSED;
    }
    return idle && receiver->round == OFS_NO_ROUND;
}
