/* Runs a file's operations.
 *
 * There are two first-in, first-out lists, since an independent operation must not wait for other
 * ranks. A collective one waits for all earlier ones. An independent one waits for earlier
 * independent ones, and for the collective writes that have returned if it `follows_writes`.
 *
 * The lists move on in turns, which any thread may take: one that waits here, the program in some
 * other MPI call, or the background thread. A turn never waits for another rank. */
#ifndef OFS_SCHED_H
#define OFS_SCHED_H

#include "../collective/collective.h"
#include "merging.h"

#include <pthread.h>

struct ofs_op_list {
    struct ofs_op *first, *last;
    _Atomic uint64_t submitted, stored; /* since the open */
};

/* What a rank cannot do in the background. The ranks OR these at open. */
enum {
    OFS_ONE_MPI_THREAD = 1 << 0,
    OFS_NO_DEFERRING = 1 << 1,
    OFS_STALLS = 1 << 2, /* while the rank is in an MPI call that is not ours */
    OFS_STALLS_ACROSS_NODES = 1 << 3,
    OFS_NO_RELEASING = 1 << 4,
    OFS_SEVERAL_CALLERS = 1 << 5, /* the program's own threads may call at once */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order follows the mutexes */
struct ofs_sched {
    struct ofs_work work; /* counts the operations that no caller is waiting for */
    MPI_Comm mpi;
    bool (*keep_moving)(void); /* as in struct ofs_face */
    uint64_t limits;
    bool mpi_allows_threads, holds_thread;
    atomic_bool in_memory;        /* the exchange takes no MPI */
    _Atomic ofs_error late_error; /* of a write that has returned; kept until a sync takes it */
    _Atomic int64_t kept_bytes;   /* to shrink the buffers to, when they are idle; or OFS_LIMIT */

    pthread_mutex_t turn;
    struct ofs_comm *comm;
    struct ofs_target target;
    struct ofs_exchange exchange;
    struct ofs_merging merging;

    pthread_mutex_t mutex;
    struct ofs_op_list lists[2]; /* by `collective` */
    uint64_t returned_writes;    /* so many collective ones hold all that are written behind */
    uint64_t hurried;            /* so many do not wait for more to merge with */
    bool has_waited;             /* for such a write, with no other rank knowing */
    struct ofs_op *_Atomic undisposed; /* stored, and waiting for a thread that may call MPI */
};

void ofs_sched_init(struct ofs_sched *sched, struct ofs_comm *comm, struct ofs_target target);

/* Takes over the operation until it is stored. */
void ofs_sched_submit(struct ofs_sched *sched, struct ofs_op *op);

/* These take turns while they wait. An operation that is disposed of must be held. */
void ofs_sched_wait(struct ofs_sched *sched, struct ofs_op *op, enum ofs_milestone milestone);
void ofs_sched_wait_until(struct ofs_sched *sched, bool (*done)(const void *), const void *state);

/* Waits until all that has been submitted is stored and disposed of. */
void ofs_sched_drain(struct ofs_sched *sched);

/* Has no write wait for more to merge with. `alone` says that other ranks do not know. */
void ofs_sched_hurry(struct ofs_sched *sched, bool alone);

/* Ends a caller's hold on an operation. */
void ofs_sched_let_go(struct ofs_op *op);

bool ofs_sched_is_empty(const struct ofs_sched *sched);
bool ofs_sched_has_collectives(const struct ofs_sched *sched);
uint64_t ofs_sched_collectives(const struct ofs_sched *sched); /* since the open */
ofs_error ofs_sched_late_error(const struct ofs_sched *sched);
ofs_error ofs_sched_take_late_error(struct ofs_sched *sched);

/* A turn of the caller's own, to use the store or to change the facts. It must not wait for another
 * rank meanwhile. Giving it back passes `result` on. */
void ofs_sched_take_turn(struct ofs_sched *sched);
ofs_error ofs_sched_end_turn(struct ofs_sched *sched, ofs_error result);

/* In such a turn. The first is for after the channel has got another topology, and returns the size
 * of a collective buffer. */
int64_t ofs_sched_adopt(struct ofs_sched *sched);
struct ofs_domains ofs_sched_widest(const struct ofs_sched *sched);

/* The size of the file, with all that is stored. */
ofs_error ofs_sched_size(struct ofs_sched *sched, int64_t *bytes);

/* At open: this rank's limits, and then those of all. The last three arguments are the face's. */
uint64_t ofs_sched_find_limits(struct ofs_sched *sched, bool defers, bool adds_threads,
                               bool (*keep_moving)(void));
void ofs_sched_set_limits(struct ofs_sched *sched, uint64_t limits);

/* The same on all ranks: whether the driver's threads can do the exchange; whether an operation
 * goes on whatever MPI call a rank is in; and whether a collective call may return before it is
 * over. */
bool ofs_threads_exchange(const struct ofs_sched *sched);
bool ofs_always_progresses(const struct ofs_sched *sched);
bool ofs_may_defer_together(const struct ofs_sched *sched);
bool ofs_has_several_callers(const struct ofs_sched *sched);

/* From now on, for all files. */
void ofs_keep_threads_out_of_mpi(void);

/* After a drain, or an open that failed. */
void ofs_sched_end(struct ofs_sched *sched);

/* ---- Between the files of this folder ---- */

/* With the turn. Takes each list a step on, and returns whether that got anything done. */
bool ofs_step_lists(struct ofs_sched *sched, struct ofs_may may, bool *would_block);

/* Adds an operation to its list, or carries it out if its caller will wait and nothing is ahead. */
void ofs_enqueue(struct ofs_sched *sched, struct ofs_op *op);

/* On a thread that may call MPI. */
void ofs_dispose_stored(struct ofs_sched *sched);

/* Buffers stay in memory between calls, since fresh pages cost as much as the copying. But they do
 * so for the process, not for each file: the file that was used last keeps all of its own, the one
 * before a few, and the others none. After an idle second none keeps any. A closed file leaves a
 * few for the next. Of the files whose collective calls have mapped buffers and not used them, the
 * last one keeps its mapping. The first two need the turn. */
void ofs_buffers_note_use(struct ofs_sched *sched);
void ofs_buffers_note_mapping(struct ofs_sched *sched);
void ofs_buffers_close(struct ofs_sched *sched);

#endif
