/* Finds out whether a file's locks hold, when something first depends on them.
 *
 * A lock that is granted may hold on one host only. So rank 0 takes a lock, and one rank of each
 * other host tries the same byte. */
#ifndef OFS_TRIAL_H
#define OFS_TRIAL_H

#include "file.h"

/* Collective, for a writable file. Whether a lock of one rank keeps the handle's other ranks out.
 */
bool ofs_locks_hold(struct ofs_file *file);

#endif
