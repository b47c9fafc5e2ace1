/* Finds out how far a file's locks hold, when something first depends on them.
 *
 * A lock that is granted may hold on one host only. So rank 0 holds a lock from the open on, and
 * one rank of each other host tries the same byte. A process remembers the answer for the mount. */
#ifndef OFS_TRIAL_H
#define OFS_TRIAL_H

#include "file.h"

/* On rank 0 of a writable file, at open. Returns whether the handle is a second writer. */
bool ofs_trial_prepare(struct ofs_store *store, struct ofs_trial *trial);

/* The two halves of the trial, on all ranks, around an allreduce that takes and gives flags. */
uint64_t ofs_trial_begin(struct ofs_file *file);
void ofs_trial_end(struct ofs_file *file, uint64_t flags);

/* Collective: both halves and the allreduce, unless the answer is known. */
enum ofs_lock_reach ofs_try_locks(struct ofs_file *file);

/* Whether a lock of one rank keeps the handle's other ranks out. */
static inline bool ofs_locks_hold_in_handle(const struct ofs_file *file)
{
    return file->locks == OFS_LOCKS_GLOBAL ||
           (file->locks == OFS_LOCKS_ON_HOST && !file->comm.topology->spans_hosts);
}

#endif
