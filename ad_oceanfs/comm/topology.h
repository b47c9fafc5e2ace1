/* The ranks of a file as nodes, leaders and aggregators, with each node's shared memory.
 *
 * A node's first ranks are its aggregators and its last is its leader, so that file I/O and
 * sending overlap. What grows with the job is held once a node. A topology keeps no MPI
 * object, so it can wait in a pool for the next file of the same ranks and needs no finalizing. */
#ifndef OFS_TOPOLOGY_H
#define OFS_TOPOLOGY_H

#include "../hints/hints.h"
#include "../host/host.h"
#include "../twophase/packet.h"
#include "operand.h"
#include "segment.h"

enum {
    OFS_LANES = 2 /* messages that an aggregator receives at once */
};

/* What a topology is formed for. */
struct ofs_topology_order {
    int64_t buffer_bytes;
    int aggregators;         /* 0 for the default */
    const char *config_list; /* empty for none */
};

/* One rank's part in an allreduce. Each has two, used in turn, on cache lines of their own. */
struct ofs_slot {
    _Alignas(
        128) _Atomic uint64_t mark; /* twice the allreduce's number, plus 1 if `operand` counts */
    struct ofs_operand operand;
};

struct ofs_outbox {
    _Alignas(128) _Atomic uint64_t reduction; /* before which its packets must go */
    int64_t used_bytes;
    int64_t sent_bytes; /* the leader's to change */
    _Alignas(128) char packets[];
};

/* The shared file pointer, and its place in the memory of a job on one node. */
struct ofs_count {
    uint64_t epoch;
    int64_t position;
};

struct ofs_node_count {
    _Alignas(128) atomic_bool busy;
    struct ofs_count count;
};

/* The same on all ranks of a node. */
struct ofs_node_facts {
    int index, count; /* of this node; of nodes */
    int first_aggregator, aggregators;
    int all_aggregators;
};

struct ofs_topology {
    uint64_t id, order_hash;
    int rank, size;
    int node_rank, node_size;
    struct ofs_node_facts node;
    int host; /* the first rank on this rank's host */
    bool spans_hosts;
    bool by_messages;  /* shared memory failed, so each rank is a node */
    bool list_ignored; /* cb_config_list matched no host */
    uint64_t allreduces;

    int64_t buffer_bytes, box_bytes;
    int64_t slot_bytes, slots_at, outboxes_at, lanes_at; /* the segment's layout */
    struct ofs_segment segment;

    const int *leaders, *aggregators; /* their ranks, in the segment */
    struct ofs_packet **batch;        /* scratch for one message, on a leader only */
    MPI_Aint *places;
    int *lengths;
};

/* Collective, and all ranks get the same error. `id` must be new. */
ofs_error ofs_topology_form(MPI_Comm comm, struct ofs_topology_order order, uint64_t id,
                            struct ofs_topology **topology);
void ofs_topology_free(struct ofs_topology *topology);
struct ofs_topology_order ofs_topology_order(const struct ofs_hints *hints);
uint64_t ofs_topology_order_hash(struct ofs_topology_order order);

static inline bool ofs_is_leader(const struct ofs_topology *topology)
{
    return topology->node_rank == topology->node_size - 1;
}

static inline bool ofs_is_aggregator(const struct ofs_topology *topology)
{
    return topology->node_rank < topology->node.aggregators;
}

/* Slot node_size holds the leader's result. */
static inline struct ofs_slot *ofs_topology_slot(const struct ofs_topology *topology,
                                                 int local_rank)
{
    return (struct ofs_slot *)(void *)topology->segment.base + 2 * (size_t)local_rank +
           (topology->allreduces & 1);
}

static inline struct ofs_node_count *ofs_topology_count(const struct ofs_topology *topology)
{
    return (struct ofs_node_count *)(void *)(topology->segment.base + topology->slots_at) - 1;
}

/* One of the two windows of an aggregator of this node. Its coverage follows it. */
static inline char *ofs_topology_buffer(const struct ofs_topology *topology, int node_rank,
                                        int which)
{
    return topology->segment.base + topology->slots_at +
           (2 * node_rank + which) * topology->slot_bytes;
}

static inline _Atomic uint64_t *ofs_topology_coverage(const struct ofs_topology *topology,
                                                      char *slot)
{
    return (void *)(slot + ((topology->buffer_bytes + 127) & ~(int64_t)127));
}

static inline struct ofs_outbox *ofs_topology_outbox(const struct ofs_topology *topology,
                                                     int node_rank)
{
    return (void *)(topology->segment.base + topology->outboxes_at +
                    node_rank * topology->box_bytes);
}

static inline char *ofs_topology_lane(const struct ofs_topology *topology, int lane)
{
    return topology->segment.base + topology->lanes_at +
           (topology->node_rank * OFS_LANES + lane) * topology->box_bytes;
}

/* The most that an outbox or a message holds. */
static inline int64_t ofs_topology_room(const struct ofs_topology *topology)
{
    return topology->box_bytes - (int64_t)sizeof(struct ofs_outbox);
}

#endif
