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

/* The bytes of data that a type has in the file. */
ofs_error ofs_external_bytes(MPI_Datatype type, int64_t *bytes);

/* Converts as many whole values as `external_bytes` hold, to the file's form for a write and from
 * it for a read, and gives their bytes in memory. */
ofs_error ofs_convert(const struct ofs_signature *signature, enum ofs_direction direction,
                      char *native, char *external, int64_t external_bytes, int64_t *native_bytes);

#endif
