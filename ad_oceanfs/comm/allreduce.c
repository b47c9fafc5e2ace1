#include "allreduce.h"

#include <string.h>

static const struct ofs_operand blank = OFS_BLANK_OPERAND;

/* Most allreduces only say that all is well, and then one word is all that passes between cores. */
static inline void post(const struct ofs_comm *comm, int local_rank,
                        const struct ofs_operand *operand)
{
    struct ofs_slot *slot = ofs_topology_slot(comm->topology, comm->lane, local_rank);
    bool filled = operand != &blank && memcmp(operand, &blank, sizeof blank) != 0;

    if (filled)
        slot->operand = *operand;
    atomic_store_explicit(&slot->mark, comm->topology->allreduces[comm->lane] << 1 | filled,
                          memory_order_release);
}

static const struct ofs_operand *posted(const struct ofs_comm *comm, int local_rank)
{
    struct ofs_slot *slot = ofs_topology_slot(comm->topology, comm->lane, local_rank);
    uint64_t mark = atomic_load_explicit(&slot->mark, memory_order_acquire);

    if (mark >> 1 != comm->topology->allreduces[comm->lane])
        return NULL;
    return mark & 1 ? &slot->operand : &blank;
}

static void begin(struct ofs_reduction *reduction, const struct ofs_operand *operand)
{
    reduction->operand = *operand;
    reduction->local_rank = reduction->step = 0;
    reduction->arrival = OFS_NOTHING;
    reduction->requests[0] = reduction->requests[1] = MPI_REQUEST_NULL;
}

void ofs_allreduce_start(struct ofs_reduction *reduction, struct ofs_comm *comm,
                         const struct ofs_operand *operand)
{
    struct ofs_topology *topology = comm->topology;

    begin(reduction, operand);
    if (topology->size == 1)
        return;
    reduction->operand.error = ofs_error_on_rank(operand->error, topology->rank);
    reduction->operand.warning = ofs_error_on_rank(operand->warning, topology->rank);
    topology->allreduces[comm->lane]++;
    comm->activity++;
    comm->stats->counts[OFS_N_ALLREDUCES] += topology->rank == 0;
    post(comm, topology->team.rank, &reduction->operand);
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
        if (operand != &blank)
            ofs_operand_add(&reduction->operand, operand);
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
    if (reduction->arrival == OFS_OF_THIS_NODE)
        ofs_operand_add(&reduction->operand, &reduction->incoming);
    else if (reduction->arrival == OFS_OF_EARLIER_NODES)
        reduction->operand = ofs_operand_join(reduction->incoming, &reduction->operand);
    else if (reduction->arrival == OFS_OF_LATER_NODES)
        reduction->operand = ofs_operand_join(reduction->operand, &reduction->incoming);
    else if (reduction->arrival == OFS_RESULT)
        reduction->operand = reduction->incoming;
}

static bool reduce_by_messages(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    int tag = OFS_TAG_ALLREDUCE + (int)comm->lane;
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

bool ofs_allreduce_poll(struct ofs_reduction *reduction, struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;

    if (topology->size == 1)
        return true;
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
    post(comm, topology->team.size, &reduction->operand);
    return true;
}

struct blocking {
    struct ofs_comm *comm;
    struct ofs_reduction reduction;
};

static bool poll_blocking(void *state)
{
    struct blocking *blocking = state;

    return ofs_allreduce_poll(&blocking->reduction, blocking->comm);
}

ofs_error ofs_allreduce(struct ofs_comm *comm, struct ofs_operand *operand)
{
    struct blocking blocking = {.comm = comm};

    ofs_allreduce_start(&blocking.reduction, comm, operand);
    ofs_wait(comm, poll_blocking, &blocking);
    *operand = blocking.reduction.operand;
    return operand->error;
}

ofs_error ofs_agree(struct ofs_comm *comm, ofs_error error)
{
    struct ofs_operand operand = ofs_operand(error);

    return ofs_allreduce(comm, &operand);
}
