/* The external32 representation: big-endian, unpadded, with the sizes that the MPI standard lists.
 */
#ifndef OFS_EXTERNAL32_H
#define OFS_EXTERNAL32_H

#include "signature.h"

/* Converts the whole values in a part of the file's stream, to the file's form for a write and from
 * it for a read. Returns false if one does not fit. */
bool ofs_convert(const struct ofs_signature *signature, enum ofs_direction direction,
                 struct ofs_range stream, char *native, char *external);

#endif
