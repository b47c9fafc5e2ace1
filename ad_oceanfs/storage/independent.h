/* One rank's own I/O: whole pieces, sieved stretches, or the client's view read.
 *
 * Holes keep their bytes. A read leaves the part of the buffer that lies past end of file alone. */
#ifndef OFS_INDEPENDENT_H
#define OFS_INDEPENDENT_H

#include "../layout/copy.h"
#include "../util/scratch.h"
#include "policy.h"

/* Carries out a transfer. *done is short only at end of file or on an error. */
ofs_error ofs_independent(struct ofs_store *store, struct ofs_scratch *scratch,
                          struct ofs_policy *policy, const struct ofs_transfer *transfer,
                          int64_t *done);

#endif
