/* The memory that a team uses for two-phase I/O, within its node's budget, oceanfs_node_memory.
 *
 * It lies in the team's shared segment, and a page costs nothing until it is touched. Where one
 * process tells another that something is ready, it stores a mark with release order, and the other
 * loads it with acquire order. */
#ifndef OFS_ARENA_H
#define OFS_ARENA_H

#include "../comm/topology.h"
#include "../storage/buffer.h"
#include "packet.h"

#include <sys/queue.h>

enum {
    OFS_RECEIVES = 4 /* messages that an aggregator receives at once */
};

/* A rank's word that it has done its part of a step. Each has two, used in turn. */
struct ofs_step_post {
    _Alignas(OFS_LINE_BYTES) _Atomic uint64_t mark;
    int64_t next_round;       /* in which it has more to do */
    struct ofs_range domains; /* in which it may have bytes */
};

/* A rank's packets of one step, for aggregators in other teams. Each has two, used in turn. */
struct ofs_send_buffer {
    _Alignas(OFS_LINE_BYTES) int64_t used_bytes;
    int64_t sent_bytes; /* the leader's to change */
    _Alignas(OFS_LINE_BYTES) char packets[];
};

/* An aggregator's word that a chunk's buffer may be filled or, for a read, emptied. */
struct ofs_open_chunk {
    _Alignas(OFS_LINE_BYTES) _Atomic int64_t mark; /* the chunk's number plus 1; 0 between calls */
    int buffer;                                    /* -1 if the chunk needs none */
    atomic_bool touched;                           /* by a write */
    int64_t eof;                                   /* if a read met it; else OFS_LIMIT */
};

/* What an aggregator keeps for each of its buffers. */
struct ofs_buffer_state {
    struct ofs_buffer_task io;
    int64_t chunk;
    struct ofs_buffer_state *next_free;
};

struct ofs_arena {
    /* The same in all teams, whatever the size of their hosts' pages. */
    int64_t buffer_bytes, message_bytes;
    int round_chunks;

    int buffers;       /* of each aggregator */
    int open_chunks;   /* likewise; a power of two */
    int most_requests; /* of the leader in one step */
    int64_t send_bytes, buffer_stride;

    /* Offsets from `base`, which is NULL unless it is open. */
    char *base;
    int64_t posts, delivered, send_buffers;
    int64_t promises, requests, empty_packets, batch, places, lengths; /* the leader's own */
    int64_t aggregators, aggregator_stride;
    int64_t chunk_table, states, expected, receive_buffers, images; /* within each aggregator's */
    int64_t bytes;

    uint64_t order; /* among those that have entered; else 0 */
    LIST_ENTRY(ofs_arena) link;
};

void ofs_arena_init(struct ofs_arena *arena, const struct ofs_topology *topology);
int64_t ofs_arena_bytes(const struct ofs_topology *topology);

/* Maps it, if it is not mapped. Returns false if the address space has no room. */
bool ofs_arena_open(struct ofs_arena *arena, struct ofs_topology *topology);

/* Before two-phase I/O, once all ranks have come: reserves the least that this rank needs for a
 * range of so many bytes. If the node has no room it returns false, and is to be called again,
 * until it has or this call is the process's first. */
bool ofs_arena_enter(struct ofs_arena *arena, struct ofs_topology *topology, int64_t call_bytes);
void ofs_arena_leave(struct ofs_arena *arena);

/* Whether the node has room for an aggregator to use so many buffers. */
bool ofs_arena_affords(const struct ofs_arena *arena, struct ofs_topology *topology, int buffers);

/* Gives this rank's buffers back to the system, but for its share of `kept_bytes` a node. With none
 * kept, it is unmapped. The rank must not be in two-phase I/O. */
void ofs_arena_release(struct ofs_arena *arena, struct ofs_topology *topology, int64_t kept_bytes);

static inline void *ofs_arena_at(const struct ofs_arena *arena, int64_t offset)
{
    return arena->base + offset;
}

static inline void *ofs_aggregators_own(const struct ofs_arena *arena, int local_rank,
                                        int64_t offset)
{
    return arena->base + arena->aggregators + local_rank * arena->aggregator_stride + offset;
}

static inline struct ofs_step_post *ofs_step_post(const struct ofs_arena *arena, int local_rank,
                                                  int64_t step)
{
    return (struct ofs_step_post *)ofs_arena_at(arena, arena->posts) + 2 * (size_t)local_rank +
           (step & 1);
}

static inline struct ofs_send_buffer *ofs_send_buffer(const struct ofs_arena *arena, int local_rank,
                                                      int64_t step)
{
    return ofs_arena_at(arena, arena->send_buffers +
                                   (2 * (int64_t)local_rank + (step & 1)) * arena->send_bytes);
}

static inline struct ofs_open_chunk *ofs_open_chunk(const struct ofs_arena *arena, int local_rank,
                                                    int64_t chunk)
{
    return (struct ofs_open_chunk *)ofs_aggregators_own(arena, local_rank, arena->chunk_table) +
           (chunk & (arena->open_chunks - 1));
}

#endif
