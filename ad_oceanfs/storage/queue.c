#include "queue.h"
#include "../util/thread.h"

#include <fcntl.h>

/* A worker waits this long for another task, and then ends. */
#define LINGER_SECONDS 0.1

void ofs_queue_init(struct ofs_queue *queue, struct ofs_store *store, struct ofs_stats *stats)
{
    *queue = (struct ofs_queue){.own = {store, stats},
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
    ofs_queue_free_scratch(queue);
}

void ofs_queue_set_depth(struct ofs_queue *queue, int depth)
{
    pthread_mutex_lock(&queue->mutex);
    queue->hinted_depth = depth;
    pthread_mutex_unlock(&queue->mutex);
}

bool ofs_queue_has_scratch(const struct ofs_queue *queue)
{
    return queue->own.scratch.data || queue->own.aligned.data;
}

void ofs_queue_free_scratch(struct ofs_queue *queue)
{
    ofs_io_free(&queue->own);
}

/* With the mutex held. */
static int share_of_depth(const struct ofs_queue *queue, const struct ofs_batch *batch)
{
    int share = (queue->depth.requests + batch->sharers - 1) / batch->sharers;

    return queue->hinted_depth ? queue->hinted_depth : (int)ofs_max(share, OFS_LEAST_DEPTH);
}

int ofs_queue_depth(struct ofs_queue *queue, const struct ofs_batch *batch)
{
    const struct ofs_store *store = queue->own.store;

    /* Each write to such a client takes a lock, which a worker must not. */
    if (store->filesystem->widens && !store->direct && (store->flags & O_ACCMODE) != O_RDONLY)
        return 1;
    if (!queue->hinted_depth && store->filesystem->caching == OFS_LOCAL)
        return 1;
    pthread_mutex_lock(&queue->mutex);
    int depth = share_of_depth(queue, batch);
    pthread_mutex_unlock(&queue->mutex);
    return depth;
}

static void rewind_task(struct ofs_task *task)
{
    task->start = ofs_max(task->start, task->range.first);
    task->rest = (struct ofs_range){task->start, task->range.end};
    task->reached = OFS_LIMIT;
    task->running = 0;
}

/* Nothing is left after a failure, or past end of file. */
static bool has_slices(struct ofs_task *task)
{
    if (task->rest.first >= ofs_min(task->rest.end, task->reached) && task->rest.end > task->start)
        task->rest = (struct ofs_range){task->range.first, task->start};
    return !task->error && task->rest.first < ofs_min(task->rest.end, task->reached);
}

static struct ofs_range next_slice(struct ofs_task *task)
{
    struct ofs_range all = task->rest;

    if (task->cut)
        return task->cut(task, &task->rest);
    task->rest.first = all.end;
    return all;
}

struct outcome {
    ofs_error error;
    int64_t reached;
};

static struct outcome run_slice(const struct ofs_task *task, struct ofs_range slice,
                                struct ofs_io *io)
{
    struct ofs_range moved = slice;
    ofs_error error = ofs_is_empty(slice) ? OFS_OK : task->run(task, &moved, io);

    return (struct outcome){ofs_first_error(error, ofs_io_end_writes(io)),
                            moved.end < slice.end ? moved.end : OFS_LIMIT};
}

static void note_outcome(struct ofs_task *task, struct outcome outcome)
{
    task->error = ofs_first_error(task->error, outcome.error);
    task->reached = ofs_min(task->reached, outcome.reached);
}

static void *work(void *state);

/* With the mutex held. Each worker that takes a slice calls this too, so they grow as needed. */
static void call_worker(struct ofs_queue *queue)
{
    queue->lacks_memory &= queue->threads > 0;
    if (queue->threads < ofs_min(queue->limit, queue->running + queue->waiting) &&
        !queue->lacks_memory && ofs_thread_start(work, queue, queue->hinted_depth + 1))
        queue->threads++;
    if (queue->waiting > 0)
        pthread_cond_signal(&queue->work);
}

/* A task leaves the list with its last slice, which is empty if it has failed meanwhile. */
static struct ofs_task *take_slice(struct ofs_queue *queue, struct ofs_range *slice)
{
    while (!queue->first || queue->running >= queue->limit)
        if (queue->ending || (!ofs_wait_at_most(&queue->work, &queue->mutex, LINGER_SECONDS) &&
                              (!queue->first || queue->running > 0)))
            return NULL;

    struct ofs_task *task = queue->first;
    *slice = has_slices(task) ? next_slice(task) : (struct ofs_range){0};
    if (!has_slices(task)) {
        queue->first = task->next;
        queue->waiting--;
    }
    task->running++;
    if (queue->running++ == 0)
        queue->busy_since = ofs_now();
    queue->spent.depth = (int)ofs_max(queue->spent.depth, queue->running);
    call_worker(queue);
    return task;
}

static void finish_slice(struct ofs_queue *queue, struct ofs_task *task, struct ofs_range slice,
                         double began)
{
    double now = ofs_now();

    if (!ofs_is_empty(slice))
        ofs_depth_learn(&queue->depth, slice.end - slice.first, now - began,
                        queue->waiting + queue->running >= queue->limit);
    queue->limit = share_of_depth(queue, task->batch);
    queue->running--;
    queue->spent.seconds[OFS_T_READ + task->direction] += now - queue->busy_since;
    queue->busy_since = now;
    if (--task->running > 0 || queue->first == task)
        return;
    task->next = task->batch->by_workers;
    task->batch->by_workers = task;
    pthread_cond_broadcast(&queue->finished);
}

static void *work(void *state)
{
    struct ofs_queue *queue = state;
    struct ofs_stats stats = {0};
    struct ofs_io io = {queue->own.store, &stats, .is_worker = true};
    struct ofs_range slice;

    ofs_scratch_be_worker();
    pthread_mutex_lock(&queue->mutex);
    for (struct ofs_task *task; (task = take_slice(queue, &slice));) {
        stats.block_bytes = queue->spent.block_bytes;
        pthread_mutex_unlock(&queue->mutex);
        double began = ofs_now();
        struct outcome outcome = run_slice(task, slice, &io);
        bool overdrew = ofs_scratch_has_overdrawn();
        if (overdrew) {
            ofs_io_free(&io);
            ofs_scratch_end_overdraft();
        }
        pthread_mutex_lock(&queue->mutex);
        ofs_stats_move(&queue->spent, &stats);
        note_outcome(task, outcome);
        finish_slice(queue, task, slice, began);
        queue->lacks_memory = overdrew || (queue->lacks_memory && queue->threads > 1);
        if (overdrew && queue->threads > 1)
            break;
    }
    ofs_io_free(&io);
    ofs_thread_end();
    queue->threads--;
    call_worker(queue);
    pthread_cond_broadcast(&queue->finished);
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

static bool hand_to_workers(struct ofs_queue *queue, struct ofs_task *task)
{
    pthread_mutex_lock(&queue->mutex);
    queue->spent.block_bytes = queue->own.stats->block_bytes;
    queue->limit = share_of_depth(queue, task->batch);
    queue->waiting++;
    call_worker(queue);

    bool handed = queue->threads > 0;
    if (handed) {
        task->next = NULL;
        *(queue->first ? &queue->last->next : &queue->first) = task;
        queue->last = task;
    }
    queue->waiting -= !handed;
    pthread_mutex_unlock(&queue->mutex);
    return handed;
}

static void run_here(struct ofs_queue *queue, struct ofs_task *task)
{
    /* The owner may have to give direct I/O up, and then no worker may be using the descriptor. */
    if (queue->own.store->direct) {
        pthread_mutex_lock(&queue->mutex);
        while (queue->waiting + queue->running > 0)
            pthread_cond_wait(&queue->finished, &queue->mutex);
        pthread_mutex_unlock(&queue->mutex);
    }
    while (has_slices(task))
        note_outcome(task, run_slice(task, next_slice(task), &queue->own));
    queue->own.stats->depth += queue->own.stats->depth == 0;
}

void ofs_submit(struct ofs_queue *queue, struct ofs_batch *batch, struct ofs_task *task,
                bool overlap)
{
    rewind_task(task);
    task->batch = batch;
    task->error = ofs_store_open(queue->own.store);
    batch->outstanding++;
    if (!task->error && overlap && ofs_queue_depth(queue, batch) > 1 &&
        hand_to_workers(queue, task))
        return;
    run_here(queue, task);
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
    ofs_stats_move(queue->own.stats, &queue->spent);
    pthread_mutex_unlock(&queue->mutex);

    /* Only the owner may give direct I/O up. */
    if (ofs_error_errno(task->error) == EINVAL && queue->own.store->filesystem->widens) {
        rewind_task(task);
        task->error = OFS_OK;
        run_here(queue, task);
    }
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
