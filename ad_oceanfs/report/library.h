/* The library that a file belongs to, so that advice can name that library's calls. Nothing else
 * may depend on it. */
#ifndef OFS_LIBRARY_H
#define OFS_LIBRARY_H

#include <stdbool.h>

/* Texts go by direction, and end a piece of advice. */
struct ofs_library {
    const char *name;
    const char *go_collective[2], *join_calls[2];
    bool is_mpi_io;           /* the program makes the calls itself */
    bool makes_calls_by_rows; /* of a selection, unless the transfer is collective */
    bool joins_variables;     /* so a program can join calls without rearranging its data */
    bool opens_alone;         /* for independent calls, which then have a report of one rank */
};

enum {
    OFS_SIGNATURE_BYTES = 4
};

/* By the file's first bytes and, among the users of HDF5, by the names. */
const struct ofs_library *ofs_library_of(const char signature[OFS_SIGNATURE_BYTES],
                                         const char *file, const char *program);

#endif
