#include "allreduce.h"

#include <string.h>

static void post(const struct ofs_comm *comm, int local_rank, const struct ofs_reduction *reduction)
{
    struct ofs_slot *slot = ofs_topology_slot(comm->topology, comm->channel, local_rank);

    memcpy(&slot->operand, &reduction->operand, sizeof(ofs_error) + reduction->values.bytes);
    atomic_store_explicit(&slot->mark, comm->topology->allreduces[comm->channel],
                          memory_order_release);
}

static const struct ofs_operand *posted(const struct ofs_comm *comm, int local_rank)
{
    struct ofs_slot *slot = ofs_topology_slot(comm->topology, comm->channel, local_rank);
    uint64_t mark = atomic_load_explicit(&slot->mark, memory_order_acquire);

    return mark == comm->topology->allreduces[comm->channel] ? &slot->operand : NULL;
}

void ofs_allreduce_start(struct ofs_reduction *reduction, struct ofs_comm *comm, ofs_error error,
                         struct ofs_values values)
{
    struct ofs_topology *topology = comm->topology;

    reduction->values = values;
    reduction->operand = (struct ofs_operand){.error = error};
    if (topology->size == 1)
        return;
    reduction->operand.error = ofs_error_on_rank(error, topology->rank);
    if (values.data)
        memcpy(reduction->operand.values, values.data, values.bytes);
    reduction->local_rank = reduction->step = 0;
    reduction->arrival = OFS_NOTHING;
    reduction->requests[0] = reduction->requests[1] = MPI_REQUEST_NULL;
    topology->allreduces[comm->channel]++;
    comm->activity++;
    comm->stats->counts[OFS_N_ALLREDUCES] += topology->rank == 0;
    post(comm, topology->team.rank, reduction);
}

static void add(const struct ofs_reduction *reduction, struct ofs_operand *sum,
                const struct ofs_operand *other, bool of_later_nodes)
{
    sum->error = ofs_max(sum->error, other->error);
    if (reduction->values.data)
        reduction->values.combine(sum->values, other->values, of_later_nodes);
}

static bool reduce_in_team(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;

    for (; reduction->local_rank < topology->team.size; reduction->local_rank++) {
        if (reduction->local_rank == topology->team.rank)
            continue;
        const struct ofs_operand *operand = posted(comm, reduction->local_rank);
        if (!operand)
            return false;
        add(reduction, &reduction->operand, operand, false);
    }
    return true;
}

/* A rank sends its operand to one rank and hears from one, either of which may be -1. */
struct step {
    int to, from;
    enum ofs_arrival arrival;
};

/* Recursive doubling. The first nodes pair up so that a power of two remain: the even one hands its
 * operand over in the first step, and gets the result back in the last. */
static struct step step_across_nodes(const struct ofs_topology *topology, int number, int doublings)
{
    int node = topology->node.index, pairs = topology->node.count - (1 << doublings);
    bool paired = node < 2 * pairs, resting = paired && !(node & 1);

    if (number == 0 || number > doublings) {
        if (!paired)
            return (struct step){-1, -1, OFS_NOTHING};
        if ((number == 0) == resting)
            return (struct step){topology->leaders[node ^ 1], -1, OFS_NOTHING};
        return (struct step){-1, topology->leaders[node ^ 1],
                             resting ? OFS_RESULT : OFS_OF_EARLIER_NODES};
    }
    if (resting)
        return (struct step){-1, -1, OFS_NOTHING};

    int other = (paired ? node >> 1 : node - pairs) ^ (1 << (number - 1));
    other = other < pairs ? 2 * other + 1 : other + pairs;
    return (struct step){topology->leaders[other], topology->leaders[other],
                         other < node ? OFS_OF_EARLIER_NODES : OFS_OF_LATER_NODES};
}

/* Returns false after the last step. Without shared memory, a leader first hears from each other
 * rank of its node, and tells each the result at the end. */
static bool find_step(const struct ofs_topology *topology, int number, struct step *step)
{
    int doublings = 31 - __builtin_clz((unsigned)topology->node.count);
    int others = topology->node_size - topology->team.size, across = others + doublings + 2;

    if (!ofs_is_leader(topology)) {
        int leader = topology->leaders[topology->node.index];
        *step = (struct step){leader, leader, OFS_RESULT};
        return number == 0;
    }
    if (number < others)
        *step = (struct step){-1, topology->node_ranks[number], OFS_OF_THIS_NODE};
    else if (number < across)
        *step = step_across_nodes(topology, number - others, doublings);
    else if (number < across + others)
        *step = (struct step){topology->node_ranks[number - across], -1, OFS_NOTHING};
    else
        return false;
    return true;
}

