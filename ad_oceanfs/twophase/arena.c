#include "arena.h"
#include "../util/budget.h"

#include <pthread.h>

/* Of the sizes that all teams must work out alike, so it cannot be the page. */
#define UNIT_BYTES ((int64_t)OFS_COARSEST_GRAIN)
#define LEAST_SEND_BYTES (12 * OFS_KIB) /* holds a packet's longest head, and some data */

#define MOST_MESSAGE_BYTES (1024 * OFS_MIB) /* MPI counts them in an int */

/* Rounds grow with the job, so that each team's message to an aggregator stays at least this large.
 */
#define GOOD_MESSAGE_BYTES (256 * OFS_KIB)

/* So many buffers may wait for the storage while the program computes. */
#define MOST_WAITING_BUFFERS 256

/* The arenas of this process that are in two-phase I/O, or waiting to be. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ofs_arena) entered;

static int64_t stride_of(int64_t buffer_bytes)
{
    return ofs_round_up(buffer_bytes + OFS_LINE_BYTES + ofs_coverage_bytes(buffer_bytes),
                        UNIT_BYTES);
}

/* Direct I/O takes a buffer as it is only if that starts a page, and only whole pages can be given
 * back. Neither is worth a page for a smaller buffer. */
static int64_t alignment_for(int64_t bytes, const struct ofs_topology *topology)
{
    return bytes >= topology->page_bytes ? topology->page_bytes : UNIT_BYTES;
}

/* Between teams, a quarter of the budget is for sending and an eighth for receiving. */
static void choose_sizes(struct ofs_arena *arena, const struct ofs_topology *topology)
{
    const struct ofs_memory_spec *spec = &topology->memory;
    const struct ofs_node_facts *node = &topology->node;
    int teams = topology->team.count;
    int64_t eighth = topology->budget_bytes / 8 / node->most_aggregators;
    int64_t for_buffers = (teams > 1 ? 5 : 8) * eighth;

    arena->buffer_bytes = spec->buffer_bytes;
    while (2 * stride_of(arena->buffer_bytes) > for_buffers && arena->buffer_bytes > UNIT_BYTES)
        arena->buffer_bytes = ofs_round_up(arena->buffer_bytes / 2, UNIT_BYTES);

    int64_t least_stride = stride_of(arena->buffer_bytes);
    int64_t round_bytes = ofs_max(ofs_min(teams, 4) * OFS_MIB, teams * GOOD_MESSAGE_BYTES);
    /* Two rounds must fit, and as many buffers again be left for the storage to work on. */
    int64_t most_chunks = ofs_min(spec->round_chunks, ofs_max(for_buffers / least_stride / 4, 1));
    arena->round_chunks =
        teams > 1 ? (int)ofs_clamp(round_bytes / arena->buffer_bytes, 1, most_chunks) : 1;

    arena->buffer_stride = ofs_round_up(least_stride, alignment_for(arena->buffer_bytes, topology));
    int64_t affordable =
        ofs_max(for_buffers / arena->buffer_stride, 2 * (int64_t)arena->round_chunks);
    int64_t busy = 2 * ((int64_t)arena->round_chunks + spec->depth - 1);
    arena->buffers =
        (int)ofs_min(affordable, ofs_max(busy, spec->depth > 1 ? MOST_WAITING_BUFFERS : 0));
    if (teams == 1)
        return;

    /* With an even load, a team sends as much data as one aggregator takes in a round. The rest is
     * room for the lists of runs. */
    int64_t wanted = 2 * arena->buffer_bytes * arena->round_chunks + 256 * OFS_KIB;
    arena->message_bytes =
        ofs_max(ofs_min(ofs_min(wanted, eighth / OFS_RECEIVES), MOST_MESSAGE_BYTES),
                LEAST_SEND_BYTES) &
        -UNIT_BYTES;
    arena->send_bytes = ofs_clamp(topology->budget_bytes / 8 / topology->node_size & -UNIT_BYTES,
                                  LEAST_SEND_BYTES, arena->message_bytes);
}

static int64_t place(int64_t *end, int64_t count, size_t bytes, int64_t alignment)
{
    int64_t start = ofs_round_up(*end, alignment);

    *end = start + count * (int64_t)bytes;
    return start;
}

