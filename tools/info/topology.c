/* The nodes, leaders and aggregators of this job, and their file domains. */
#include "comm/topology.h"
#include "info.h"
#include "twophase/tuning.h"
#include "util/text.h"

#include <inttypes.h>

enum {
    WIDTH = 64
};

struct node_row {
    struct ofs_node_facts facts;
    int ranks, leader;
    char host[MPI_MAX_PROCESSOR_NAME];
};

static void print_node(const struct node_row *row, const int *aggregator_ranks)
{
    printf("  node %d, ", row->facts.index);
    ofs_put_plain(stdout, row->host);
    printf(": ranks %d, delegate rank %d, aggregator ranks", row->ranks, row->leader);
    for (int i = 0; i < row->facts.aggregators; i++)
        printf(" %d", aggregator_ranks[i]);
    puts(row->facts.aggregators ? "" : " none");
}

/* Collective. A failure of MPI ends the tool. */
static void print_nodes(const struct ofs_topology *topology)
{
    struct node_row own = {topology->node, topology->node_size, topology->rank, ""}, row;
    MPI_Request sent = MPI_REQUEST_NULL;

    if (ofs_is_leader(topology)) {
        MPI_Get_processor_name(own.host, &(int){0});
        MPI_Isend(&own, sizeof own, MPI_BYTE, 0, OFS_TAG_REPORT, MPI_COMM_WORLD, &sent);
    }
    for (int node = 0; topology->rank == 0 && node < topology->node.count; node++) {
        MPI_Recv(&row, sizeof row, MPI_BYTE, topology->leaders[node], OFS_TAG_REPORT,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        print_node(&row, topology->aggregators + row.facts.first_aggregator);
    }
    if (ofs_is_leader(topology))
        MPI_Wait(&sent, MPI_STATUS_IGNORE);
}

static void print_domains(const struct ofs_domains *domains, const int *aggregators)
{
    struct ofs_range whole = domains->request;
    double scale = WIDTH / (double)(whole.end - whole.first);

    printf("\n%s of bytes [%" PRId64 ", %" PRId64 "):\n",
           ofs_are_cyclic(domains) ? "Block-cyclic domains, from first to last block," : "Domains",
           whole.first, whole.end);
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

void print_topology(struct ofs_topology *topology, const struct site *site, struct ofs_range range)
{
    int count = topology->node.all_aggregators;
    struct ofs_domains domains;

    if (topology->rank == 0) {
        if (topology->list_ignored)
            puts("  warning: cb_config_list allows no aggregator on any host, and is ignored");
        printf("\nRanks %d, nodes %d, aggregators %d%s:\n", topology->size, topology->node.count,
               count,
               topology->by_messages ? " (no shared memory, so ranks exchange by messages)" : "");
    }
    print_nodes(topology);
    if (topology->rank == 0) {
        struct ofs_domain_rule rule =
            ofs_domain_rule(&site->hints, filesystem_of(site), &site->striping, topology);
        ofs_choose_domains(&domains, range, OFS_FILLING, &rule);
        print_domains(&domains, topology->aggregators);
    }
}
