#include "topology.h"
#include "../hints/config_list.h"
#include "../host/collectives.h"
#include "../host/world.h"
#include "../util/text.h"
#include "../util/thread.h"
#include "placement.h"
#include "share.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_BUDGET_BYTES = OFS_MIB,
    MOST_ON_ONE_NODE = 8, /* aggregators by default; more only fight over one client */
};

/* State that lasts only while a topology forms. */
struct forming {
    struct ofs_topology *topology;
    const struct ofs_topology_spec *spec;
    MPI_Comm all, node, leaders;
    int quota;            /* of this node */
    int wanted;           /* in all; 0 for the default */
    int *quotas, *firsts; /* of each node; like the next, only on a leader */
    int *lists;           /* the node's ranks, the leaders and the aggregators */
    ofs_error error;
};

static void check(struct forming *forming, int code)
{
    forming->error = ofs_first_error(forming->error, ofs_mpi(code));
}

static bool all_well(struct forming *forming)
{
    forming->error = ofs_error_on_rank(forming->error, forming->topology->rank);
    check(forming, ofs_reduce_in_place(&forming->error, MPI_MAX, forming->all));
    return !forming->error;
}

static void *allocate(struct forming *forming, int64_t count, size_t bytes)
{
    void *memory = calloc((size_t)count, bytes);

    if (!memory)
        forming->error = ofs_fail(OFS_E_MEMORY);
    return memory;
}

static void prepare_leader(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;

    check(forming, PMPI_Comm_rank(forming->leaders, &topology->node.index));
    check(forming, PMPI_Comm_size(forming->leaders, &topology->node.count));
    if (forming->wanted == 0 && topology->node.count > 1)
        forming->wanted = (int)ofs_min((int64_t)topology->node.count * forming->spec->per_node,
                                       forming->spec->at_most);
    else if (forming->wanted == 0)
        forming->wanted = (int)ofs_clamp(MOST_ON_ONE_NODE * OFS_MIB / topology->memory.buffer_bytes,
                                         1, MOST_ON_ONE_NODE);

    forming->quotas = allocate(forming, topology->node.count, sizeof(int));
    forming->firsts = allocate(forming, topology->node.count, sizeof(int));
    forming->lists = allocate(forming,
                              (int64_t)topology->node_size + topology->node.count +
                                  ofs_min(forming->wanted, topology->size),
                              sizeof(int));
}

static void place_aggregators(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;
    struct ofs_node_facts *node = &topology->node;
    MPI_Comm comm = forming->leaders;
    int *leaders = forming->lists + topology->node_size;

    check(forming, PMPI_Allgather(&topology->rank, 1, MPI_INT, leaders, 1, MPI_INT, comm));
    check(forming, PMPI_Allgather(&forming->quota, 1, MPI_INT, forming->quotas, 1, MPI_INT, comm));
    node->all_aggregators = ofs_placement_spread(forming->quotas, node->count, forming->wanted);
    for (int i = 1; i < node->count; i++)
        forming->firsts[i] = forming->firsts[i - 1] + forming->quotas[i - 1];
    for (int i = 0; i < node->count; i++)
        node->most_aggregators = (int)ofs_max(node->most_aggregators, forming->quotas[i]);
    node->first_aggregator = forming->firsts[node->index];
    node->aggregators = forming->quotas[node->index];
    check(forming,
          PMPI_Allgatherv(forming->lists, node->aggregators, MPI_INT, leaders + node->count,
                          forming->quotas, forming->firsts, MPI_INT, comm));
}

static size_t slot_count(const struct ofs_topology *topology)
{
    return ((size_t)topology->team.size + 1) * 2 * OFS_CHANNELS;
}

static int listed_ranks(const struct ofs_topology *topology)
{
    return topology->node.count + topology->node.all_aggregators + topology->node_size;
}

static int64_t header_bytes(const struct ofs_topology *topology)
{
    size_t lists = sizeof(int) * (size_t)listed_ranks(topology);
    size_t slots = sizeof(struct ofs_slot) * slot_count(topology);

    return ofs_round_up((int64_t)(slots + sizeof(struct ofs_node_count) + lists),
                        topology->page_bytes);
}

