#include "share.h"
#include "../host/collectives.h"
#include "handover.h"

#include <unistd.h>

struct sharing {
    struct ofs_segment *segment;
    int64_t bytes;
    MPI_Comm node;
    int memory, listener; /* the first rank's descriptors */
    struct {
        ofs_error failure;
        struct ofs_invitation invitation;
    } giver;
    ofs_error failure; /* why this rank has no segment */
    ofs_error mpi_error;
};

/* All MPI calls here are nonblocking ones, for the reason in collectives.h. */
static int64_t reduce(struct sharing *sharing, int64_t value, MPI_Op operation, MPI_Comm comm)
{
    sharing->mpi_error |= ofs_mpi(ofs_reduce_in_place(&value, operation, comm));
    return value;
}

static ofs_error map(struct sharing *sharing, int fd)
{
    return ofs_segment_map(sharing->segment, sharing->bytes, fd)
               ? OFS_OK
               : ofs_fail_errno(OFS_E_MEMORY, errno);
}

static ofs_error offer(struct sharing *sharing)
{
    sharing->memory = ofs_segment_create(sharing->bytes);

    ofs_error failure = ofs_outcome(sharing->memory, OFS_E_MEMORY);
    if (failure || (failure = map(sharing, sharing->memory)))
        return failure;
    sharing->listener = ofs_handover_listen(&sharing->giver.invitation);
    return ofs_outcome(sharing->listener, OFS_E_OPEN);
}

/* Ranks wait for each other in MPI, and never on the socket. */
static void hand_over(struct sharing *sharing, bool asks)
{
    const struct ofs_invitation *invitation = &sharing->giver.invitation;
    int connection = asks ? ofs_handover_ask(invitation) : -1;
    ofs_error failure = OFS_OK;

    if (asks)
        sharing->failure = ofs_outcome(connection, OFS_E_OPEN);
    reduce(sharing, 0, MPI_MAX, sharing->node);
    if (sharing->listener >= 0 &&
        !ofs_handover_answer(sharing->listener, invitation, sharing->memory))
        failure = ofs_fail_errno(OFS_E_OPEN, errno);
    sharing->giver.failure = reduce(sharing, failure, MPI_MAX, sharing->node);
    if (connection < 0)
        return;

    int fd = ofs_handover_take(connection);
    sharing->failure = fd < 0 ? ofs_fail_errno(OFS_E_OPEN, errno) : map(sharing, fd);
    if (fd >= 0)
        close(fd);
    close(connection);
}

static ofs_error share(struct sharing *sharing, int node_rank, int node_size)
{
    bool asks = node_rank > 0;

    if (node_rank == 0)
        sharing->giver.failure = offer(sharing);
    sharing->mpi_error |= ofs_broadcast(&sharing->giver, sizeof sharing->giver, sharing->node);
    /* A node may have more ranks than a socket lets wait, so go on while that gets anywhere. */
    for (int64_t before = node_size, left = node_size - 1;
         left > 0 && left < before && !sharing->giver.failure && !sharing->mpi_error;) {
        hand_over(sharing, asks);
        asks = ofs_error_cause(sharing->failure) == OFS_E_OPEN;
        before = left;
        left = reduce(sharing, asks, MPI_SUM, sharing->node);
    }
    if (sharing->listener >= 0)
        close(sharing->listener);
    if (sharing->memory >= 0)
        close(sharing->memory);
    return ofs_first_error(sharing->giver.failure, sharing->failure);
}

ofs_error ofs_share_segment(struct ofs_segment *segment, int64_t bytes, MPI_Comm node, MPI_Comm all)
{
    struct sharing sharing = {segment, bytes, node, .memory = -1, .listener = -1};
    int node_rank = 0, node_size = 1;

    if (node != MPI_COMM_NULL)
        sharing.mpi_error =
            ofs_mpi(PMPI_Comm_rank(node, &node_rank) | PMPI_Comm_size(node, &node_size));

    ofs_error failure = node_size > 1 ? share(&sharing, node_rank, node_size) : map(&sharing, -1);
    failure = reduce(&sharing, ofs_first_error(sharing.mpi_error, failure), MPI_MAX, all);
    if ((failure = ofs_first_error(sharing.mpi_error, failure)))
        ofs_segment_free(segment);
    return failure;
}
