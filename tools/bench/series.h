/* Repeated trials of one pattern, with the drivers taking turns, reduced to a row of figures for
 * each driver and operation. */
#ifndef BENCH_SERIES_H
#define BENCH_SERIES_H

#include "trial.h"

enum {
    SERIES_MAX_ROWS = 2 * DRIVERS,
    SERIES_MAX_REPETITIONS = 1000
};

struct series {
    struct conditions conditions;
    bool drivers[DRIVERS];
    int repetitions;
    bool cold; /* no round to warm up, and so no figure for memory */
    bool overlap;
    bool progress; /* prints a dot on standard error for each repetition */
};

/* A figure that does not apply, or was not measured, is NAN. */
struct row {
    char pattern[32];
    const char *operation; /* write, read, open or view */
    enum driver driver;
    struct driver_facts facts;
    int64_t piece_bytes, file_bytes, calls;
    double median_ms, min_ms, max_ms;
    double mib_per_second;
    double speedup;     /* the median of ufs, or else of plain, over this one */
    double times_limit; /* this median over that of posix */
    double extra_mib;
    double hidden; /* the share of the time that a pause hides */
};

/* Collective. Stores up to SERIES_MAX_ROWS rows, writes first, and returns how many. */
int series_run(const struct series *series, const struct pattern_choice *choice, struct row *rows);

/* Sorts `values`, and returns their median. */
double series_median(double *values, int count);

#endif
