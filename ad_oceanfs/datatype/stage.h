/* A call's data that only the calling thread can get at: it is in device memory, or the program's
 * own functions convert it. The engine then works on a copy in the file's form, a piece at a time.
 */
#ifndef OFS_STAGE_H
#define OFS_STAGE_H

#include "signature.h"

/* Large enough to keep several requests in flight. */
#define OFS_STAGE_BYTES (16 * OFS_MIB)

struct ofs_staging {
    struct ofs_transfer user;
    MPI_Datatype type; /* the user's, so a stage must not outlast the MPI call */
    const struct ofs_datarep *datarep;
    MPI_Comm device; /* the communicator that copies go through; null for host memory */
    struct ofs_signature *signature; /* NULL if the representation is native */
};

/* Takes all but the signature from `wanted`. Gives the bytes that `count` items have in the file.
 * Unless *stage is NULL, it must be given to ofs_stage_end. */
ofs_error ofs_stage_begin(struct ofs_staging **stage, const struct ofs_staging *wanted,
                          int64_t count, int64_t *bytes);

/* Where the piece that starts at the front of `stream` ends. It holds whole values. */
int64_t ofs_stage_cut(const struct ofs_staging *stage, struct ofs_range stream);

/* Fills `copy` for a write, or empties it for a read. A value that the part ends in is left out. */
ofs_error ofs_stage_copy(const struct ofs_staging *stage, struct ofs_range stream, char *copy);

/* Turns `*done` from bytes of the file into bytes of memory. */
void ofs_stage_end(struct ofs_staging *stage, int64_t *done);

#endif
