/* The one way down: all data reaches the file as tasks that are submitted here and reaped later.
 *
 * On shared storage one request at a time gets a small part of a node's link. So worker threads,
 * which call no MPI, carry out several tasks at once. On a local file system, and whenever there
 * is no thread to be had, the caller carries a task out as it submits it. */
#ifndef OFS_QUEUE_H
#define OFS_QUEUE_H

#include "../layout/copy.h"
#include "../util/scratch.h"
#include "depth.h"
#include "store.h"

#include <pthread.h>
#include <stdatomic.h>

struct ofs_task {
    /* Makes the system calls. It may run on any thread, and must be safe to run again. */
    ofs_error (*run)(struct ofs_task *task, struct ofs_store *store, struct ofs_scratch *scratch);
    enum ofs_direction direction;
    int64_t bytes; /* about how many it moves */
    ofs_error error;
    struct ofs_batch *batch;
    struct ofs_task *next;
};

/* The tasks of one call, since several calls may be under way. All zero at first. */
struct ofs_batch {
    int outstanding;                     /* submitted, and not yet reaped */
    struct ofs_task *ready;              /* carried out by the caller */
    struct ofs_task *_Atomic by_workers; /* finished */
};

/* One thread at a time submits and reaps, and owns the store. */
struct ofs_queue {
    struct ofs_store *store;
    struct ofs_scratch scratch; /* the owner's; each worker has its own */
    int hinted_depth;           /* 0 to follow the storage */
    int sharers;                /* ranks of this node that do I/O side by side just now */
    bool has_run_workers;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t work, finished;
    struct ofs_task *first, *last; /* waiting for a worker */
    int waiting, running, threads;
    int limit; /* on `running` */
    bool ending, became_only_writer;
    struct ofs_depth depth;
    struct ofs_store lent;  /* what workers copy, and what they found out */
    struct ofs_stats spent; /* by workers, since the last reap */
    double busy_since;
};

void ofs_queue_init(struct ofs_queue *queue, struct ofs_store *store);

/* Ends the workers. All tasks must have been reaped. */
void ofs_queue_free(struct ofs_queue *queue);

/* How many tasks are worth having under way. At 1 the caller carries them out. */
int ofs_queue_depth(struct ofs_queue *queue);

/* Without `overlap` there is nothing to do meanwhile, and the caller carries the task out. */
void ofs_submit(struct ofs_queue *queue, struct ofs_batch *batch, struct ofs_task *task,
                bool overlap);

/* A finished task of the batch, in any order, or NULL if there is none (yet). */
struct ofs_task *ofs_reap(struct ofs_queue *queue, struct ofs_batch *batch, bool wait);

/* Waits until no worker has a task, of any batch. */
void ofs_queue_drain(struct ofs_queue *queue);

#endif
