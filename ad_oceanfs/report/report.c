#include "report.h"
#include "../util/thread.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>

/* MPI_Finalize waits for a late rank anyway, so this costs time only where it ends a deadlock. */
#define PATIENCE_SECONDS 20.0

enum {
    TAG_UNCLOSED = OFS_TAG_ALLREDUCE + OFS_CHANNELS
};

struct message {
    struct ofs_figures figures;
    struct ofs_node_facts node;
    char host[MPI_MAX_PROCESSOR_NAME];
};

static struct sending {
    struct message message;
    MPI_Request request;
    struct sending *next;
} * sendings;

/* One limit for all files, so that many of them take no longer than one. */
static double waiting_since;
static bool has_given_up;

/* Returns false once it is time to give up. */
static bool wait_a_little(void)
{
    if (waiting_since == 0)
        waiting_since = ofs_now();
    has_given_up |= ofs_now() - waiting_since > PATIENCE_SECONDS;
    if (has_given_up)
        return false;
    ofs_progress();
    ofs_sleep(1e-4);
    return true;
}

/* If this fails, the report counts one rank less. */
static void send_unclosed(MPI_Comm comm, const struct message *message)
{
    struct sending *sending = malloc(sizeof *sending);

    if (!sending)
        return;
    *sending = (struct sending){*message, .next = sendings};
    if (PMPI_Isend(&sending->message, sizeof *message, MPI_BYTE, 0, TAG_UNCLOSED, comm,
                   &sending->request) == MPI_SUCCESS)
        sendings = sending;
    else
        free(sending);
}

static bool receive(MPI_Comm comm, bool closed, struct message *message)
{
    int tag = closed ? OFS_TAG_REPORT : TAG_UNCLOSED, found = false;
    MPI_Status status;

    while (PMPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &found, &status) == MPI_SUCCESS && !found) {
        if (closed)
            ofs_idle(comm);
        else if (!wait_a_little())
            return false;
    }
    if (!closed)
        waiting_since = 0;
    return found && PMPI_Recv(message, sizeof *message, MPI_BYTE, status.MPI_SOURCE, tag, comm,
                              MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

static void note_hosts(struct ofs_totals *totals, const struct message *message)
{
    for (int i = 0; totals->aggregators && i < message->node.aggregators; i++)
        (void)snprintf(totals->aggregators[message->node.first_aggregator + i].host,
                       sizeof totals->aggregators->host, "%.70s", message->host);
}

/* Adds other ranks' figures until they are those of so many. */
static void collect(MPI_Comm comm, struct ofs_totals *totals, int ranks)
{
    struct message message;

    while (totals->figures.ranks < ranks && receive(comm, totals->closed, &message)) {
        ofs_figures_merge(&totals->figures, &message.figures);
        note_hosts(totals, &message);
    }
}

static void collect_and_write(const struct ofs_comm *comm, struct ofs_totals *totals,
                              const struct message *own)
{
    totals->aggregators = calloc((size_t)totals->aggregator_count, sizeof *totals->aggregators);
    for (int i = 0; totals->aggregators && i < totals->aggregator_count; i++)
        totals->aggregators[i].rank = comm->topology->aggregators[i];
    note_hosts(totals, own);
    collect(comm->mpi, totals, totals->ranks);
    ofs_output(totals);
    free(totals->aggregators);
}

/* By way of each node's leader, so that rank 0 gets one message a node. */
static void send_closed(const struct ofs_comm *comm, struct ofs_totals *totals, struct message *own)
{
    const struct ofs_topology *topology = comm->topology;
    int leader = topology->leaders[topology->node.index];
    bool is_beside_first = topology->node_ranks[0] == 0;
    MPI_Request request;

    if (topology->rank == leader && !is_beside_first)
        collect(comm->mpi, totals, topology->node_size);
    own->figures = totals->figures;
    if (PMPI_Isend(own, sizeof *own, MPI_BYTE,
                   topology->rank == leader || is_beside_first ? 0 : leader, OFS_TAG_REPORT,
                   comm->mpi, &request) == MPI_SUCCESS)
        (void)ofs_await(&request);
}

void ofs_report(const struct ofs_comm *comm, struct ofs_totals *totals)
{
    struct message own = {totals->figures, comm->topology->node, ""};

    if (PMPI_Get_processor_name(own.host, &(int){0}) != MPI_SUCCESS)
        *own.host = '\0';
    if (comm->topology->rank == 0)
        collect_and_write(comm, totals, &own);
    else if (totals->closed)
        send_closed(comm, totals, &own);
    else
        send_unclosed(comm->mpi, &own);
}

void ofs_unclosed_end(void)
{
    for (struct sending **link = &sendings; *link;) {
        struct sending *sending = *link;
        int done = false;

        while (PMPI_Test(&sending->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
               wait_a_little())
            ;
        if (done) {
            *link = sending->next;
            free(sending);
        } else {
            /* MPI may still read the message, so it stays. */
            PMPI_Request_free(&sending->request);
            link = &sending->next;
        }
    }
}
