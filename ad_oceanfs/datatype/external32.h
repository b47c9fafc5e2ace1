/* The external32 representation: big-endian, unpadded, with the sizes that the MPI standard lists.
 * Conversion works on packed data, so it needs only a type's signature. */
#ifndef OFS_EXTERNAL32_H
#define OFS_EXTERNAL32_H

#include "../host/host.h"
#include "../layout/copy.h"

struct ofs_signature;

ofs_error ofs_signature_new(MPI_Datatype type, struct ofs_signature **signature);
void ofs_signature_free(struct ofs_signature *signature);
int64_t ofs_signature_bytes(const struct ofs_signature *signature);

/* Whether some value has fewer bytes in the file than in memory. */
bool ofs_signature_narrows(const struct ofs_signature *signature);

/* The bytes of data that a type has in the file. */
ofs_error ofs_external_bytes(MPI_Datatype type, int64_t *bytes);

/* One number, in a stream of items of a signature that has data. */
struct ofs_value {
    int64_t native, external; /* where it starts in memory, packed, and in the file */
    int64_t bytes;            /* in the file */
};

/* The one that holds a byte of the file. */
struct ofs_value ofs_value_at(const struct ofs_signature *signature, int64_t position);

/* Converts the whole values in a part of the file's stream, to the file's form for a write and from
 * it for a read. Returns false if one does not fit. */
bool ofs_convert(const struct ofs_signature *signature, enum ofs_direction direction,
                 struct ofs_range stream, char *native, char *external);

#endif
