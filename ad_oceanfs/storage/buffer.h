/* A collective buffer: an aggregator's image of one chunk of the file, as a task for the queue. */
#ifndef OFS_BUFFER_H
#define OFS_BUFFER_H

#include "../layout/coverage.h"
#include "policy.h"
#include "queue.h"

struct ofs_buffer {
    char *image;
    struct ofs_coverage coverage;
    int64_t origin;         /* the file offset of image[0] */
    struct ofs_range range; /* the part of the file that the call reaches */
};

/* Its slices are ranges of the file. After a read, `reached` is where the file ended. */
struct ofs_buffer_task {
    struct ofs_task task;
    struct ofs_buffer buffer;
    const struct ofs_policy *policy;
    int ways; /* so many threads may share the copying */
    int64_t least_slice_bytes;
    struct ofs_covered covered; /* of a write, in offsets of the file */
    struct ofs_divisor slice_bytes;
};

/* A write stores the covered bytes and no others. A read fills the image. Without `overlap` the
 * caller has nothing else to do, and makes a single request itself. */
void ofs_buffer_submit(struct ofs_queue *queue, struct ofs_batch *batch,
                       struct ofs_buffer_task *task, bool overlap);

/* Forgets what was covered. */
void ofs_buffer_clear(const struct ofs_buffer *buffer);

#endif
