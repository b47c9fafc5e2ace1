/* An aggregator's image of one stretch of the file, and its way to and from the store. */
#ifndef OFS_BUFFER_H
#define OFS_BUFFER_H

#include "../layout/coverage.h"
#include "independent.h"

struct ofs_buffer {
    char *image;
    struct ofs_coverage coverage;
    int64_t origin;         /* the file offset of image[0] */
    struct ofs_range range; /* the part of the file that the call reaches */
};

/* Writes the covered bytes and no others. With `exclusive`, no other write through this handle is
 * under way, so a fully covered buffer needs no lock. */
ofs_error ofs_buffer_write(const struct ofs_buffer *buffer, struct ofs_store *store,
                           struct ofs_scratch *scratch, const struct ofs_policy *policy,
                           bool exclusive);

/* Forgets what was covered. */
void ofs_buffer_clear(const struct ofs_buffer *buffer);

/* Fills the image, and lowers *eof if the file ends first. */
ofs_error ofs_buffer_read(const struct ofs_buffer *buffer, struct ofs_store *store, int64_t *eof);

#endif
