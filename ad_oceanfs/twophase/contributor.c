#include "contributor.h"
#include "sender.h"

static void enter_round(struct ofs_contributor *contributor, const struct ofs_context *context,
                        int64_t round)
{
    contributor->own_round = round;
    contributor->domain = contributor->domains.first;
    contributor->local_turn = 0;
    contributor->remote = contributor->local = ofs_no_share_yet(&context->plan, round);
}

void ofs_contributor_begin(struct ofs_contributor *contributor, const struct ofs_context *context,
                           const struct ofs_transfer *transfer)
{
    *contributor =
        (struct ofs_contributor){.transfer = transfer,
                                 .domains = ofs_plan_domains_of(&context->plan, &transfer->file),
                                 .next_round = OFS_NO_ROUND};
    enter_round(contributor, context, 0);
}

/* A read leaves the part of the user's buffer that lies past end of file alone. */
static struct ofs_range before_eof(const struct ofs_transfer *transfer, struct ofs_range stream,
                                   int64_t eof)
{
    if (eof < OFS_LIMIT)
        stream.end =
            ofs_clamp(ofs_pattern_position(&transfer->file, eof), stream.first, stream.end);
    return stream;
}

static struct ofs_send_buffer *own_send_buffer(const struct ofs_context *context, int64_t step)
{
    return ofs_send_buffer(context->arena, context->comm->topology->team.rank, step);
}

static void unpack_replies(const struct ofs_transfer *transfer, struct ofs_send_buffer *buffer)
{
    for (int64_t at = 0; at < buffer->used_bytes;) {
        struct ofs_packet *packet = (void *)(buffer->packets + at);
        struct ofs_packet_body *body = ofs_packet_body(packet);
        struct ofs_range stream = {packet->position, packet->position + packet->data_bytes};

        ofs_copy_packed(transfer, before_eof(transfer, stream, body->eof), body->data);
        at += ofs_packet_bytes(packet);
    }
}

static void reclaim(struct ofs_contributor *contributor, struct ofs_context *context)
{
    if (ofs_all_share_memory(context->comm->topology))
        contributor->reclaimed = contributor->step;
    for (; contributor->reclaimed < contributor->step &&
           ofs_is_delivered(context, contributor->reclaimed);
         contributor->reclaimed++) {
        enum ofs_phase outer = ofs_enter(context->comm->stats, OFS_T_COPY);
        if (context->direction == OFS_READ)
            unpack_replies(contributor->transfer, own_send_buffer(context, contributor->reclaimed));
        ofs_enter(context->comm->stats, outer);
        context->comm->activity++;
    }
}

/* Returns false if the send buffer filled up first. */
static bool pack_domain(struct ofs_contributor *contributor, const struct ofs_context *context,
                        struct ofs_send_buffer *buffer)
{
    const struct ofs_transfer *transfer = contributor->transfer;
    struct ofs_share *share = &contributor->remote;
    int64_t room = context->arena->send_bytes - (int64_t)sizeof *buffer;
    int domain = (int)contributor->domain;

    while (!ofs_is_empty(share->stream) || ofs_plan_next_share(&context->plan, &transfer->file,
                                                               domain, contributor->round, share)) {
        buffer->used_bytes += ofs_packet_pack(
            buffer->packets + buffer->used_bytes, room - buffer->used_bytes, transfer, domain,
            share, ofs_plan_chunk(&context->plan, domain, share->chunk).origin);
        if (!ofs_is_empty(share->stream))
            return false;
    }
    *share = ofs_no_share_yet(&context->plan, contributor->round);
    return true;
}

static void pack(struct ofs_contributor *contributor, const struct ofs_context *context)
{
    struct ofs_send_buffer *buffer = own_send_buffer(context, contributor->step);

    buffer->used_bytes = buffer->sent_bytes = 0;
    if (contributor->own_round != contributor->round)
        return;
    enum ofs_phase outer = ofs_enter(context->comm->stats, OFS_T_COPY);
    while (contributor->domain < contributor->domains.end &&
           (ofs_local_owner(context, (int)contributor->domain) >= 0 ||
            pack_domain(contributor, context, buffer)))
        contributor->domain++;
    ofs_enter(context->comm->stats, outer);
}

static void copy_share(const struct ofs_transfer *transfer, struct ofs_range stream,
                       const struct ofs_buffer *buffer)
{
    struct ofs_cursor cursor;
    struct ofs_run runs[OFS_BATCH];

    ofs_cursor_init(&cursor, transfer, stream);
    for (int n; (n = ofs_pattern_walk(&transfer->file, &stream, runs, OFS_BATCH)) > 0;) {
        ofs_copy_runs(&cursor, runs, n, buffer->image, buffer->origin);
        if (transfer->direction == OFS_WRITE)
            ofs_coverage_mark(buffer->coverage, runs, n, buffer->origin);
    }
}

