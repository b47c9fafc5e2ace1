/* Who moves a file's pending calls and its backlog on, and how a call waits for them.
 *
 * A thread of the driver does the I/O. It does the exchange too if that takes no MPI, as on one
 * node, or if MPI allows threads. Otherwise the exchange moves while the program is in MPI. */
#ifndef OFS_PROGRESS_H
#define OFS_PROGRESS_H

#include "file.h"

/* At open: flags for its allreduce, whose result goes to `file->limits`. */
uint64_t ofs_progress_begin(struct ofs_file *file);

/* At close, and after an open that failed. Waits for all that is under way. */
void ofs_progress_end(struct ofs_file *file);

/* Whether a collective call goes on whatever MPI call a rank is in, so that others may wait for it.
 * The answer is the same on all ranks. */
bool ofs_always_progresses(const struct ofs_file *file);

/* Whether a collective call may return before it is over. Also the same on all ranks. */
bool ofs_may_defer_together(const struct ofs_file *file);

/* After adding to the pending calls or the backlog. */
void ofs_wake(struct ofs_file *file, bool urgent);

/* Helps the file's work on until `done`. The caller must not hold the I/O mutex. */
void ofs_help_until(struct ofs_file *file, bool (*done)(const struct ofs_file *, uint64_t),
                    uint64_t goal);

/* Waits for the pending independent calls, and locks the I/O mutex. */
void ofs_take_io(struct ofs_file *file);

/* Waits for the pending calls of both kinds. */
void ofs_await_pending(struct ofs_file *file);

#endif