static void divide_segment(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;
    struct ofs_slot *slots = (void *)topology->segment.base;

    topology->count = (void *)(slots + slot_count(topology));
    int *lists = (void *)(topology->count + 1), bytes = (int)sizeof(int) * listed_ranks(topology);
    if (ofs_is_leader(topology))
        memcpy(lists, forming->lists, (size_t)bytes);
    if (topology->by_messages)
        check(forming, ofs_broadcast_from(topology->node_size - 1, lists, bytes, forming->node));
    topology->node_ranks = lists;
    topology->leaders = lists + topology->node_size;
    topology->aggregators = topology->leaders + topology->node.count;
    topology->arena = ofs_segment_split(&topology->segment, header_bytes(topology));
}

/* Gets each team a segment. With less memory, calls only take more rounds. */
static ofs_error find_memory(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;

    for (topology->budget_bytes = topology->memory.budget_bytes;;
         topology->budget_bytes = ofs_max(topology->budget_bytes / 16, LEAST_BUDGET_BYTES)) {
        ofs_error failure = ofs_share_segment(
            &topology->segment, header_bytes(topology) + forming->spec->arena_bytes(topology),
            topology->by_messages ? MPI_COMM_NULL : forming->node, forming->all);
        if (ofs_error_cause(failure) != OFS_E_MEMORY ||
            topology->budget_bytes <= LEAST_BUDGET_BYTES)
            return failure;
    }
}

static void warn_of_messages(int rank, ofs_error failure)
{
    char text[400];

    (void)snprintf(text, sizeof text,
                   "ranks on one host cannot share memory (%s), so they exchange data by messages, "
                   "which is slower; if each runs in a container, give them common namespaces, as "
                   "apptainer exec --sharens does",
                   strerror(ofs_error_errno(failure)));
    ofs_warn(rank, "shared memory", text);
}

static void form_teams(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;
    const struct ofs_node_facts *node = &topology->node;

    topology->team = (struct ofs_team){node->index,
                                       node->count,
                                       topology->node_rank,
                                       topology->node_size,
                                       node->first_aggregator,
                                       node->aggregators};
    ofs_error failure = find_memory(forming), error = failure;
    if (failure && ofs_error_cause(failure) != OFS_E_MPI && node->count < topology->size) {
        topology->by_messages = true;
        topology->team =
            (struct ofs_team){.index = topology->rank,
                              .count = topology->size,
                              .size = 1,
                              .first_aggregator = node->first_aggregator + topology->node_rank,
                              .aggregators = ofs_is_aggregator(topology)};
        if (!(error = find_memory(forming)))
            warn_of_messages(topology->rank, failure);
    }
    if (error)
        forming->error = ofs_fail(ofs_error_cause(error));
    else
        divide_segment(forming);
}

static void form_on_nodes(struct forming *forming)
{
    struct ofs_topology *topology = forming->topology;
    bool leader = ofs_is_leader(topology);
    int root = topology->node_size - 1;

    check(forming, PMPI_Comm_split(forming->all, leader ? 0 : MPI_UNDEFINED, topology->rank,
                                   &forming->leaders));
    if (leader && !forming->error)
        prepare_leader(forming);
    if (!all_well(forming))
        return;
    check(forming, PMPI_Gather(&topology->rank, 1, MPI_INT, forming->lists, 1, MPI_INT, root,
                               forming->node));
    if (leader)
        place_aggregators(forming);
    check(forming, ofs_broadcast_from(root, &topology->node, sizeof topology->node, forming->node));
    form_teams(forming);
}

static void end_forming(struct forming *forming)
{
    free(forming->quotas);
    free(forming->firsts);
    free(forming->lists);
    if (forming->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&forming->leaders);
    if (forming->node != MPI_COMM_NULL)
        PMPI_Comm_free(&forming->node);
}

static void apply_config_list(struct forming *forming, const char *list)
{
    struct ofs_topology *topology = forming->topology;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length;

    check(forming, PMPI_Get_processor_name(host, &length));
    int quota = ofs_config_list_quota(list, host, topology->node_size);
    int64_t most = quota;
    check(forming, ofs_reduce_in_place(&most, MPI_MAX, forming->all));
    topology->list_ignored = most <= 0;
    if (most > 0) {
        forming->quota = quota;
        forming->wanted = forming->wanted ? forming->wanted : topology->size;
    }
}

static void share_cores(struct forming *forming)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    check(forming,
          ofs_reduce_words(&cores, sizeof cores / sizeof(int64_t), MPI_BOR, forming->node));
    ofs_threads_add_cores(&cores);
}

