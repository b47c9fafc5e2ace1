/* oceanfs-bench: times MPI-IO access patterns through several drivers in one run. It uses only
 * standard MPI-3.1, so that it also builds against other libraries. */
#include "job.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count_nodes(void)
{
    MPI_Comm node;
    int rank_in_node;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node);
    MPI_Comm_free(&node);
    int nodes = rank_in_node == 0;
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return nodes;
}

/* The first line of the library's description of itself. */
static void name_library(char *name)
{
    int length;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, "\n")] = '\0';
    for (char *tab = name; (tab = strchr(tab, '\t')) != NULL;)
        *tab = ' ';
}

static MPI_Info create_hints(const struct options *options)
{
    MPI_Info hints = MPI_INFO_NULL;

    if (options->hint_count > 0)
        MPI_Info_create(&hints);
    for (int i = 0; i < options->hint_count; i++)
        MPI_Info_set(hints, options->hints[i].key, options->hints[i].value);
    return hints;
}

int main(int argc, char **argv)
{
    static struct options options;
    static struct report report = {.options = &options};
    struct series *series = &options.series;

    options_parse(&options, argc, argv);
    (options.threads ? job_start_threaded : job_start)("oceanfs-bench");
    for (int i = 0; i < options.pattern_count; i++)
        pattern_validate(&options.patterns[i]);
    job_check();

    series->conditions.hints = create_hints(&options);
    if (options.wants_stock)
        series->drivers[driver_stock(series->conditions.directory)] = true;
    report.nodes = count_nodes();
    name_library(report.library);
    report.rows =
        job_allocate((size_t)options.pattern_count * SERIES_MAX_ROWS, sizeof *report.rows);
    for (int i = 0; i < options.pattern_count; i++) {
        if (series->progress && job_rank() == 0)
            fprintf(stderr, "[%d/%d] ", i + 1, options.pattern_count);
        report.row_count +=
            series_run(series, &options.patterns[i], report.rows + report.row_count);
    }
    if (job_rank() == 0)
        report_print(&report);

    free(report.rows);
    if (series->conditions.hints != MPI_INFO_NULL)
        MPI_Info_free(&series->conditions.hints);
    job_finish();
    return EXIT_SUCCESS;
}
