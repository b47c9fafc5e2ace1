/* What apps.c asks of a library. Each program links one of apps_*.c. */
#ifndef MODEL_APPS_H
#define MODEL_APPS_H

#include <mpi.h>
#include <stdbool.h>

/* Rows of ints, of which each rank has `columns`, side by side. */
struct array {
    long rows, columns;
    bool collective;
    bool common;     /* it has only `columns`, which rank 0 writes and every rank reads */
    bool then_meets; /* a barrier follows */
    long place;      /* in ints, in a file with no format */
    int *values;
};

struct application {
    const char *path;
    bool writing;
    int rank, ranks, count;
    long alignment;           /* of each large array, in bytes; or 0 */
    bool joins;               /* PnetCDF posts all arrays, and waits once */
    bool collective_metadata; /* HDF5 reads that on one rank */
    struct array arrays[256];
};

/* Ends the job unless `right`. */
void demand(bool right, const char *what);

/* Opens the file, moves each array with one call, and closes it. A write includes a sync. */
void run_application(const struct application *application);

#endif
