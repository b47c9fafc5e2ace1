/*
 * The ten ways in which MPI moves data at a chosen place in a view, behind one call, so that a
 * case is written once and holds for them all.
 */
#ifndef TEST_WAYS_H
#define TEST_WAYS_H

#include <mpi.h>
#include <stdbool.h>

enum direction {
    READ,
    WRITE
};

/* Each pair differs only in taking an offset or using the pointer. */
enum way_id {
    AT_ALL,
    ALL,
    AT,
    POINTER,
    I_AT_ALL,
    I_ALL,
    I_AT,
    I_POINTER,
    SPLIT_AT_ALL,
    SPLIT_ALL,
    WAYS
};

struct way {
    const char *name;
    bool collective, nonblocking, moves_pointer;
};

extern const struct way ways[WAYS];

/* The way that transfer takes.  The harness sets it, to AT_ALL unless the case sweeps. */
extern const struct way *way;

/* Whether transfer uses the large-count calls, where this MPI has them. */
extern bool large_counts;

/* Moves data at `offset` etypes into the view and waits for the end.  Returns the error code. */
int transfer(enum direction direction, MPI_File fh, MPI_Offset offset, void *buffer, int count,
             MPI_Datatype type, MPI_Status *status);

#endif
