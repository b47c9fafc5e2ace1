/* Which files keep their buffers, and the end of a turn, which is when they can be given back. */
#include "sched.h"

/* On a node. */
#define FEW_BYTES (16 * OFS_MIB)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_sched *_Atomic last, *before_last, *_Atomic mapped;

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

void ofs_buffers_note_use(struct ofs_sched *sched)
{
    if (last == sched)
        return;
    pthread_mutex_lock(&mutex);
    sched->kept_bytes = OFS_LIMIT;
    if (mapped == sched)
        mapped = NULL;
    if (last && before_last != sched)
        ask_to_shrink(before_last, 0);
    ask_to_shrink(last, FEW_BYTES);
    if (last || before_last == sched)
        before_last = last;
    last = sched;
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
    pthread_mutex_unlock(&mutex);
    ask_to_shrink(sched, FEW_BYTES);
}
