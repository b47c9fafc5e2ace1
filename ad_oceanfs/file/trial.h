/* Finds out how far a file's locks hold, when something first depends on them.
 *
 * A lock that is granted may hold on one host only. So rank 0 takes a lock, and one rank of each
 * other host tries the same bytes. A process remembers the answer for the mount. */
#ifndef OFS_TRIAL_H
#define OFS_TRIAL_H

#include "file.h"

/* Around the allreduce of the open: the answer is known if every host remembers one. */
uint64_t ofs_trial_recall(const struct ofs_file *file);
void ofs_trial_recalled(struct ofs_file *file, uint64_t flags);

/* The trial, on all ranks. An allreduce must come after the first step, and another around the
 * other two, which give and take its flags. */
void ofs_trial_prepare(struct ofs_file *file);
uint64_t ofs_trial_begin(struct ofs_file *file);
void ofs_trial_end(struct ofs_file *file, uint64_t flags);

/* Collective: all of that, unless the answer is known. */
void ofs_try_locks(struct ofs_file *file);

/* Whether a lock of one rank keeps the handle's other ranks out. */
static inline bool ofs_locks_hold_in_handle(const struct ofs_file *file)
{
    return file->locks == OFS_LOCKS_GLOBAL ||
           (file->locks == OFS_LOCKS_ON_HOST && !file->comm.topology->spans_hosts);
}

#endif
