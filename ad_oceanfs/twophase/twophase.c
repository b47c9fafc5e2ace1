#include "twophase.h"

void ofs_twophase_begin(struct ofs_twophase *twophase, struct ofs_twophase_call call,
                        const struct ofs_transfer *transfer)
{
    const struct ofs_topology *topology = call.comm->topology;
    struct ofs_context *context = &twophase->context;
    int64_t sizes = call.domains->block_bytes.value | call.arena->buffer_bytes | OFS_COARSEST_GRAIN;
    int domain = ofs_domain_of(call.domains, topology->team.first_aggregator + topology->team.rank);

    *context = (struct ofs_context){call.comm, call.arena, .direction = transfer->direction,
                                    .shift = __builtin_ctzll(call.grain | (uint64_t)sizes),
                                    .serial = topology->allreduces[call.comm->channel]};
    ofs_plan_init(&context->plan, call.domains, call.arena->buffer_bytes, call.arena->round_chunks,
                  call.buffering.spread);
    ofs_contributor_begin(&twophase->contributor, context, transfer);

    twophase->sends = ofs_leads_team(topology) && !ofs_all_share_memory(topology);
    if (twophase->sends)
        ofs_sender_begin(&twophase->sender, context);
    twophase->aggregates =
        ofs_is_aggregator(topology) && ofs_plan_chunks(&context->plan, domain) > 0;
    twophase->aggregator.eof = OFS_LIMIT;
    twophase->aggregator.covered_bytes = 0;
    twophase->received = !twophase->aggregates;
    twophase->contributed = false;
    if (twophase->aggregates) {
        ofs_receiver_begin(&twophase->receiver, context, domain);
        ofs_aggregator_begin(&twophase->aggregator, context, domain, call.buffering);
    }
}

static void end_step(struct ofs_twophase *twophase)
{
    struct ofs_contributor *contributor = &twophase->contributor;
    struct ofs_comm *comm = twophase->context.comm;
    int64_t round = contributor->round;

    if (!ofs_end_step(contributor, &twophase->context))
        return;
    if (twophase->sends)
        ofs_sender_send(&twophase->sender, &twophase->context, round, contributor->round,
                        contributor->team_domains);
    comm->stats->counts[OFS_N_ROUNDS] += comm->topology->rank == 0 && contributor->round != round;
}

static bool aggregate(struct ofs_twophase *twophase)
{
    if (!twophase->aggregates)
        return true;

    twophase->received = ofs_receiver_poll(&twophase->receiver, &twophase->context);

    bool stored =
        ofs_aggregator_poll(&twophase->aggregator, &twophase->context,
                            ofs_min(twophase->contributor.round, twophase->receiver.round));
    return twophase->received && stored;
}

bool ofs_twophase_poll(struct ofs_twophase *twophase)
{
    struct ofs_context *context = &twophase->context;

    for (;;) {
        uint64_t activity = context->comm->activity;

        end_step(twophase);
        if (twophase->sends)
            ofs_sender_poll(&twophase->sender, context);
        twophase->contributed = ofs_contribute(&twophase->contributor, context);
        if (aggregate(twophase) && twophase->contributed)
            return true;
        if (activity == context->comm->activity)
            return false;
    }
}

bool ofs_twophase_is_exchanged(const struct ofs_twophase *twophase)
{
    const struct ofs_aggregator *aggregator = &twophase->aggregator;

    return twophase->contributed && twophase->received &&
           (!twophase->aggregates || aggregator->retired == aggregator->chunks);
}
