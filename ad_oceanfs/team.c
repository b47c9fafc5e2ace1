#include "team.h"
#include "placement.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    MOST_ON_ONE_NODE = 8, /* aggregators by default; more only fight over one client */
};

/* State that lasts only while a team forms. */
struct forming {
    struct ofs_team *team;
    MPI_Comm all, node, delegates;
    int quota;  /* of this node */
    int wanted; /* in all; 0 for the default */
    int *quotas, *firsts, *node_ranks;
    ofs_error error;
};

static void check(struct forming *forming, int code)
{
    forming->error = ofs_first_error(forming->error, ofs_mpi(code));
}

static bool all_well(struct forming *forming)
{
    forming->error = ofs_error_on_rank(forming->error, forming->team->rank);
    check(forming,
          PMPI_Allreduce(MPI_IN_PLACE, &forming->error, 1, MPI_INT64_T, MPI_MAX, forming->all));
    return !forming->error;
}

static void *allocate(struct forming *forming, int64_t count, size_t bytes)
{
    void *memory = calloc((size_t)count, bytes);

    if (!memory)
        forming->error = ofs_fail(OFS_E_MEMORY);
    return memory;
}

static void prepare_delegate(struct forming *forming)
{
    struct ofs_team *team = forming->team;

    check(forming, PMPI_Comm_rank(forming->delegates, &team->node.index));
    check(forming, PMPI_Comm_size(forming->delegates, &team->node.count));
    if (forming->wanted == 0 && team->node.count > 1)
        forming->wanted = team->node.count;
    else if (forming->wanted == 0)
        forming->wanted =
            (int)ofs_clamp(MOST_ON_ONE_NODE * OFS_MIB / team->window_bytes, 1, MOST_ON_ONE_NODE);

    forming->quotas = allocate(forming, team->node.count, sizeof(int));
    forming->firsts = allocate(forming, team->node.count, sizeof(int));
    forming->node_ranks = allocate(forming, team->node_size, sizeof(int));
    team->delegates = allocate(forming, team->node.count, sizeof(int));
    team->aggregators = allocate(forming, ofs_min(forming->wanted, team->size), sizeof(int));
    team->batch = allocate(forming, team->node_size, sizeof(struct ofs_parcel *));
    team->places = allocate(forming, team->node_size, sizeof(MPI_Aint));
    team->lengths = allocate(forming, team->node_size, sizeof(int));
}

static void place_aggregators(struct forming *forming)
{
    struct ofs_team *team = forming->team;
    struct ofs_node_facts *node = &team->node;
    MPI_Comm comm = forming->delegates;

    check(forming, PMPI_Allgather(&team->rank, 1, MPI_INT, team->delegates, 1, MPI_INT, comm));
    check(forming, PMPI_Allgather(&forming->quota, 1, MPI_INT, forming->quotas, 1, MPI_INT, comm));
    node->all_aggregators = ofs_placement_spread(forming->quotas, node->count, forming->wanted);
    for (int i = 1; i < node->count; i++)
        forming->firsts[i] = forming->firsts[i - 1] + forming->quotas[i - 1];
    node->first_aggregator = forming->firsts[node->index];
    node->aggregators = forming->quotas[node->index];
    check(forming,
          PMPI_Allgatherv(forming->node_ranks, node->aggregators, MPI_INT, team->aggregators,
                          forming->quotas, forming->firsts, MPI_INT, comm));
}

static int64_t lay_out_segment(struct ofs_team *team)
{
    int64_t window = team->window_bytes;
    int64_t ballots = 2 * ((int64_t)team->node_size + 1) * (int64_t)sizeof(struct ofs_ballot);

    team->slot_bytes = ofs_round_up(window + 128 + ofs_coverage_bytes(window), PAGE_BYTES);
    /* A rank's share of a round is one window when the load is even. Runs take the rest. */
    if (team->node.count > 1)
        team->box_bytes =
            ofs_round_up(ofs_min(2 * window, window + 2 * OFS_MIB) + 256 * OFS_KIB, PAGE_BYTES);
    team->slots_at = ofs_round_up(ballots + (int64_t)sizeof(struct ofs_node_count), PAGE_BYTES);
    team->outboxes_at = team->slots_at + 2 * team->slot_bytes * team->node.aggregators;
    team->lanes_at = team->outboxes_at + team->box_bytes * team->node_size;
    return team->lanes_at + OFS_LANES * team->box_bytes * team->node.aggregators;
}

/* Returns whether every node has its memory. */
static bool share_memory(struct forming *forming)
{
    struct ofs_team *team = forming->team;
    int64_t bytes = lay_out_segment(team);
    struct ofs_ticket ticket = {.fd = -1};
    int mapped = false;

    if (team->node_size == 1)
        mapped = ofs_segment_private(&team->segment, bytes);
    else if (team->node_rank == 0)
        mapped = ofs_segment_create(&team->segment, bytes, &ticket);
    check(forming, PMPI_Bcast(&ticket, sizeof ticket, MPI_BYTE, 0, forming->node));
    if (team->node_rank > 0 && ticket.fd >= 0)
        mapped = ofs_segment_attach(&team->segment, bytes, &ticket);
    check(forming, PMPI_Allreduce(MPI_IN_PLACE, &mapped, 1, MPI_INT, MPI_MIN, forming->all));
    if (team->node_rank == 0)
        ofs_ticket_withdraw(&ticket);
    return mapped;
}

