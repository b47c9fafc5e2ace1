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

struct ofs_buffer_task {
    struct ofs_task task;
    struct ofs_buffer buffer;
    const struct ofs_policy *policy;
    int64_t eof; /* after a read: where the file ended, or OFS_LIMIT if not in this buffer */
    int64_t covered_bytes; /* after a write */
};

/* A write stores the covered bytes and no others. A read fills the image. */
void ofs_buffer_task_init(struct ofs_buffer_task *task, enum ofs_direction direction,
                          struct ofs_buffer buffer, const struct ofs_policy *policy);

/* Forgets what was covered. */
void ofs_buffer_clear(const struct ofs_buffer *buffer);

#endif
