/* Memory that is kept between calls, since fresh pages cost more than the I/O. */
#ifndef OFS_SCRATCH_H
#define OFS_SCRATCH_H

#include <stdint.h>
#include <stdlib.h>

struct ofs_scratch {
    char *data;
    int64_t bytes;
};

/* NULL if there is no memory. Earlier contents are lost. */
static inline char *ofs_scratch_get(struct ofs_scratch *scratch, int64_t bytes)
{
    if (bytes > scratch->bytes) {
        free(scratch->data);
        scratch->data = malloc((size_t)bytes);
        scratch->bytes = scratch->data ? bytes : 0;
    }
    return scratch->data;
}

#endif
