/* The command line of oceanfs-bench. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "command.h"
#include "series.h"

enum {
    MAX_PATTERNS = 256,
    MAX_HINTS = 64
};

enum format {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON
};

struct options {
    struct series series; /* all but its MPI_Info, which needs MPI running */
    bool wants_stock;     /* no drivers were named, so driver_stock() is to join in */
    bool threads;
    enum format format;
    struct pattern_choice patterns[MAX_PATTERNS];
    int pattern_count;
    struct hint hints[MAX_HINTS];
    int hint_count;
};

/* Answers --help and --version and exits, without MPI. Notes anything wrong as a usage error.
 * Cuts up the strings of argv, and points into them. */
void options_parse(struct options *options, int argc, char **argv);

#endif