void ofs_arena_init(struct ofs_arena *arena, const struct ofs_topology *topology)
{
    const struct ofs_node_facts *node = &topology->node;
    const struct ofs_team *team = &topology->team;
    int64_t ranks = team->size, page = topology->page_bytes, end = 0;

    *arena = (struct ofs_arena){.open_chunks = 1};
    choose_sizes(arena, topology);
    while (arena->open_chunks < arena->buffers)
        arena->open_chunks *= 2;
    /* A message and its reply for each aggregator, and for each time that a message is full. */
    arena->most_requests = 2 * (node->all_aggregators + 2 * team->size);

    arena->chunk_table =
        place(&end, arena->open_chunks, sizeof(struct ofs_open_chunk), OFS_LINE_BYTES);
    arena->states = place(&end, arena->buffers, sizeof(struct ofs_buffer_state), OFS_LINE_BYTES);
    arena->expected = place(&end, team->count, sizeof(int64_t), OFS_LINE_BYTES);
    arena->receive_buffers = place(&end, OFS_RECEIVES, (size_t)arena->message_bytes, page);
    arena->images = place(&end, arena->buffers, (size_t)arena->buffer_stride, page);
    arena->aggregator_stride = ofs_round_up(end, page);

    int64_t packets = ranks * arena->round_chunks, aggregators = node->all_aggregators;
    end = 0;
    arena->posts = place(&end, 2 * ranks, sizeof(struct ofs_step_post), OFS_LINE_BYTES);
    arena->delivered = place(&end, 1, sizeof(_Atomic uint64_t), OFS_LINE_BYTES);
    arena->promises = place(&end, aggregators, sizeof(int64_t), OFS_LINE_BYTES);
    arena->requests = place(&end, 2 * (int64_t)arena->most_requests, sizeof(MPI_Request), 8);
    arena->empty_packets = place(&end, 2 * aggregators, sizeof(struct ofs_packet), 8);
    arena->batch = place(&end, packets, sizeof(struct ofs_packet *), 8);
    arena->places = place(&end, packets, sizeof(MPI_Aint), 8);
    arena->lengths = place(&end, packets, sizeof(int), 8);
    arena->send_buffers = place(&end, 2 * ranks, (size_t)arena->send_bytes, page);
    arena->aggregators = place(&end, team->aggregators, (size_t)arena->aggregator_stride, page);
    arena->bytes = end;
}

int64_t ofs_arena_bytes(const struct ofs_topology *topology)
{
    struct ofs_arena arena;

    ofs_arena_init(&arena, topology);
    return arena.bytes;
}

bool ofs_arena_open(struct ofs_arena *arena, struct ofs_topology *topology)
{
    if (!ofs_segment_open(&topology->arena))
        return false;
    arena->base = topology->arena.base;
    return true;
}

/* What this rank touches, with so many buffers. */
static int64_t own_bytes(const struct ofs_arena *arena, const struct ofs_topology *topology,
                         int buffers)
{
    return 2 * arena->send_bytes +
           (ofs_is_aggregator(topology)
                ? OFS_RECEIVES * arena->message_bytes + buffers * arena->buffer_bytes
                : 0);
}

static bool reserve_at_least(struct ofs_topology *topology, int64_t bytes, bool anyway)
{
    return ofs_reserve(OFS_NODE_BYTES, &topology->reserved_bytes,
                       ofs_max(topology->reserved_bytes, bytes), anyway);
}

/* All ranks put files in the same order, and the first waits for none, so no circle of waits can
 * form. A call does not count as first at once, since others may be about to enter. */
bool ofs_arena_enter(struct ofs_arena *arena, struct ofs_topology *topology, int64_t call_bytes)
{
    const struct ofs_arena *other;
    bool is_first = arena->order != 0;

    pthread_mutex_lock(&mutex);
    if (!arena->order) {
        arena->order = topology->id;
        LIST_INSERT_HEAD(&entered, arena, link);
    }
    LIST_FOREACH(other, &entered, link)
        is_first &= other->order >= arena->order;
    pthread_mutex_unlock(&mutex);
    return reserve_at_least(
        topology, ofs_min(own_bytes(arena, topology, 2 * arena->round_chunks), 2 * call_bytes),
        is_first);
}

void ofs_arena_leave(struct ofs_arena *arena)
{
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(arena, link);
    arena->order = 0;
    pthread_mutex_unlock(&mutex);
}

bool ofs_arena_affords(const struct ofs_arena *arena, struct ofs_topology *topology, int buffers)
{
    return buffers <= 2 * arena->round_chunks ||
           reserve_at_least(topology, own_bytes(arena, topology, buffers), false);
}

static void release_pages(const struct ofs_arena *arena, const struct ofs_topology *topology,
                          int64_t kept_bytes)
{
    int local_rank = topology->team.rank;

    ofs_segment_release((char *)ofs_send_buffer(arena, local_rank, 0), 2 * arena->send_bytes);
    if (!ofs_is_aggregator(topology))
        return;

    int64_t kept = arena->images + kept_bytes / topology->node.aggregators;
    ofs_segment_release(ofs_aggregators_own(arena, local_rank, arena->receive_buffers),
                        arena->images - arena->receive_buffers);
    ofs_segment_release(
        ofs_aggregators_own(arena, local_rank, ofs_min(kept, arena->aggregator_stride)),
        arena->aggregator_stride - kept);
}

void ofs_arena_release(struct ofs_arena *arena, struct ofs_topology *topology, int64_t kept_bytes)
{
    if (!arena->base)
        return;
    release_pages(arena, topology, kept_bytes);
    ofs_reserve(OFS_NODE_BYTES, &topology->reserved_bytes,
                ofs_is_aggregator(topology)
                    ? ofs_min(topology->reserved_bytes, kept_bytes / topology->node.aggregators)
                    : 0,
                true);
    if (kept_bytes == 0) {
        ofs_segment_close(&topology->arena);
        arena->base = NULL;
    }
}
