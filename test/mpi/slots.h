/*
 * The current file as an array of int.  Slot i holds old_value(i) when seeded and new_value(i)
 * once written.  Each rank keeps a record of what it wrote, and expect_file holds the whole file,
 * read through POSIX, against all the records.
 */
#ifndef TEST_SLOTS_H
#define TEST_SLOTS_H

#include "harness.h"
#include "ways.h"

#define INTS(n) ((MPI_Offset)(n) * (MPI_Offset)sizeof(int))

/* The slots first, first + stride, ... */
struct slots {
    int first, stride, count;
};

/* Slots rank, rank + stride, ... */
struct slots cyclic(int stride, int count);

int old_value(int slot);
int new_value(int slot);

/* The slots' new values, which the caller frees. */
int *new_values(struct slots slots);

/* Makes the current file hold exactly these bytes at `base`.  Rank 0 does it; collective. */
void store_bytes(MPI_Offset base, const void *bytes, size_t count);

/* Reads from `base`, with zeros past the end, and returns the file's size.  Local. */
MPI_Offset load_bytes(MPI_Offset base, void *bytes, size_t count);

/* The file must be exactly these bytes.  Rank 0 checks; collective. */
void expect_bytes(const void *want, size_t count);

/* Moves to a new file with `count` old values, slot 0 being at byte `base`.  Collective. */
void seed_file(MPI_Offset base, int count);

/* A failed write may have changed any part of its selection. */
enum outcome {
    UNTOUCHED,
    PERHAPS_WRITTEN,
    WRITTEN
};
void record(struct slots slots, enum outcome outcome);

/* Checks the size and every byte from the base on.  Collective; close the file first. */
void expect_file(void);
void close_and_check(MPI_File *fh);

/* Transfers in the current way, `offset` etypes into a view that must lead to these slots. */
int try_write(MPI_File fh, MPI_Offset offset, struct slots slots);
int try_read(MPI_File fh, MPI_Offset offset, struct slots slots, int (*value)(int));

/* The values must be those of the slots. */
void expect_values(const int *values, struct slots slots, int (*value)(int));

/* Datatype shorthands.  Those that take a type free it. */
MPI_Datatype int_run(int count);
MPI_Datatype with_extent(MPI_Datatype type, int ints);
MPI_Datatype every_nth_int(int n);
MPI_Datatype displaced(MPI_Datatype type, MPI_Aint bytes);
MPI_Datatype committed(MPI_Datatype type);
int try_view(MPI_File fh, MPI_Offset displacement, MPI_Datatype filetype);

/* A view of ints that leads to cyclic(stride, ...). */
void set_cyclic_view(MPI_File fh, int stride);

/* Seeds `count` slots a rank and opens the file with the view that shares them out. */
MPI_File open_cyclic(int mode, const char *hints, int count);

#endif
