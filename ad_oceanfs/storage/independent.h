/* One rank's own I/O, as one task. A large transfer is cut at block boundaries into slices. */
#ifndef OFS_INDEPENDENT_H
#define OFS_INDEPENDENT_H

#include "policy.h"
#include "queue.h"

/* The caller sets the first five, and keeps what they point to until the end. */
struct ofs_independent {
    const struct ofs_transfer *transfer; /* which has data */
    const struct ofs_policy *policy;
    int sharers;         /* as in a batch */
    bool among_others;   /* other ranks move their own parts at the same time */
    int64_t block_bytes; /* if not 0, only the whole blocks of each piece are moved */

    struct ofs_task task; /* its slices are ranges of the stream */
    struct ofs_batch batch;
    struct ofs_divisor block, slice_bytes; /* of the file */
};

/* With `overlap` the caller has other things to do meanwhile. */
void ofs_independent_start(struct ofs_independent *call, struct ofs_queue *queue, bool overlap);

/* Waits. *done is short only at end of file, and 0 on an error. */
ofs_error ofs_independent_finish(struct ofs_independent *call, struct ofs_queue *queue,
                                 int64_t *done);

#endif
