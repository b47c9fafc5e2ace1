/* Which files keep their buffers, and the end of a turn, which is when they can be given back. */
#include "../util/budget.h"
#include "../util/thread.h"
#include "sched.h"

#include <limits.h>

/* On a node. */
#define FEW_BYTES (16 * OFS_MIB)

#define IDLE_SECONDS 1.0

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_sched *_Atomic last, *before_last, *_Atomic mapped;
static pthread_cond_t closed = PTHREAD_COND_INITIALIZER;
static atomic_bool is_watched, was_used;

/* Returns false if the buffers are in use. They are noted again when that ends. */
static bool shrink(struct ofs_sched *sched)
{
    if (!ofs_exchange_is_idle(&sched->exchange))
        return false;

    int64_t kept_bytes = atomic_exchange(&sched->kept_bytes, OFS_LIMIT);
    ofs_exchange_shrink(&sched->exchange, kept_bytes);
    if (kept_bytes == 0)
        ofs_queue_free_scratch(sched->target.queue);
    return true;
}

/* A thread that has the turn instead comes here after it. */
static void shrink_if_asked(struct ofs_sched *sched)
{
    for (bool idle = true;
         idle && sched->kept_bytes < OFS_LIMIT && pthread_mutex_trylock(&sched->turn) == 0;) {
        idle = shrink(sched);
        pthread_mutex_unlock(&sched->turn);
    }
}

ofs_error ofs_sched_end_turn(struct ofs_sched *sched, ofs_error result)
{
    pthread_mutex_unlock(&sched->turn);
    shrink_if_asked(sched);
    return result;
}

static void ask_to_shrink(struct ofs_sched *sched, int64_t kept_bytes)
{
    if (!sched)
        return;
    sched->kept_bytes = kept_bytes;
    shrink_if_asked(sched);
}

static void make_last(struct ofs_sched *sched)
{
    sched->kept_bytes = OFS_LIMIT;
    if (mapped == sched)
        mapped = NULL;
    if (last && before_last != sched)
        ask_to_shrink(before_last, 0);
    ask_to_shrink(last, FEW_BYTES);
    if (last || before_last == sched)
        before_last = last;
    last = sched;
}

static void *free_when_idle(void *unused)
{
    pthread_mutex_lock(&mutex);
    while ((last || before_last) && atomic_exchange(&was_used, false))
        while ((last || before_last) && ofs_wait_at_most(&closed, &mutex, IDLE_SECONDS))
            ;
    ask_to_shrink(last, 0);
    ask_to_shrink(before_last, 0);
    last = before_last = NULL;
    is_watched = false;
    ofs_thread_end();
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* Each rank of a node may have touched a buffer, and batch systems add up what each has. */
static bool needs_watching(const struct ofs_sched *sched)
{
    return !is_watched && ofs_reserved_bytes() * sched->comm->topology->node_size > FEW_BYTES;
}

void ofs_buffers_note_use(struct ofs_sched *sched)
{
    if (!was_used)
        was_used = true;
    if (last == sched && !needs_watching(sched))
        return;
    pthread_mutex_lock(&mutex);
    if (needs_watching(sched))
        is_watched = ofs_thread_start(free_when_idle, NULL, INT_MAX);
    if (last != sched)
        make_last(sched);
    pthread_mutex_unlock(&mutex);
}

void ofs_buffers_note_mapping(struct ofs_sched *sched)
{
    if (last == sched || mapped == sched)
        return;
    pthread_mutex_lock(&mutex);
    if (before_last != sched) {
        sched->kept_bytes = OFS_LIMIT;
        ask_to_shrink(mapped, 0);
        mapped = sched;
    }
    pthread_mutex_unlock(&mutex);
}

void ofs_buffers_close(struct ofs_sched *sched)
{
    pthread_mutex_lock(&mutex);
    if (last == sched)
        last = NULL;
    if (before_last == sched)
        before_last = NULL;
    if (mapped == sched)
        mapped = NULL;
    pthread_cond_signal(&closed);
    pthread_mutex_unlock(&mutex);
    if (sched->comm->topology)
        ask_to_shrink(sched, FEW_BYTES / sched->comm->topology->node_size);
}
