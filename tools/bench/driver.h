/* The ways to reach a file that are compared, and the proof that an open got the one asked for. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include <mpi.h>

enum driver {
    DRIVER_OCEANFS, /* the oceanfs: prefix */
    DRIVER_UFS,     /* the ufs: prefix */
    DRIVER_PLAIN,   /* no prefix: the MPI library's own choice */
    DRIVER_POSIX,   /* no MPI-IO at all */
    DRIVERS
};

/* What MPI_File_get_info says of an open file. Empty or 0 where it says nothing. */
struct driver_facts {
    char filesystem_type[128];
    long cb_nodes;
    long striping_unit;
};

const char *driver_name(enum driver driver);
const char *driver_prefix(enum driver driver);

/* Collective. Opens an existing file through MPI-IO, or notes a failure and returns
 * MPI_FILE_NULL. */
MPI_File driver_open(enum driver driver, const char *path, int mode, MPI_Info hints);

/* Notes a failure if `file` is served by another driver than `driver`. */
struct driver_facts driver_confirm(enum driver driver, MPI_File file);

/* Collective. The driver to compare with when the user names none: DRIVER_UFS, or DRIVER_PLAIN on
 * a library where that prefix fails (Open MPI) or gets another driver (Intel MPI). */
enum driver driver_stock(const char *directory);

#endif
