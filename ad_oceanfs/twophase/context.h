/* What the roles of a rank in one two-phase call have in common. */
#ifndef OFS_CONTEXT_H
#define OFS_CONTEXT_H

#include "../comm/wait.h"
#include "arena.h"
#include "plan.h"

struct ofs_context {
    struct ofs_comm *comm;
    const struct ofs_arena *arena;
    struct ofs_plan plan;
    enum ofs_direction direction;
    int shift;       /* of the coverage */
    uint64_t serial; /* the same on all ranks, and different in each call */
    ofs_error error; /* this rank's */
};

static inline void ofs_note_mpi(struct ofs_context *context, int code)
{
    context->error = ofs_first_error(context->error, ofs_mpi(code));
}

/* A request that fails counts as finished. */
static inline bool ofs_has_finished(struct ofs_context *context, MPI_Request *request)
{
    int done = true;

    if (*request == MPI_REQUEST_NULL)
        return true;
    int code = PMPI_Test(request, &done, MPI_STATUS_IGNORE);
    ofs_note_mpi(context, code);
    if (code != MPI_SUCCESS)
        *request = MPI_REQUEST_NULL;
    context->comm->activity += done;
    return *request == MPI_REQUEST_NULL;
}

static inline void ofs_count_message(const struct ofs_context *context, int64_t bytes)
{
    context->comm->stats->counts[OFS_N_MESSAGES]++;
    context->comm->stats->counts[OFS_N_MESSAGE_BYTES] += bytes;
}

/* Says that so many steps of this call are done, in a way that no earlier call's mark can. */
static inline uint64_t ofs_step_mark(const struct ofs_context *context, int64_t steps)
{
    return context->serial << 32 | (uint32_t)steps;
}

/* The local rank of a domain's aggregator, or -1 if it is in another team. */
static inline int ofs_local_owner(const struct ofs_context *context, int domain)
{
    const struct ofs_team *team = &context->comm->topology->team;
    int local_rank = ofs_domain_owner(&context->plan.domains, domain) - team->first_aggregator;

    return local_rank >= 0 && local_rank < team->aggregators ? local_rank : -1;
}

/* A chunk of an aggregator of this team, or NULL if it has yet to open it. */
static inline struct ofs_open_chunk *ofs_chunk_if_open(const struct ofs_context *context,
                                                       int local_rank, int64_t chunk)
{
    struct ofs_open_chunk *open = ofs_open_chunk(context->arena, local_rank, chunk);

    return atomic_load_explicit(&open->mark, memory_order_acquire) == chunk + 1 ? open : NULL;
}

/* One of that aggregator's buffers, as the image of a chunk. */
static inline struct ofs_buffer ofs_buffer_of(const struct ofs_context *context, int local_rank,
                                              int buffer, struct ofs_chunk chunk)
{
    const struct ofs_arena *arena = context->arena;
    char *image =
        ofs_aggregators_own(arena, local_rank, arena->images + buffer * arena->buffer_stride);
    void *coverage = image + ((arena->buffer_bytes + OFS_LINE_BYTES - 1) & -OFS_LINE_BYTES);

    return (struct ofs_buffer){image, {coverage, context->shift}, chunk.origin, chunk.range};
}

#endif
