#include "share.h"
#include "../host/collectives.h"
#include "handover.h"

#include <limits.h>
#include <unistd.h>

struct sharing {
    struct ofs_segment *segment;
    int64_t bytes;
    MPI_Comm node;
    int node_rank;
    int created;       /* the first rank's descriptor */
    ofs_error failure; /* why this rank has no segment */
    ofs_error mpi_error;
};

/* All MPI calls here are nonblocking ones, for the reason in collectives.h. */
static int64_t reduce(struct sharing *sharing, int64_t value, MPI_Op operation, MPI_Comm comm)
{
    sharing->mpi_error |= ofs_mpi(ofs_reduce_in_place(&value, operation, comm));
    return value;
}

static ofs_error worst_failure(struct sharing *sharing, MPI_Comm all)
{
    ofs_error worst =
        reduce(sharing, ofs_first_error(sharing->mpi_error, sharing->failure), MPI_MAX, all);

    return ofs_first_error(sharing->mpi_error, worst);
}

static void map(struct sharing *sharing, int fd)
{
    sharing->failure = ofs_segment_map(sharing->segment, sharing->bytes, fd)
                           ? OFS_OK
                           : ofs_fail_errno(OFS_E_MEMORY, errno);
}

/* Takes what a call that gives a descriptor returned. */
static void attach(struct sharing *sharing, int fd)
{
    if (fd < 0) {
        sharing->failure = ofs_fail_errno(OFS_E_OPEN, errno);
        return;
    }
    map(sharing, fd);
    close(fd);
}

static void share_through_proc(struct sharing *sharing)
{
    struct ofs_ticket ticket = {.fd = -1};

    if (sharing->node_rank == 0) {
        sharing->created = ofs_segment_create(sharing->bytes, &ticket);
        if (sharing->created < 0)
            sharing->failure = ofs_fail_errno(OFS_E_MEMORY, errno);
        else
            map(sharing, sharing->created);
    }
    sharing->mpi_error |= ofs_broadcast(&ticket, sizeof ticket, sharing->node);
    if (sharing->node_rank > 0 && ticket.fd >= 0)
        attach(sharing, ofs_segment_open(&ticket));
}

static bool is_out_of_reach(const struct sharing *sharing)
{
    return ofs_error_cause(sharing->failure) == OFS_E_OPEN;
}

static int64_t count_out_of_reach(struct sharing *sharing)
{
    return reduce(sharing, is_out_of_reach(sharing), MPI_SUM, sharing->node);
}

/* Ranks wait for each other in MPI, and never on the socket. Returns the giver's failure. */
static ofs_error hand_over_once(struct sharing *sharing, const struct ofs_invitation *invitation,
                                int listener)
{
    ofs_error failure = OFS_OK;
    int connection = -1;

    if (is_out_of_reach(sharing) && (connection = ofs_handover_ask(invitation)) < 0)
        sharing->failure = ofs_fail_errno(OFS_E_OPEN, errno);
    reduce(sharing, 0, MPI_MAX, sharing->node);
    if (listener >= 0 && !ofs_handover_answer(listener, invitation, sharing->created))
        failure = ofs_fail_errno(OFS_E_OPEN, errno);
    failure = reduce(sharing, failure, MPI_MAX, sharing->node);
    if (connection >= 0) {
        attach(sharing, ofs_handover_take(connection));
        close(connection);
    }
    return failure;
}

static void share_through_socket(struct sharing *sharing)
{
    struct {
        ofs_error failure;
        struct ofs_invitation invitation;
    } giver = {0};
    int listener = -1;

    if (sharing->node_rank == 0 && (listener = ofs_handover_listen(&giver.invitation)) < 0)
        giver.failure = ofs_fail_errno(OFS_E_OPEN, errno);
    sharing->mpi_error |= ofs_broadcast(&giver, sizeof giver, sharing->node);
    /* A node may have more ranks than a socket lets wait, so go on while that gets anywhere. */
    for (int64_t before = INT_MAX, left;
         !giver.failure && (left = count_out_of_reach(sharing)) > 0 && left < before &&
         !sharing->mpi_error;
         before = left)
        giver.failure = hand_over_once(sharing, &giver.invitation, listener);
    if (listener >= 0)
        close(listener);
    if (giver.failure && is_out_of_reach(sharing))
        sharing->failure = giver.failure;
}

ofs_error ofs_share_segment(struct ofs_segment *segment, int64_t bytes, MPI_Comm node, MPI_Comm all)
{
    struct sharing sharing = {segment, bytes, node, .created = -1};
    int node_size = 1;

    if (node != MPI_COMM_NULL)
        sharing.mpi_error =
            ofs_mpi(PMPI_Comm_rank(node, &sharing.node_rank) | PMPI_Comm_size(node, &node_size));
    if (node_size > 1)
        share_through_proc(&sharing);
    else if (!ofs_segment_private(segment, bytes))
        sharing.failure = ofs_fail_errno(OFS_E_MEMORY, errno);

    ofs_error failure = worst_failure(&sharing, all);
    if (ofs_error_cause(failure) == OFS_E_OPEN) {
        if (node_size > 1)
            share_through_socket(&sharing);
        failure = worst_failure(&sharing, all);
    }
    if (sharing.created >= 0)
        close(sharing.created);
    if (failure)
        ofs_segment_free(segment);
    return failure;
}
