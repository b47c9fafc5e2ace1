/* The one way down: all data reaches the file as tasks that are submitted here and reaped later.
 *
 * On shared storage one request at a time gets a small part of a node's link. So worker threads,
 * which call no MPI, carry out several tasks at once, or several slices of one. On a local file
 * system, and whenever there is no thread to be had, the caller carries a task out as it submits
 * it. */
#ifndef OFS_QUEUE_H
#define OFS_QUEUE_H

#include "../layout/copy.h"
#include "depth.h"
#include "io.h"

#include <pthread.h>

struct ofs_task {
    /* Makes the system calls for a slice, and lowers its end if the file ends first. It may run on
     * any thread, and must be safe to run again. */
    ofs_error (*run)(const struct ofs_task *task, struct ofs_range *slice, struct ofs_io *io);
    /* Takes the next slice off the front of `rest`, which is not empty. NULL for one slice. */
    struct ofs_range (*cut)(const struct ofs_task *task, struct ofs_range *rest);
    enum ofs_direction direction;
    struct ofs_range range; /* in the task's own terms */
    int64_t start;          /* where in it to begin, and wrap round to */

    ofs_error error;
    int64_t reached; /* the least end that a slice was lowered to, or OFS_LIMIT */

    /* The queue's own. */
    struct ofs_range rest;
    int running;
    struct ofs_batch *batch;
    struct ofs_task *next;
};

/* The tasks of one call, since several calls may be under way. All zero at first, but `sharers`. */
struct ofs_batch {
    int sharers;                         /* ranks of this node that do I/O side by side */
    int outstanding;                     /* submitted, and not yet reaped */
    struct ofs_task *ready;              /* carried out by the caller */
    struct ofs_task *_Atomic by_workers; /* finished */
};

/* One thread at a time submits and reaps, and owns the store. */
struct ofs_queue {
    struct ofs_io own;
    int hinted_depth; /* 0 to follow the storage */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t work, finished;
    struct ofs_task *first, *last; /* with slices that wait for a worker */
    int waiting, running, threads;
    int limit; /* on `running` */
    bool ending;
    bool lacks_memory; /* for more workers */
    struct ofs_depth depth;
    struct ofs_stats spent; /* by workers, since the last reap */
    double busy_since;
};

void ofs_queue_init(struct ofs_queue *queue, struct ofs_store *store, struct ofs_stats *stats);

/* Ends the workers. All tasks must have been reaped. */
void ofs_queue_free(struct ofs_queue *queue);

/* With 0, the depth follows the storage. */
void ofs_queue_set_depth(struct ofs_queue *queue, int depth);

/* How many requests are worth having under way. At 1 the caller makes them. */
int ofs_queue_depth(struct ofs_queue *queue, const struct ofs_batch *batch);

/* Whether the owner's scratch memory is kept, and a way to give it back. */
bool ofs_queue_has_scratch(const struct ofs_queue *queue);
void ofs_queue_free_scratch(struct ofs_queue *queue);

/* Without `overlap` there is nothing to do meanwhile, and the caller carries the task out. */
void ofs_submit(struct ofs_queue *queue, struct ofs_batch *batch, struct ofs_task *task,
                bool overlap);

/* A finished task of the batch, in any order, or NULL if there is none (yet). */
struct ofs_task *ofs_reap(struct ofs_queue *queue, struct ofs_batch *batch, bool wait);

#endif
