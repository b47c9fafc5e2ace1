/* Write-behind, as the calls see it: a write returns once it is in the backlog.
 *
 * Small independent writes are gathered apart. The next collective call makes them shared records,
 * so that they go through two-phase I/O. If the budget fills first, or a call depends on them, they
 * become the rank's own. All of these need the mutex for calls, and not the one for I/O. */
#ifndef OFS_WRITE_BEHIND_H
#define OFS_WRITE_BEHIND_H

#include "data.h"

ofs_error ofs_write_behind_begin(struct ofs_file *file, int64_t budget);

static inline bool ofs_may_write_behind(const struct ofs_file *file)
{
    return file->backlog && !file->atomic;
}

/* Returns whether it took the write. It waits for room in the budget if it `may_wait`. */
bool ofs_write_behind(struct ofs_file *file, struct ofs_data *data, bool may_wait);

/* Collective. `error` is this rank's so far. No nonblocking collective may be pending. */
ofs_error ofs_write_behind_all(struct ofs_file *file, struct ofs_data *data, ofs_error error);

/* Has the backlog stored soon. Returns how many records a call that starts now must wait for.
 * `alone` says that the rank will wait for them, and the other ranks do not know. */
uint64_t ofs_hasten_backlog(struct ofs_file *file, bool alone);

/* Waits until this rank's backlog is stored. */
void ofs_store_backlog(struct ofs_file *file);

/* The same, only if an access depends on it. Returns the file's late error. */
ofs_error ofs_store_backlog_before(struct ofs_file *file, const struct ofs_transfer *transfer);

/* Collective. Waits until all ranks' backlogs are stored. */
void ofs_store_all_backlogs(struct ofs_file *file);

/* Stores the backlog, and has later writes stored before they return. */
void ofs_write_behind_end(struct ofs_file *file);

#endif
