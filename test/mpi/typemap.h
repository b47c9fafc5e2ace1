/*
 * Random nested datatypes, each with a type map worked out here from the standard's definitions.
 * MPI is asked only for extents, whose padding is the library's to choose.
 */
#ifndef TEST_TYPEMAP_H
#define TEST_TYPEMAP_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* A seeded generator that gives the same numbers on every machine. */
struct dice {
    uint64_t state;
};

long roll(struct dice *dice, long least, long most);
bool one_in(struct dice *dice, long n);

struct element {
    MPI_Aint at;
    int bytes;
};

struct typemap {
    MPI_Datatype type;
    bool predefined;
    struct element *elements;
    long count, room;
    MPI_Aint size, extent;
    MPI_Aint low, high; /* the data lies in [low, high) */
    char text[400];     /* how it was built, cut short */
};

enum use {
    IN_MEMORY,    /* any order, and negative displacements and extents */
    WRITTEN_VIEW, /* ascending and disjoint, from tile to tile too */
    READ_VIEW,    /* never descending, but elements may overlap */
};

/* A committed type with data.  If `unit` is 4 or 8 it is made of, and spaced by, unit_type. */
struct typemap random_type(struct dice *dice, enum use use, int unit);
MPI_Datatype unit_type(int unit);

/* Committed types of bytes: `bytes` in every `extent`, and the given pieces, which it keeps. */
struct typemap byte_run(int bytes, MPI_Aint extent);
struct typemap byte_pieces(struct element *pieces, long count);

/* Replaces the type by a committed one with these bounds. */
void resize_type(struct typemap *map, MPI_Aint lower_bound, MPI_Aint extent);
void free_type(struct typemap *map);

/* The displacements of `count` bytes of the tiled type, from its `first`.  The caller frees. */
MPI_Aint *displacements(const struct typemap *map, MPI_Aint first, MPI_Aint count);

#endif
