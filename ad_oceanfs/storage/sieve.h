/* Moves a part of one rank's transfer, piece by piece or by data sieving: one large request that
 * spans the holes between many pieces. For a write, that is a read-modify-write.
 *
 * Holes keep their bytes. A read leaves the part of the buffer that lies past end of file alone. */
#ifndef OFS_SIEVE_H
#define OFS_SIEVE_H

#include "../layout/copy.h"
#include "../util/scratch.h"
#include "policy.h"

/* Lowers stream->end if the file ends first. */
ofs_error ofs_sieve(struct ofs_store *store, struct ofs_scratch *scratch,
                    const struct ofs_policy *policy, const struct ofs_transfer *transfer,
                    struct ofs_range *stream);

#endif
