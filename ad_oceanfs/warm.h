/* Puts a rank's wait in a collective call to use.
 *
 * A program whose last two calls had adjoining buffers most likely goes on that way, so the memory
 * that follows is drawn into the cache. This only ever hints, and cannot fault. */
#ifndef OFS_WARM_H
#define OFS_WARM_H

#include "arith.h"

struct ofs_warmer {
    uintptr_t buffer_end; /* of the last call */
    uintptr_t next, end;  /* what is left to draw in */
};

static inline void ofs_warm_after(struct ofs_warmer *warmer, const void *buffer, int64_t bytes)
{
    const int64_t most = 128 * OFS_KIB; /* which a core's own cache keeps */
    bool adjoins = (uintptr_t)buffer == warmer->buffer_end;

    warmer->next = warmer->buffer_end = (uintptr_t)buffer + (uintptr_t)bytes;
    warmer->end = warmer->next + (uintptr_t)(adjoins ? ofs_min(bytes, most) : 0);
}

/* Does little enough not to delay the end of the wait. */
static inline void ofs_warm(struct ofs_warmer *warmer)
{
    for (int lines = 0; lines < 8 && warmer->next < warmer->end; lines++, warmer->next += 64)
        __builtin_prefetch((const void *)warmer->next, 0, 2);
}

#endif
