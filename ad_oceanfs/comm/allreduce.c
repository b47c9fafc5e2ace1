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
    reduction->from = -1;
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
    post(comm, topology->node_rank, &reduction->operand);
}

static bool reduce_on_node(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;

    for (; reduction->local_rank < topology->node_size; reduction->local_rank++) {
        if (reduction->local_rank == topology->node_rank)
            continue;
        const struct ofs_operand *operand = posted(comm, reduction->local_rank);
        if (!operand)
            return false;
        if (operand != &blank)
            ofs_operand_add(&reduction->operand, operand);
    }
    return true;
}

/* Whom a node sends to and hears from in a step of recursive doubling, or -1. The first nodes pair
 * up so that a power of two remain: the even one hands its operand over and gets the result back.
 * Returns false after the last step. */
static bool partners(int node, int nodes, int step, int *to, int *from)
{
    int doublings = 31 - __builtin_clz((unsigned)nodes);
    int pairs = nodes - (1 << doublings);
    bool paired = node < 2 * pairs, resting = paired && !(node & 1);

    *to = *from = -1;
    if (step == 0 || step == doublings + 1) {
        if (paired)
            *((step == 0) == resting ? to : from) = node ^ 1;
    } else if (!resting && step <= doublings) {
        int other = (paired ? node >> 1 : node - pairs) ^ (1 << (step - 1));
        *to = *from = other < pairs ? 2 * other + 1 : other + pairs;
    }
    return step <= doublings + 1;
}

static void take_incoming(struct ofs_reduction *reduction, int node)
{
    /* After the first doubling, only the finished result comes from next door. */
    if (reduction->from == (node ^ 1) && reduction->step > 2)
        reduction->operand = reduction->incoming;
    else if (reduction->from > node)
        reduction->operand = ofs_operand_join(reduction->operand, &reduction->incoming);
    else
        reduction->operand = ofs_operand_join(reduction->incoming, &reduction->operand);
}

static bool reduce_across_nodes(struct ofs_reduction *reduction, const struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;
    int tag = OFS_TAG_ALLREDUCE + (int)comm->lane;
    MPI_Status statuses[2];
    int done, to, code = MPI_SUCCESS;

    while (code == MPI_SUCCESS) {
        code = PMPI_Testall(2, reduction->requests, &done, statuses);
        if (code != MPI_SUCCESS)
            break;
        if (!done)
            return false;
        if (reduction->from >= 0)
            take_incoming(reduction, topology->node.index);
        if (!partners(topology->node.index, topology->node.count, reduction->step++, &to,
                      &reduction->from))
            return true;
        if (reduction->from >= 0)
            code = PMPI_Irecv(&reduction->incoming, sizeof reduction->incoming, MPI_BYTE,
                              topology->leaders[reduction->from], tag, comm->mpi,
                              &reduction->requests[0]);
        if (to >= 0 && code == MPI_SUCCESS)
            code = PMPI_Isend(&reduction->operand, sizeof reduction->operand, MPI_BYTE,
                              topology->leaders[to], tag, comm->mpi, &reduction->requests[1]);
    }
    reduction->operand.error = ofs_mpi(code);
    return true;
}

bool ofs_allreduce_poll(struct ofs_reduction *reduction, struct ofs_comm *comm)
{
    const struct ofs_topology *topology = comm->topology;

    if (topology->size == 1)
        return true;
    if (topology->node.count == 1)
        return reduce_on_node(reduction, comm);
    if (!ofs_is_leader(topology)) {
        const struct ofs_operand *result = posted(comm, topology->node_size);
        if (result)
            reduction->operand = *result;
        return result != NULL;
    }
    if (!reduce_on_node(reduction, comm) || !reduce_across_nodes(reduction, comm))
        return false;
    post(comm, topology->node_size, &reduction->operand);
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