static void empty_team(struct ofs_team *team)
{
    ofs_segment_free(&team->segment);
    free(team->delegates);
    free(team->aggregators);
    free(team->batch);
    free(team->places);
    free(team->lengths);
    team->delegates = team->aggregators = team->lengths = NULL;
    team->batch = NULL;
    team->places = NULL;
}

/* Forms the team over forming->node, which it frees. Returns whether it got its memory. */
static bool form_on_nodes(struct forming *forming)
{
    struct ofs_team *team = forming->team;
    bool delegate = ofs_is_delegate(team), mapped = false;
    int seat = team->node_size - 1;

    check(forming, PMPI_Comm_split(forming->all, delegate ? 0 : MPI_UNDEFINED, team->rank,
                                   &forming->delegates));
    if (delegate && !forming->error)
        prepare_delegate(forming);
    if (all_well(forming)) {
        check(forming, PMPI_Gather(&team->rank, 1, MPI_INT, forming->node_ranks, 1, MPI_INT, seat,
                                   forming->node));
        if (delegate)
            place_aggregators(forming);
        check(forming, PMPI_Bcast(&team->node, sizeof team->node, MPI_BYTE, seat, forming->node));
        mapped = share_memory(forming);
    }
    free(forming->quotas);
    free(forming->firsts);
    free(forming->node_ranks);
    forming->quotas = forming->firsts = forming->node_ranks = NULL;
    if (forming->delegates != MPI_COMM_NULL)
        PMPI_Comm_free(&forming->delegates);
    if (forming->node != MPI_COMM_NULL)
        PMPI_Comm_free(&forming->node);
    return mapped;
}

static void apply_config_list(struct forming *forming, const char *list)
{
    struct ofs_team *team = forming->team;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length, most = 0;

    check(forming, PMPI_Get_processor_name(host, &length));
    int quota = ofs_placement_quota(list, host, team->node_size);
    check(forming, PMPI_Allreduce(&quota, &most, 1, MPI_INT, MPI_MAX, forming->all));
    team->list_ignored = most <= 0;
    if (most > 0) {
        forming->quota = quota;
        forming->wanted = forming->wanted ? forming->wanted : team->size;
    }
}

static void form(struct forming *forming, const char *config_list)
{
    struct ofs_team *team = forming->team;

    check(forming, PMPI_Comm_split_type(forming->all, MPI_COMM_TYPE_SHARED, team->rank,
                                        MPI_INFO_NULL, &forming->node));
    if (forming->error)
        return;
    check(forming, PMPI_Comm_rank(forming->node, &team->node_rank));
    check(forming, PMPI_Comm_size(forming->node, &team->node_size));
    team->spans_hosts = team->node_size < team->size;
    team->host = team->rank;
    check(forming, PMPI_Bcast(&team->host, 1, MPI_INT, 0, forming->node));
    forming->quota = team->node_size;
    if (*config_list)
        apply_config_list(forming, config_list);
    if (form_on_nodes(forming) || !all_well(forming))
        return;

    /* Without shared memory each rank is a node of its own. The aggregators stay the same. */
    forming->quota = ofs_is_aggregator(team);
    forming->wanted = team->node.all_aggregators;
    empty_team(team);
    team->by_messages = true;
    team->node_rank = 0;
    team->node_size = 1;
    check(forming, PMPI_Comm_split(forming->all, team->rank, 0, &forming->node));
    if (!form_on_nodes(forming))
        forming->error = ofs_first_error(forming->error, ofs_fail(OFS_E_MEMORY));
}

ofs_error ofs_team_form(MPI_Comm comm, struct ofs_team_order order, uint64_t id,
                        struct ofs_team **formed)
{
    struct ofs_team team = {.id = id,
                            .order_hash = ofs_team_order_hash(order),
                            .node_size = 1,
                            .node = {.count = 1, .aggregators = 1, .all_aggregators = 1},
                            .window_bytes = order.window_bytes};
    struct forming forming = {.team = &team,
                              .all = comm,
                              .node = MPI_COMM_NULL,
                              .delegates = MPI_COMM_NULL,
                              .wanted = order.aggregators};

    check(&forming, PMPI_Comm_rank(comm, &team.rank));
    check(&forming, PMPI_Comm_size(comm, &team.size));
    if (team.size > 1)
        form(&forming, order.config_list);
    *formed = allocate(&forming, 1, sizeof team);
    if (all_well(&forming) && *formed) {
        **formed = team;
        return OFS_OK;
    }
    empty_team(&team);
    free(*formed);
    *formed = NULL;
    return forming.error;
}

void ofs_team_free(struct ofs_team *team)
{
    if (team)
        empty_team(team);
    free(team);
}

struct ofs_team_order ofs_team_order(const struct ofs_hints *hints)
{
    return (struct ofs_team_order){hints->values[OFS_WINDOW_SIZE], (int)hints->values[OFS_CB_NODES],
                                   hints->config_list};
}

uint64_t ofs_team_order_hash(struct ofs_team_order order)
{
    int64_t numbers[] = {order.window_bytes, order.aggregators};

    return ofs_hash(ofs_hash(0, numbers, sizeof numbers), order.config_list,
                    strlen(order.config_list));
}
