/* The nodes, delegates and aggregators of this job, and their file domains. */
#include "info.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WIDTH = 64
};

struct node_row {
    struct ofs_node_facts facts;
    int ranks;
    char host[MPI_MAX_PROCESSOR_NAME];
};

static void print_node(const struct node_row *row, int delegate, const int *aggregators)
{
    printf("  node %d, ", row->facts.index);
    ofs_put_plain(stdout, row->host);
    printf(": ranks %d, delegate rank %d, aggregator ranks", row->ranks, delegate);
    for (int i = 0; i < row->facts.aggregators; i++)
        printf(" %d", aggregators[row->facts.first_aggregator + i]);
    puts(row->facts.aggregators ? "" : " none");
}

static void print_domains(const struct ofs_domains *domains, const int *aggregators)
{
    struct ofs_range whole = domains->request;
    double scale = WIDTH / (double)(whole.end - whole.first);

    printf("\nDomains of bytes [%" PRId64 ", %" PRId64 "):\n", whole.first, whole.end);
    for (int domain = 0; domain < domains->count; domain++) {
        struct ofs_range range = ofs_domain_range(domains, domain);
        int first = (int)ofs_min((int64_t)((double)(range.first - whole.first) * scale), WIDTH - 1);
        int end =
            (int)ofs_max((int64_t)((double)(range.end - whole.first) * scale + 1e-6), first + 1);

        fputs("  |", stdout);
        for (int column = 0; column < WIDTH; column++)
            putchar(column >= first && column < end ? '#' : '.');
        printf("| rank %d [%" PRId64 ", %" PRId64 ")\n",
               aggregators[ofs_domain_owner(domains, domain)], range.first, range.end);
    }
    if (domains->count < domains->aggregators)
        printf("  aggregators with no domain: %d\n", domains->aggregators - domains->count);
}

/* Only delegates know the aggregators' ranks, so node 0's passes them to rank 0. */
void print_team(const struct ofs_team *team, const struct ofs_hints *hints, struct ofs_range range)
{
    struct node_row own = {team->node, team->node_size, ""}, row;
    int count = team->node.all_aggregators;
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    struct ofs_domains domains;

    MPI_Get_processor_name(own.host, &(int){0});
    if (ofs_is_delegate(team))
        MPI_Isend(&own, sizeof own, MPI_BYTE, 0, own.facts.index + 1, MPI_COMM_WORLD, &requests[0]);
    if (ofs_is_delegate(team) && own.facts.index == 0)
        MPI_Isend(team->size > 1 ? team->aggregators : &team->rank, count, MPI_INT, 0, 0,
                  MPI_COMM_WORLD, &requests[1]);
    if (team->rank == 0) {
        int *aggregators = calloc((size_t)count, sizeof(int));
        if (!aggregators) {
            perror("oceanfs-info");
            exit(EXIT_FAILURE);
        }
        MPI_Recv(aggregators, count, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, statuses);
        if (team->list_ignored)
            puts("  warning: cb_config_list allows no aggregator on any host, and is ignored");
        printf("\nRanks %d, nodes %d, aggregators %d%s:\n", team->size, team->node.count, count,
               team->by_messages ? " (no shared memory, so each rank is a node)" : "");
        for (int node = 0; node < team->node.count; node++) {
            MPI_Recv(&row, sizeof row, MPI_BYTE, MPI_ANY_SOURCE, node + 1, MPI_COMM_WORLD,
                     statuses);
            print_node(&row, statuses[0].MPI_SOURCE, aggregators);
        }
        ofs_domains_init(&domains, range, hints->values[OFS_STRIPING_UNIT], count);
        print_domains(&domains, aggregators);
        free(aggregators);
    }
    MPI_Waitall(2, requests, statuses);
}
