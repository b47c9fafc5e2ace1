#include "unclosed.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* MPI_Finalize waits for a late rank anyway, so this costs time only where it ends a deadlock. */
#define PATIENCE_SECONDS 20.0

enum {
    TAG_FIGURES = OFS_TAG_ALLREDUCE + OFS_CHANNELS
};

struct message {
    struct ofs_figures figures;
    int aggregator; /* its number, or -1 */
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
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return true;
}

static void describe(const struct ofs_topology *topology, const struct ofs_totals *totals,
                     struct message *message)
{
    int number = topology->node.first_aggregator + topology->node_rank;

    message->figures = totals->figures;
    message->aggregator = ofs_is_aggregator(topology) ? number : -1;
    if (PMPI_Get_processor_name(message->host, &(int){0}) != MPI_SUCCESS)
        *message->host = '\0';
}

/* If this fails, the report counts one rank less. */
static void send_to_first(const struct ofs_comm *comm, const struct ofs_totals *totals)
{
    struct sending *sending = calloc(1, sizeof *sending);

    if (!sending)
        return;
    describe(comm->topology, totals, &sending->message);
    if (PMPI_Isend(&sending->message, sizeof sending->message, MPI_BYTE, 0, TAG_FIGURES, comm->mpi,
                   &sending->request) != MPI_SUCCESS) {
        free(sending);
        return;
    }
    sending->next = sendings;
    sendings = sending;
}

static bool receive(MPI_Comm comm, struct message *message)
{
    MPI_Status status;
    int found = false;

    while (PMPI_Iprobe(MPI_ANY_SOURCE, TAG_FIGURES, comm, &found, &status) == MPI_SUCCESS &&
           !found && wait_a_little())
        ;
    if (found)
        waiting_since = 0;
    return found && PMPI_Recv(message, sizeof *message, MPI_BYTE, status.MPI_SOURCE, TAG_FIGURES,
                              comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

static void note_host(struct ofs_totals *totals, const struct message *message)
{
    if (totals->aggregators && message->aggregator >= 0)
        (void)snprintf(totals->aggregators[message->aggregator].host,
                       sizeof totals->aggregators->host, "%.70s", message->host);
}

static void collect(const struct ofs_comm *comm, struct ofs_totals *totals)
{
    struct message message;

    totals->aggregators = calloc((size_t)totals->aggregator_count, sizeof *totals->aggregators);
    for (int i = 0; totals->aggregators && i < totals->aggregator_count; i++)
        totals->aggregators[i].rank = comm->topology->aggregators[i];
    describe(comm->topology, totals, &message);
    note_host(totals, &message);
    while (totals->figures.ranks < totals->ranks && receive(comm->mpi, &message)) {
        ofs_figures_merge(&totals->figures, &message.figures);
        note_host(totals, &message);
    }
    ofs_output(totals, true);
    free(totals->aggregators);
}

void ofs_report_unclosed(const struct ofs_comm *comm, struct ofs_totals *totals)
{
    if (comm->topology->rank == 0)
        collect(comm, totals);
    else
        send_to_first(comm, totals);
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