/* Returns false if it has to wait for the aggregator to open a chunk. */
static bool copy_domain(struct ofs_contributor *contributor, struct ofs_context *context,
                        int local_rank, int domain)
{
    const struct ofs_transfer *transfer = contributor->transfer;
    struct ofs_share *share = &contributor->local;

    while (!ofs_is_empty(share->stream) || ofs_plan_next_share(&context->plan, &transfer->file,
                                                               domain, contributor->round, share)) {
        struct ofs_open_chunk *open = ofs_chunk_if_open(context, local_rank, share->chunk);
        if (!open)
            return false;
        if (open->buffer >= 0) {
            struct ofs_buffer buffer =
                ofs_buffer_of(context, local_rank, open->buffer,
                              ofs_plan_chunk(&context->plan, domain, share->chunk));
            enum ofs_phase outer = ofs_enter(context->comm->stats, OFS_T_COPY);
            copy_share(transfer, before_eof(transfer, share->stream, open->eof), &buffer);
            ofs_enter(context->comm->stats, outer);
            if (context->direction == OFS_WRITE)
                atomic_store_explicit(&open->touched, true, memory_order_relaxed);
        }
        share->stream.first = share->stream.end;
        context->comm->activity++;
    }
    *share = ofs_no_share_yet(&context->plan, contributor->round);
    return true;
}

/* An aggregator starts with its own buffer, so that ranks do not all fill the same one at once. */
static bool copy_in_team(struct ofs_contributor *contributor, struct ofs_context *context)
{
    const struct ofs_topology *topology = context->comm->topology;
    const struct ofs_team *team = &topology->team;

    for (; contributor->local_turn < team->aggregators; contributor->local_turn++) {
        int local_rank =
            contributor->local_turn + (ofs_is_aggregator(topology) ? topology->team.rank : 0);
        local_rank -= local_rank < team->aggregators ? 0 : team->aggregators;

        int domain = ofs_domain_of(&context->plan.domains, team->first_aggregator + local_rank);
        if (domain >= contributor->domains.first && domain < contributor->domains.end &&
            !copy_domain(contributor, context, local_rank, domain))
            return false;
    }
    return true;
}

static void post_step(struct ofs_contributor *contributor, const struct ofs_context *context)
{
    const struct ofs_topology *topology = context->comm->topology;
    struct ofs_step_post *post =
        ofs_step_post(context->arena, topology->team.rank, contributor->step);
    bool all_packed =
        ofs_all_share_memory(topology) || contributor->domain == contributor->domains.end;

    if (contributor->own_round == contributor->round && all_packed)
        enter_round(contributor, context,
                    ofs_plan_next_round(&context->plan, &contributor->transfer->file,
                                        contributor->domains, contributor->round));
    post->next_round = contributor->own_round;
    post->domains = contributor->domains;
    atomic_store_explicit(&post->mark, ofs_step_mark(context, contributor->step + 1),
                          memory_order_release);
}

bool ofs_contribute(struct ofs_contributor *contributor, struct ofs_context *context)
{
    reclaim(contributor, context);
    if (contributor->round == OFS_NO_ROUND)
        return contributor->reclaimed == contributor->step;
    if (contributor->state == OFS_PACKING && contributor->step - contributor->reclaimed < 2) {
        if (!ofs_all_share_memory(context->comm->topology))
            pack(contributor, context);
        contributor->state = OFS_COPYING;
    }
    if (contributor->state == OFS_COPYING &&
        (contributor->own_round != contributor->round || copy_in_team(contributor, context))) {
        post_step(contributor, context);
        contributor->state = OFS_POSTED;
    }
    return false;
}

bool ofs_end_step(struct ofs_contributor *contributor, struct ofs_context *context)
{
    if (contributor->state != OFS_POSTED)
        return false;
    for (; contributor->posts_seen < context->comm->topology->team.size;
         contributor->posts_seen++) {
        const struct ofs_step_post *post =
            ofs_step_post(context->arena, contributor->posts_seen, contributor->step);
        if (atomic_load_explicit(&post->mark, memory_order_acquire) !=
            ofs_step_mark(context, contributor->step + 1))
            return false;
        contributor->next_round = ofs_min(contributor->next_round, post->next_round);
        contributor->team_domains = ofs_hull(contributor->team_domains, post->domains);
    }
    contributor->round = contributor->next_round;
    contributor->next_round = OFS_NO_ROUND;
    contributor->posts_seen = 0;
    contributor->step++;
    contributor->state = OFS_PACKING;
    context->comm->activity++;
    return true;
}
