/* Prints the rows of a run, with the settings that produced them, as a table, CSV or JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "options.h"

struct report {
    const struct options *options;
    int nodes;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    struct row *rows;
    int row_count;
};

void report_print(const struct report *report);

#endif
