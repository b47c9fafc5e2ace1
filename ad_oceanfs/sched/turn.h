/* What the files of this folder share. */
#ifndef OFS_TURN_H
#define OFS_TURN_H

#include "sched.h"

/* With the turn. Takes each list a step on, and returns whether that got anything done. */
bool ofs_step_lists(struct ofs_sched *sched, struct ofs_may may, bool *would_block);

/* Adds an operation to its list, or carries it out if its caller will wait and nothing is ahead. */
void ofs_enqueue(struct ofs_sched *sched, struct ofs_op *op);

/* On a thread that may call MPI. */
void ofs_dispose_stored(struct ofs_sched *sched);

/* Buffers stay in memory between calls, since fresh pages cost as much as the copying. But they do
 * so for the process, not for each file: the file that was used last keeps all of its own, the one
 * before a few, and the others none. A closed file leaves a few for the next. The first needs the
 * turn. */
void ofs_buffers_note_use(struct ofs_sched *sched);
void ofs_buffers_close(struct ofs_sched *sched);

#endif
