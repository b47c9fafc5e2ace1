#include "sender.h"

/* The packets of one message. */
struct message {
    struct ofs_packet **packets;
    int count;
    int peer;
};

static MPI_Request *requests_of(const struct ofs_arena *arena, int64_t step)
{
    return (MPI_Request *)ofs_arena_at(arena, arena->requests) + (step & 1) * arena->most_requests;
}

static MPI_Request *new_request(struct ofs_sender *sender, const struct ofs_arena *arena)
{
    MPI_Request *request = requests_of(arena, sender->sent) + sender->posted[sender->sent & 1]++;

    *request = MPI_REQUEST_NULL;
    return request;
}

void ofs_sender_begin(struct ofs_sender *sender, const struct ofs_context *context)
{
    int64_t *promises = ofs_arena_at(context->arena, context->arena->promises);

    *sender = (struct ofs_sender){0};
    for (int domain = 0; domain < context->plan.domains.count; domain++)
        promises[domain] =
            ofs_local_owner(context, domain) < 0 && ofs_plan_chunks(&context->plan, domain) > 0
                ? 0
                : OFS_NO_ROUND;
}

/* Takes as many of a domain's unsent packets as fit a message. Returns whether any are left. */
static bool gather(const struct ofs_context *context, int64_t step, int domain,
                   struct message *message)
{
    int64_t room = context->arena->message_bytes;

    message->count = 0;
    for (int local_rank = 0; local_rank < context->comm->topology->team.size; local_rank++) {
        struct ofs_send_buffer *buffer = ofs_send_buffer(context->arena, local_rank, step);
        while (buffer->sent_bytes < buffer->used_bytes) {
            struct ofs_packet *packet = (void *)(buffer->packets + buffer->sent_bytes);
            if (packet->domain != domain)
                break;
            if ((room -= ofs_packet_bytes(packet)) < 0)
                return true;
            buffer->sent_bytes += ofs_packet_bytes(packet);
            message->packets[message->count++] = packet;
        }
    }
    return false;
}

/* Lists the parts of the packets that travel one way, from `start`. Returns how many blocks. */
static int list_blocks(const struct ofs_context *context, const struct message *message, bool reply,
                       const char *start)
{
    MPI_Aint *places = ofs_arena_at(context->arena, context->arena->places);
    int *lengths = ofs_arena_at(context->arena, context->arena->lengths);
    int blocks = 0;

    for (int i = 0; i < message->count; i++) {
        struct ofs_packet *packet = message->packets[i];
        MPI_Aint place = (reply ? (char *)ofs_packet_body(packet) : (char *)packet) - start;
        int64_t bytes = reply ? 0 : ofs_packet_head_bytes(packet);

        bytes += reply || context->direction == OFS_WRITE ? ofs_packet_body_bytes(packet) : 0;
        if (blocks == 0 || places[blocks - 1] + lengths[blocks - 1] != place) {
            places[blocks] = place;
            lengths[blocks++] = 0;
        }
        lengths[blocks - 1] += (int)bytes;
    }
    return blocks;
}

/* Sends a message, or receives its reply, in place. */
static void post(struct ofs_context *context, const struct message *message, bool reply,
                 MPI_Request *request)
{
    const struct ofs_arena *arena = context->arena;
    struct ofs_packet *first = message->packets[0];
    char *start = reply ? (char *)ofs_packet_body(first) : (char *)first;
    int *lengths = ofs_arena_at(arena, arena->lengths);
    int blocks = list_blocks(context, message, reply, start), items = blocks > 1 ? 1 : lengths[0];
    MPI_Datatype type = MPI_BYTE;
    MPI_Comm comm = context->comm->mpi;

    if (blocks > 1) {
        ofs_note_mpi(context,
                     PMPI_Type_create_hindexed(blocks, lengths, ofs_arena_at(arena, arena->places),
                                               MPI_BYTE, &type));
        ofs_note_mpi(context, PMPI_Type_commit(&type));
    }
    if (reply) {
        ofs_note_mpi(context,
                     PMPI_Irecv(start, items, type, message->peer, OFS_TAG_REPLY, comm, request));
    } else {
        /* Small messages would let a team run ahead without bound, and pile up at the aggregator.
         */
        bool paced = context->direction == OFS_WRITE && first->next_round != OFS_NO_ROUND;
        int64_t bytes = 0;
        ofs_note_mpi(context, (paced ? PMPI_Issend : PMPI_Isend)(start, items, type, message->peer,
                                                                 OFS_TAG_PACKETS, comm, request));
        for (int i = 0; i < blocks; i++)
            bytes += lengths[i];
        ofs_count_message(context, bytes);
    }
    if (type != MPI_BYTE)
        ofs_note_mpi(context, PMPI_Type_free(&type));
}

static void send_to(struct ofs_sender *sender, struct ofs_context *context, int domain,
                    int64_t promise)
{
    const struct ofs_arena *arena = context->arena;
    struct message message = {
        .packets = ofs_arena_at(arena, arena->batch),
        .peer =
            context->comm->topology->aggregators[ofs_domain_owner(&context->plan.domains, domain)]};

    for (bool continued = true; continued;) {
        continued = gather(context, sender->sent, domain, &message);
        if (message.count == 0) {
            struct ofs_packet *empties = ofs_arena_at(arena, arena->empty_packets);
            message.packets[message.count++] = &empties[2 * (int64_t)domain + (sender->sent & 1)];
        } else if (context->direction == OFS_READ) {
            post(context, &message, true, new_request(sender, arena));
        }
        message.packets[0]->continued = continued;
        message.packets[0]->next_round = promise;
        post(context, &message, false, new_request(sender, arena));
    }
}

void ofs_sender_send(struct ofs_sender *sender, struct ofs_context *context, int64_t round,
                     int64_t next_round, struct ofs_range domains)
{
    int64_t *promises = ofs_arena_at(context->arena, context->arena->promises);

    sender->posted[sender->sent & 1] = sender->tested[sender->sent & 1] = 0;
    for (int domain = 0; domain < context->plan.domains.count; domain++) {
        if (promises[domain] != round)
            continue;
        promises[domain] =
            domain >= domains.first && domain < domains.end ? next_round : OFS_NO_ROUND;
        send_to(sender, context, domain, promises[domain]);
    }
    sender->sent++;
}

static _Atomic uint64_t *delivered_mark(const struct ofs_context *context)
{
    return ofs_arena_at(context->arena, context->arena->delivered);
}

void ofs_sender_poll(struct ofs_sender *sender, struct ofs_context *context)
{
    while (sender->delivered < sender->sent) {
        MPI_Request *requests = requests_of(context->arena, sender->delivered);
        int *tested = &sender->tested[sender->delivered & 1];

        for (; *tested < sender->posted[sender->delivered & 1]; ++*tested)
            if (!ofs_has_finished(context, &requests[*tested]))
                return;
        atomic_store_explicit(delivered_mark(context), ofs_step_mark(context, ++sender->delivered),
                              memory_order_release);
    }
}

bool ofs_is_delivered(const struct ofs_context *context, int64_t step)
{
    uint64_t mark = atomic_load_explicit(delivered_mark(context), memory_order_acquire);

    /* At most two steps are under way. */
    return mark == ofs_step_mark(context, step + 1) || mark == ofs_step_mark(context, step + 2);
}
