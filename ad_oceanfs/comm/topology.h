/* The ranks of a file as nodes, leaders and aggregators, with each node's shared memory.
 *
 * A node is the ranks of one host. Its first ranks are its aggregators and its last is its leader,
 * so that file I/O and sending overlap. A team is the ranks that share memory: a node or, where
 * that fails, each rank alone. Nodes decide who does I/O and who owns a block, and teams only how
 * the data travels.
 *
 * What grows with the job is held once a team. A topology keeps no MPI object, so it can wait in a
 * pool for the next file of the same ranks and needs no finalizing. */
#ifndef OFS_TOPOLOGY_H
#define OFS_TOPOLOGY_H

#include "../host/host.h"
#include "../util/arith.h"
#include "../util/count.h"
#include "../util/pages.h"
#include "segment.h"

#include <stdatomic.h>

/* An atomic that needs a lock would keep it in one process. */
_Static_assert(ATOMIC_BOOL_LOCK_FREE + ATOMIC_LONG_LOCK_FREE + ATOMIC_LLONG_LOCK_FREE == 3 * 2,
               "processes share atomics");

/* What a team's arena, the part of its shared memory for two-phase I/O, is made for. */
struct ofs_memory_spec {
    int64_t buffer_bytes, budget_bytes;
    int round_chunks, depth; /* at most */
};

struct ofs_topology;

/* What a topology is formed for. */
struct ofs_topology_spec {
    int aggregators;         /* 0 for the default, which is */
    int per_node, at_most;   /* so many on each of several nodes, up to so many in all */
    const char *config_list; /* empty for none */
    struct ofs_memory_spec memory;
    int64_t (*arena_bytes)(const struct ofs_topology *topology);
};

/* Allreduces come in order within a channel. Ranks can agree on a call in one while a write goes on
 * in the other. */
enum ofs_channel {
    OFS_IO_CHANNEL,
    OFS_CALL_CHANNEL,
    OFS_CHANNELS
};

/* What ranks put together in an allreduce. */
struct ofs_operand {
    ofs_error error;
    int64_t values[16];
};

/* One rank's part in an allreduce. Each has two a channel, used in turn, on cache lines of their
 * own. */
struct ofs_slot {
    _Alignas(OFS_LINE_BYTES) _Atomic uint64_t mark; /* the allreduce's number */
    struct ofs_operand operand;
};

/* The shared file pointer's place in memory that all ranks share. */
struct ofs_node_count {
    _Alignas(OFS_LINE_BYTES) atomic_bool busy;
    struct ofs_count count;
};

/* The same on all ranks of a node. */
struct ofs_node_facts {
    int index, count; /* of this node; of nodes */
    int first_aggregator, aggregators;
    int all_aggregators, most_aggregators; /* in the job; on any one node */
};

struct ofs_team {
    int index, count; /* of this team; of teams */
    int rank, size;
    int first_aggregator, aggregators;
};

struct ofs_topology {
    uint64_t id, spec_hash;
    int rank, size;
    int node_rank, node_size;
    struct ofs_node_facts node;
    struct ofs_team team;
    int host; /* the first rank on this rank's host */
    bool spans_hosts;
    bool by_messages;  /* shared memory failed, so each rank is a team */
    bool list_ignored; /* cb_config_list matched no host */
    uint64_t allreduces[OFS_CHANNELS];

    struct ofs_memory_spec memory;
    int64_t budget_bytes;     /* of a node; less than the spec's if that much could not be had */
    int64_t page_bytes;       /* on this host */
    struct ofs_segment arena; /* open only while the file keeps buffers */
    int64_t reserved_bytes;   /* of the node's budget, for this rank's part of that */
    struct ofs_segment segment;
    /* The rest lies in the segment. */
    const int *leaders, *aggregators, *node_ranks; /* ranks in the file's communicator */
    struct ofs_node_count *count;
};

/* Collective, and all ranks get the same error. `id` must be new. */
ofs_error ofs_topology_form(MPI_Comm comm, struct ofs_topology_spec spec, uint64_t id,
                            struct ofs_topology **topology);
void ofs_topology_free(struct ofs_topology *topology);
uint64_t ofs_topology_spec_hash(struct ofs_topology_spec spec);

/* Collective. */
ofs_error ofs_count_hosts(MPI_Comm comm, int *hosts);

/* Whether all the ranks share one piece of memory, and so need no MPI to reach each other. */
static inline bool ofs_all_share_memory(const struct ofs_topology *topology)
{
    return topology->team.count == 1;
}

static inline bool ofs_is_leader(const struct ofs_topology *topology)
{
    return topology->node_rank == topology->node_size - 1;
}

static inline bool ofs_leads_team(const struct ofs_topology *topology)
{
    return topology->team.rank == topology->team.size - 1;
}

/* The rank that sends for a team. */
static inline int ofs_team_leader(const struct ofs_topology *topology, int team)
{
    return topology->by_messages ? team : topology->leaders[team];
}

static inline bool ofs_is_aggregator(const struct ofs_topology *topology)
{
    return topology->node_rank < topology->node.aggregators;
}

/* Slot team.size holds the leader's result. */
static inline struct ofs_slot *ofs_topology_slot(const struct ofs_topology *topology,
                                                 enum ofs_channel channel, int local_rank)
{
    size_t pair = channel * ((size_t)topology->team.size + 1) + (size_t)local_rank;

    return (struct ofs_slot *)(void *)topology->segment.base + 2 * pair +
           (topology->allreduces[channel] & 1);
}

#endif
