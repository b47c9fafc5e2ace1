/* Access patterns: which bytes of a file each rank moves, and with what calls.
 *
 * The ranks' pieces together cover the file exactly once, but for the holes of SHAPE_LAND. A
 * pattern is described twice, as MPI datatypes and by plain arithmetic, so that the second can
 * check what MPI did with the first. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum shape {
    SHAPE_REGION,    /* one piece a rank */
    SHAPE_CUBE,      /* the rows of a 3-D array, cut along its fastest axis */
    SHAPE_GHOST,     /* the same, with ghost cells all round in memory */
    SHAPE_CYCLIC,    /* every P-th piece, as one vector */
    SHAPE_IRREGULAR, /* random lengths and owners, as one hindexed type */
    SHAPE_FIELDS,    /* many variables of cells, whose random owners are the same in each */
    SHAPE_LAND,      /* the same, and nobody has a third of the cells */
    SHAPE_CALLS      /* every P-th piece, one a call */
};

enum action {
    ACTION_COLLECTIVE,
    ACTION_INDEPENDENT,
    ACTION_POSIX,
    ACTION_OPEN, /* these two move no data */
    ACTION_VIEW
};

struct pattern_kind {
    const char *name;
    enum shape shape;
    enum action action;
    int64_t usual_piece_bytes; /* 0 if the name takes no piece size */
};

/* What the user asked for. */
struct pattern_choice {
    const struct pattern_kind *kind;
    int64_t piece_bytes;
    int64_t file_bytes; /* rounded down to whole pieces; 0 for the default */
    int64_t calls;      /* the most that one rank makes; 0 for the default */
};

/* This rank's part. */
struct pattern {
    char name[32];
    const struct pattern_kind *kind;
    int64_t file_bytes;
    int64_t piece_bytes;
    int64_t pieces;
    int64_t calls;
    int64_t data_bytes;
    int64_t buffer_bytes;    /* data and ghost cells */
    int planes, rows, cells; /* of a 3-D array, slowest axis first */
    int cell_bytes;
    int variables;
    int64_t variable_cells;
    int *lengths; /* of irregular pieces */
    MPI_Aint *offsets;
};

/* The arguments of MPI_File_set_view, and of one data call. */
struct pattern_types {
    MPI_Offset displacement;
    MPI_Datatype etype, filetype, memtype;
    int count;
};

/* The kind called `name`, in lower case and without a piece size, or NULL. */
const struct pattern_kind *pattern_kind(const char *name);

/* Notes a usage error if this job cannot run `choice`. */
void pattern_validate(const struct pattern_choice *choice);

/* Collective. Ends the job if it cannot run `choice`. */
struct pattern pattern_create(const struct pattern_choice *choice);
void pattern_free(struct pattern *pattern);

bool pattern_moves_data(const struct pattern *pattern);

/* Whether no rank has the byte at an offset. */
bool pattern_has_hole(const struct pattern *pattern, int64_t offset);

/* Where this rank's piece number `index` starts in the file. */
int64_t pattern_offset(const struct pattern *pattern, int64_t index);

/* Sets all buffer_bytes of `buffer`: the file's content in the pieces, and filler around them. */
void pattern_fill(const struct pattern *pattern, unsigned char *buffer, unsigned generation);

/* New datatypes, which no cache in the MPI library has seen. */
struct pattern_types pattern_types_create(const struct pattern *pattern);
void pattern_types_free(struct pattern_types *types);

#endif
