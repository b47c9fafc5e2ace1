/* One rank's own I/O. A large transfer is cut at block boundaries into tasks that overlap. */
#ifndef OFS_INDEPENDENT_H
#define OFS_INDEPENDENT_H

#include "policy.h"
#include "queue.h"

/* Carries out a transfer. *done is short only at end of file or on an error. */
ofs_error ofs_independent(struct ofs_queue *queue, struct ofs_policy *policy,
                          const struct ofs_transfer *transfer, int64_t *done);

/* One small piece that needs no lock. */
ofs_error ofs_move_piece(struct ofs_queue *queue, enum ofs_direction direction,
                         struct ofs_range range, char *data, int64_t *done);

#endif
