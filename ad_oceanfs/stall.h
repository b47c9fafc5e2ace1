/* A slow case of the string copy that the kernel uses for the page cache.
 *
 * On AMD's family 19h, it runs three to five times slower if the target lies 1 to 31 bytes further
 * into its page than the source. That is common: malloc puts a large array 16 bytes into a page,
 * and programs read it from a round offset. Two copies that both avoid the case are faster. */
#ifndef OFS_STALL_H
#define OFS_STALL_H

#include "copy.h"

enum {
    OFS_STALL_PERIOD = 4096
};

bool ofs_processor_stalls(void);

/* Whether such a processor would stall, for long enough to pay for a second copy. */
static inline bool ofs_would_stall(enum ofs_direction direction, const void *memory, int64_t offset,
                                   int64_t bytes)
{
    uintptr_t lead = (uintptr_t)memory - (uintptr_t)offset;

    lead = (direction == OFS_READ ? lead : -lead) & (OFS_STALL_PERIOD - 1);
    return lead > 0 && lead < 32 && bytes >= OFS_STALL_PERIOD;
}

/* How far into `memory` to put the image of a file offset. Half a period out of step, it stalls
 * neither with the file nor with a buffer that would stall with the file. */
static inline size_t ofs_stall_padding(const void *memory, int64_t offset)
{
    return ((uintptr_t)offset + OFS_STALL_PERIOD / 2 - (uintptr_t)memory) & (OFS_STALL_PERIOD - 1);
}

#endif
