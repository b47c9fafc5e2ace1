/* The ranks of a file as nodes, delegates and aggregators, with each node's shared memory.
 *
 * A node's first ranks are its aggregators and its last is its delegate, so that file I/O and
 * sending overlap. Only a delegate holds anything that grows with the job. A team keeps no MPI
 * object, so it can wait in a pool for the next file of the same ranks and needs no finalizing. */
#ifndef OFS_TEAM_H
#define OFS_TEAM_H

#include "hints.h"
#include "host.h"
#include "parcel.h"
#include "segment.h"
#include "tally.h"

enum {
    OFS_LANES = 2 /* messages that an aggregator receives at once */
};

/* What a team is formed for. */
struct ofs_team_order {
    int64_t window_bytes;
    int aggregators;         /* 0 for the default */
    const char *config_list; /* empty for none */
};

/* One rank's part in a vote. Each has two, used in turn, on cache lines of their own. */
struct ofs_ballot {
    _Alignas(128) _Atomic uint64_t mark; /* twice the vote's number, plus 1 if `tally` counts */
    struct ofs_tally tally;
};

struct ofs_outbox {
    _Alignas(128) _Atomic uint64_t vote; /* before which its parcels must go */
    int64_t used_bytes;
    int64_t sent_bytes; /* the delegate's to change */
    _Alignas(128) char parcels[];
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

struct ofs_team {
    uint64_t id, order_hash;
    int rank, size;
    int node_rank, node_size;
    struct ofs_node_facts node;
    int host; /* the first rank on this rank's host */
    bool spans_hosts;
    bool by_messages;  /* shared memory failed, so each rank is a node */
    bool list_ignored; /* cb_config_list matched no host */
    uint64_t votes;

    int64_t window_bytes, box_bytes;
    int64_t slot_bytes, slots_at, outboxes_at, lanes_at; /* the segment's layout */
    struct ofs_segment segment;

    int *delegates, *aggregators; /* ranks; this and the rest on a delegate only */
    struct ofs_parcel **batch;    /* scratch for one message */
    MPI_Aint *places;
    int *lengths;
};

/* Collective, and all ranks get the same error. `id` must be new. */
ofs_error ofs_team_form(MPI_Comm comm, struct ofs_team_order order, uint64_t id,
                        struct ofs_team **team);
void ofs_team_free(struct ofs_team *team);
struct ofs_team_order ofs_team_order(const struct ofs_hints *hints);
uint64_t ofs_team_order_hash(struct ofs_team_order order);

/* The pool. Rank 0 looks for a team by its order, with an id of 0, and the others by its id. */
struct ofs_team *ofs_team_take(int rank, int size, uint64_t order_hash, uint64_t id);
void ofs_team_give_back(struct ofs_team *team);

static inline bool ofs_is_delegate(const struct ofs_team *team)
{
    return team->node_rank == team->node_size - 1;
}

static inline bool ofs_is_aggregator(const struct ofs_team *team)
{
    return team->node_rank < team->node.aggregators;
}

/* Seat node_size holds the delegate's result. */
static inline struct ofs_ballot *ofs_team_ballot(const struct ofs_team *team, int seat)
{
    return (struct ofs_ballot *)(void *)team->segment.base + 2 * (size_t)seat + (team->votes & 1);
}

static inline struct ofs_node_count *ofs_team_count(const struct ofs_team *team)
{
    return (struct ofs_node_count *)(void *)(team->segment.base + team->slots_at) - 1;
}

/* One of the two windows of an aggregator of this node. Its coverage follows it. */
static inline char *ofs_team_slot(const struct ofs_team *team, int node_rank, int which)
{
    return team->segment.base + team->slots_at + (2 * node_rank + which) * team->slot_bytes;
}

static inline _Atomic uint64_t *ofs_team_coverage(const struct ofs_team *team, char *slot)
{
    return (void *)(slot + ((team->window_bytes + 127) & ~(int64_t)127));
}

static inline struct ofs_outbox *ofs_team_outbox(const struct ofs_team *team, int node_rank)
{
    return (void *)(team->segment.base + team->outboxes_at + node_rank * team->box_bytes);
}

static inline char *ofs_team_lane(const struct ofs_team *team, int lane)
{
    return team->segment.base + team->lanes_at +
           (team->node_rank * OFS_LANES + lane) * team->box_bytes;
}

/* The most that an outbox or a message holds. */
static inline int64_t ofs_team_room(const struct ofs_team *team)
{
    return team->box_bytes - (int64_t)sizeof(struct ofs_outbox);
}

#endif
