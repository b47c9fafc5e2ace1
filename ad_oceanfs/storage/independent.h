/* One rank's own I/O. A large transfer is cut at block boundaries into tasks that overlap. */
#ifndef OFS_INDEPENDENT_H
#define OFS_INDEPENDENT_H

#include "policy.h"
#include "queue.h"

/* Carries out a transfer. *done is short only at end of file or on an error. */
ofs_error ofs_independent(struct ofs_queue *queue, struct ofs_policy *policy,
                          const struct ofs_transfer *transfer, int64_t *done);

#endif