static void form(struct forming *forming, const char *config_list)
{
    struct ofs_topology *topology = forming->topology;

    check(forming, PMPI_Comm_split_type(forming->all, MPI_COMM_TYPE_SHARED, topology->rank,
                                        MPI_INFO_NULL, &forming->node));
    /* One rank may be out of communicators or memory when the others are not. */
    if (!all_well(forming))
        return;
    check(forming, PMPI_Comm_rank(forming->node, &topology->node_rank));
    check(forming, PMPI_Comm_size(forming->node, &topology->node_size));
    topology->spans_hosts = topology->node_size < topology->size;
    topology->host = topology->rank;
    check(forming, ofs_broadcast_from(0, &topology->host, sizeof topology->host, forming->node));
    share_cores(forming);
    forming->quota = topology->node_size;
    if (*config_list)
        apply_config_list(forming, config_list);
    form_on_nodes(forming);
}

ofs_error ofs_topology_form(MPI_Comm comm, struct ofs_topology_spec spec, uint64_t id,
                            struct ofs_topology **formed)
{
    static const int only_rank = 0;
    struct ofs_topology topology = {
        .id = id,
        .leaders = &only_rank,
        .aggregators = &only_rank,
        .node_ranks = &only_rank,
        .spec_hash = ofs_topology_spec_hash(spec),
        .node_size = 1,
        .node = {.count = 1, .aggregators = 1, .all_aggregators = 1, .most_aggregators = 1},
        .team = {.count = 1, .size = 1, .aggregators = 1},
        .page_bytes = ofs_page_bytes(),
        .budget_bytes = spec.memory.budget_bytes,
        .memory = spec.memory};
    struct forming forming = {.topology = &topology,
                              .spec = &spec,
                              .all = comm,
                              .node = MPI_COMM_NULL,
                              .leaders = MPI_COMM_NULL,
                              .wanted = spec.aggregators};

    *formed = NULL;
    check(&forming, PMPI_Comm_rank(comm, &topology.rank));
    check(&forming, PMPI_Comm_size(comm, &topology.size));
    if (topology.size > 1) {
        /* Blocking calls go on a copy that is soon freed, for the reason in collectives.h. */
        MPI_Request request;
        if (ofs_finish_request(PMPI_Comm_idup(comm, &forming.all, &request), &request))
            return ofs_fail(OFS_E_MPI);
        form(&forming, spec.config_list);
        end_forming(&forming);
    }
    *formed = allocate(&forming, 1, sizeof topology);

    /* MPI promises no order for memory that is not its own, such as the leader's lists. */
    atomic_thread_fence(memory_order_release);
    bool well = all_well(&forming);
    atomic_thread_fence(memory_order_acquire);
    if (forming.all != comm)
        PMPI_Comm_free(&forming.all);
    if (well && *formed) {
        **formed = topology;
        return OFS_OK;
    }
    ofs_segment_free(&topology.segment);
    ofs_segment_free(&topology.arena);
    free(*formed);
    *formed = NULL;
    return forming.error;
}

void ofs_topology_free(struct ofs_topology *topology)
{
    if (!topology)
        return;
    ofs_segment_free(&topology->segment);
    ofs_segment_free(&topology->arena);
    free(topology);
}

uint64_t ofs_topology_spec_hash(struct ofs_topology_spec spec)
{
    int64_t numbers[] = {spec.aggregators, spec.per_node, spec.at_most};
    uint64_t hash =
        ofs_hash(ofs_hash(0, numbers, sizeof numbers), &spec.memory, sizeof spec.memory);

    return ofs_hash(hash, spec.config_list, strlen(spec.config_list));
}

ofs_error ofs_count_hosts(MPI_Comm comm, int *hosts)
{
    MPI_Comm node = MPI_COMM_NULL;
    int local_rank = 0,
        code = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);

    if (code == MPI_SUCCESS)
        code = PMPI_Comm_rank(node, &local_rank) | PMPI_Comm_free(&node);

    int64_t firsts = local_rank == 0;
    code |= ofs_reduce_in_place(&firsts, MPI_SUM, comm);
    *hosts = (int)firsts;
    return code == MPI_SUCCESS ? OFS_OK : ofs_fail(OFS_E_COMMUNICATOR);
}