static void take_incoming(struct ofs_reduction *reduction)
{
    enum ofs_arrival arrival = reduction->arrival;

    if (arrival == OFS_OF_THIS_NODE || arrival == OFS_OF_LATER_NODES)
        add(reduction, &reduction->operand, &reduction->incoming, arrival == OFS_OF_LATER_NODES);
    if (arrival == OFS_OF_EARLIER_NODES)
        add(reduction, &reduction->incoming, &reduction->operand, true);
    if (arrival == OFS_OF_EARLIER_NODES || arrival == OFS_RESULT)
        reduction->operand = reduction->incoming;
}

static bool reduce_by_messages(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    int tag = OFS_TAG_ALLREDUCE + (int)comm->channel;
    MPI_Status statuses[2];
    struct step step;
    int done, code = MPI_SUCCESS;

    while (code == MPI_SUCCESS) {
        code = PMPI_Testall(2, reduction->requests, &done, statuses);
        if (code != MPI_SUCCESS)
            break;
        if (!done)
            return false;
        take_incoming(reduction);
        if (!find_step(comm->topology, reduction->step++, &step))
            return true;
        reduction->arrival = step.arrival;
        if (step.from >= 0)
            code = PMPI_Irecv(&reduction->incoming, sizeof reduction->incoming, MPI_BYTE, step.from,
                              tag, comm->mpi, &reduction->requests[0]);
        if (step.to >= 0 && code == MPI_SUCCESS)
            code = PMPI_Isend(&reduction->operand, sizeof reduction->operand, MPI_BYTE, step.to,
                              tag, comm->mpi, &reduction->requests[1]);
    }
    reduction->operand.error = ofs_mpi(code);
    return true;
}

static bool reduce(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;

    if (ofs_all_share_memory(topology))
        return reduce_in_team(reduction, comm);
    if (!ofs_leads_team(topology)) {
        const struct ofs_operand *result = posted(comm, topology->team.size);
        if (result)
            reduction->operand = *result;
        return result != NULL;
    }
    if (!reduce_in_team(reduction, comm) || !reduce_by_messages(reduction, comm))
        return false;
    post(comm, topology->team.size, reduction);
    return true;
}

bool ofs_allreduce_poll(struct ofs_reduction *reduction, struct ofs_comm *comm, ofs_error *error)
{
    if (comm->topology->size > 1) {
        if (!reduce(reduction, comm))
            return false;
        if (reduction->values.data)
            memcpy(reduction->values.data, reduction->operand.values, reduction->values.bytes);
    }
    *error = reduction->operand.error;
    comm->activity++;
    return true;
}

struct blocking {
    struct ofs_comm *comm;
    ofs_error error;
    struct ofs_reduction reduction;
};

static enum ofs_poll poll_blocking(void *state)
{
    struct blocking *blocking = state;

    return ofs_allreduce_poll(&blocking->reduction, blocking->comm, &blocking->error) ? OFS_DONE
                                                                                      : OFS_STILL;
}

ofs_error ofs_allreduce(struct ofs_comm *comm, ofs_error error, struct ofs_values values)
{
    struct blocking blocking;
    enum ofs_phase outer = ofs_enter(comm->stats, OFS_T_WAIT);

    blocking.comm = comm;
    ofs_allreduce_start(&blocking.reduction, comm, error, values);
    ofs_wait(comm->mpi, ofs_all_share_memory(comm->topology), poll_blocking, &blocking);
    ofs_enter(comm->stats, outer);
    return blocking.error;
}

ofs_error ofs_agree(struct ofs_comm *comm, ofs_error error)
{
    return ofs_allreduce(comm, error, (struct ofs_values){0});
}

static void combine_flags(void *sum, const void *other, bool unused)
{
    (void)unused;
    *(uint64_t *)sum |= *(const uint64_t *)other;
}

ofs_error ofs_agree_on_flags(struct ofs_comm *comm, ofs_error error, uint64_t *flags)
{
    return ofs_allreduce(comm, error, OFS_VALUES(flags, combine_flags));
}

static void combine_ranges(void *sum, const void *other, bool unused)
{
    struct ofs_range *range = sum;

    (void)unused;
    *range = ofs_bounds(*range, *(const struct ofs_range *)other);
}

ofs_error ofs_agree_on_bounds(struct ofs_comm *comm, ofs_error error, int64_t value,
                              struct ofs_range *bounds)
{
    *bounds = (struct ofs_range){value, value};
    return ofs_allreduce(comm, error, OFS_VALUES(bounds, combine_ranges));
}
