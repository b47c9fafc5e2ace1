/* Work that goes on after the call that began it has returned.
 *
 * Threads of the driver give it turns while the program computes. So does the program, whenever it
 * waits in the driver or the MPI library polls us. Each turn does what its thread may do. */
#ifndef OFS_BACKGROUND_H
#define OFS_BACKGROUND_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

/* That of one file. All zero at first, but for `turn`. */
struct ofs_work {
    /* Returns whether it got something done. Several threads may call it at once. */
    bool (*turn)(struct ofs_work *work, bool by_program);
    atomic_long items; /* that are unfinished */

    int users;
    atomic_bool listed; /* until this is false again, the work must stay in memory */
    LIST_ENTRY(ofs_work) link;
};

/* Says that there are new items, or that old ones can go on. Unless that is `urgent`, a thread that
 * knows of the work already finds out at its next turn. */
void ofs_background_wake(struct ofs_work *work, bool urgent);

/* Whether a thread gives turns, as one then does until no work is left. */
bool ofs_background_has_thread(void);

/* Keeps a thread until the release, or returns false if there is none to be had. */
bool ofs_background_hold(void);
void ofs_background_release(void);

/* Gives all work a turn, and returns whether any remains. A face should call it from the MPI
 * library's own progress if it can. */
bool ofs_progress(void);

/* For a wait that spins: lets the threads run if they have work, since a rank that is bound to a
 * core shares it with them. Returns whether they have. */
bool ofs_give_way(void);

#endif
