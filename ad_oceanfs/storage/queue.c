#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "queue.h"
#include "../util/thread.h"

#include <fcntl.h>

/* A worker waits this long for another task, and then ends. */
#define LINGER_SECONDS 0.1

void ofs_queue_init(struct ofs_queue *queue, struct ofs_store *store)
{
    *queue = (struct ofs_queue){.store = store,
                                .sharers = 1,
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .work = PTHREAD_COND_INITIALIZER,
                                .finished = PTHREAD_COND_INITIALIZER,
                                .depth.requests = OFS_FIRST_DEPTH};
}

void ofs_queue_free(struct ofs_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->ending = true;
    pthread_cond_broadcast(&queue->work);
    while (queue->threads > 0)
        pthread_cond_wait(&queue->finished, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
    free(queue->scratch.data);
}

int ofs_queue_depth(struct ofs_queue *queue)
{
    const struct ofs_store *store = queue->store;

    /* The lock that guards such a client's pages is one for the whole descriptor. */
    if (store->filesystem->widens && !store->direct && (store->flags & O_ACCMODE) != O_RDONLY)
        return 1;
    if (queue->hinted_depth || store->filesystem->caching == OFS_LOCAL)
        return queue->hinted_depth ? queue->hinted_depth : 1;
    pthread_mutex_lock(&queue->mutex);
    int depth = (queue->depth.requests + queue->sharers - 1) / queue->sharers;
    pthread_mutex_unlock(&queue->mutex);
    return depth > OFS_LEAST_DEPTH ? depth : OFS_LEAST_DEPTH;
}

/* What a worker found out about the store, on its way back to the owner. */
static void pass_on(struct ofs_store *to, struct ofs_store *from)
{
    to->unsynced |= from->unsynced;
    to->unflushed |= from->unflushed;
    to->takes_any_bytes |= from->takes_any_bytes;
    to->written_end = ofs_max(to->written_end, from->written_end);
    to->stuck |= from->stuck;
    from->unsynced = from->unflushed = from->stuck = false;
    ofs_stats_move(to->stats, from->stats);
}

static struct ofs_task *take_task(struct ofs_queue *queue)
{
    while (!queue->first || queue->running >= queue->limit)
        if (queue->ending || (!ofs_wait_at_most(&queue->work, &queue->mutex, LINGER_SECONDS) &&
                              (!queue->first || queue->running > 0)))
            return NULL;

    struct ofs_task *task = queue->first;
    queue->first = task->next;
    queue->waiting--;
    if (queue->running++ == 0)
        queue->busy_since = ofs_now();
    queue->spent.depth = (int)ofs_max(queue->spent.depth, queue->running);
    return task;
}

static void finish_task(struct ofs_queue *queue, struct ofs_task *task, double began)
{
    double now = ofs_now();

    ofs_depth_learn(&queue->depth, task->bytes, now - began,
                    queue->waiting + queue->running >= queue->limit);
    queue->running--;
    queue->spent.seconds[OFS_T_READ + task->direction] += now - queue->busy_since;
    queue->busy_since = now;
    task->next = task->batch->by_workers;
    task->batch->by_workers = task;
    pthread_cond_broadcast(&queue->finished);
}

static void *work(void *state)
{
    struct ofs_queue *queue = state;
    struct ofs_scratch scratch = {0};

    pthread_mutex_lock(&queue->mutex);
    for (struct ofs_task *task; (task = take_task(queue));) {
        struct ofs_stats stats = {.counts_alignment = queue->spent.counts_alignment};
        struct ofs_store store = queue->lent;
        bool was_only_writer = store.only_writer;
        pthread_mutex_unlock(&queue->mutex);

        double began = ofs_now();
        store.stats = &stats;
        store.unsynced = store.unflushed = false;
        task->error = task->run(task, &store, &scratch);

        pthread_mutex_lock(&queue->mutex);
        pass_on(&queue->lent, &store);
        queue->became_only_writer |= store.only_writer && !was_only_writer;
        finish_task(queue, task, began);
    }
    free(scratch.data);
    queue->threads--;
    pthread_cond_broadcast(&queue->finished);
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

/* With the mutex held. */
static void exchange_findings(struct ofs_queue *queue)
{
    queue->lent.stats = &queue->spent;
    pass_on(queue->store, &queue->lent);
    queue->store->only_writer |= queue->became_only_writer;
    queue->became_only_writer = false;
    queue->lent = *queue->store;
    queue->lent.borrowed = true;
    queue->lent.unsynced = queue->lent.unflushed = queue->lent.stuck = false;
    queue->lent.flusher = NULL;
    queue->lent.stats = &queue->spent;
    queue->spent.counts_alignment = queue->store->stats->counts_alignment;
}

static bool hand_to_worker(struct ofs_queue *queue, struct ofs_task *task, int depth)
{
    pthread_t thread;

    pthread_mutex_lock(&queue->mutex);
    exchange_findings(queue);
    queue->limit = depth;
    if (queue->threads < ofs_min(depth, queue->running + queue->waiting + 1) &&
        ofs_thread_start(&thread, work, queue)) {
        pthread_detach(thread);
        queue->threads++;
    }
    bool handed = queue->threads > 0;
    if (handed) {
        task->next = NULL;
        *(queue->first ? &queue->last->next : &queue->first) = task;
        queue->last = task;
        queue->waiting++;
        queue->has_run_workers = true;
        pthread_cond_signal(&queue->work);
    }
    pthread_mutex_unlock(&queue->mutex);
    return handed;
}

void ofs_queue_drain(struct ofs_queue *queue)
{
    if (!queue->has_run_workers)
        return;
    pthread_mutex_lock(&queue->mutex);
    while (queue->waiting + queue->running > 0)
        pthread_cond_wait(&queue->finished, &queue->mutex);
    exchange_findings(queue);
    pthread_mutex_unlock(&queue->mutex);
    /* The task that could not unlock has reported its error already. */
    if (queue->store->stuck)
        (void)ofs_store_drop_locks(queue->store);
}

/* The owner may close or change the descriptor, so no worker may be using it. */
static void run_here(struct ofs_queue *queue, struct ofs_task *task)
{
    ofs_queue_drain(queue);
    task->error = task->run(task, queue->store, &queue->scratch);
    queue->store->stats->depth += queue->store->stats->depth == 0;
}

void ofs_submit(struct ofs_queue *queue, struct ofs_batch *batch, struct ofs_task *task,
                bool overlap)
{
    task->batch = batch;
    task->error = ofs_store_open(queue->store);
    batch->outstanding++;
    if (!task->error) {
        int depth = overlap ? ofs_queue_depth(queue) : 1;
        if (depth > 1 && hand_to_worker(queue, task, depth))
            return;
        run_here(queue, task);
    }
    task->next = batch->ready;
    batch->ready = task;
}

static struct ofs_task *take_finished(struct ofs_queue *queue, struct ofs_batch *batch)
{
    pthread_mutex_lock(&queue->mutex);
    while (!batch->by_workers)
        pthread_cond_wait(&queue->finished, &queue->mutex);
    struct ofs_task *task = batch->by_workers;
    batch->by_workers = task->next;
    exchange_findings(queue);
    pthread_mutex_unlock(&queue->mutex);

    /* Only the owner may give up direct I/O, or close the descriptor to be rid of a lock. */
    if (ofs_error_errno(task->error) == EINVAL && queue->store->filesystem->widens)
        run_here(queue, task);
    else if (queue->store->stuck)
        ofs_queue_drain(queue);
    return task;
}

struct ofs_task *ofs_reap(struct ofs_queue *queue, struct ofs_batch *batch, bool wait)
{
    struct ofs_task *task = batch->ready;

    if (task)
        batch->ready = task->next;
    else if (batch->outstanding > 0 && (wait || batch->by_workers))
        task = take_finished(queue, batch);
    batch->outstanding -= task != NULL;
    return task;
}
