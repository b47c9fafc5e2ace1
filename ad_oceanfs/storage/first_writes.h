/* Lets one worker make a host's first write to a stripe, while the others wait.
 *
 * Lustre's client asks for a lock in each thread that finds none, and the server then has the
 * host's own locks revoke each other. After one write, the lock covers the whole stripe. */
#ifndef OFS_FIRST_WRITES_H
#define OFS_FIRST_WRITES_H

#include "fs/stripes.h"

#include <stdatomic.h>

/* Without a striping, nobody waits. */
struct ofs_first_writes {
    const struct ofs_striping *striping;
    atomic_uchar states[128]; /* by stripe; in a wider file, some share one */
};

/* Around a worker's write. The second takes what the first returned. */
atomic_uchar *ofs_first_write_begin(struct ofs_first_writes *writes, int64_t offset);
void ofs_first_write_end(atomic_uchar *state);

#endif
