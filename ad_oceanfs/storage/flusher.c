#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "flusher.h"
#include "../util/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Longer than a collective write stalls on a busy client. A handle waits for it at most once. */
#define PAUSE_SECONDS 0.1
#define MOST_PAUSES 10

struct ofs_flusher {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    int fd;
    struct ofs_range signal;
    bool held, renewed, ending;
    int pauses; /* since the lock was taken */
    int64_t flushes;
    ofs_error error;
};

/* Others wait for the lock, so a failed unlock is tried again after a pause. */
static void release(struct ofs_flusher *flusher)
{
    flusher->pauses = 0;
    flusher->held = flusher->renewed = ofs_lock_release(flusher->fd, flusher->signal) != OFS_OK;
}

static void *watch(void *state)
{
    struct ofs_flusher *flusher = state;

    pthread_mutex_lock(&flusher->mutex);
    while (!flusher->ending) {
        if (!flusher->held) {
            pthread_cond_wait(&flusher->changed, &flusher->mutex);
        } else if (flusher->renewed && flusher->pauses++ < MOST_PAUSES) {
            flusher->renewed = false;
            ofs_wait_at_most(&flusher->changed, &flusher->mutex, PAUSE_SECONDS);
        } else {
            ofs_error error = ofs_outcome(TEMP_FAILURE_RETRY(fsync(flusher->fd)), OFS_E_SYNC);
            flusher->error = ofs_first_error(flusher->error, error);
            flusher->flushes++;
            release(flusher);
        }
    }
    pthread_mutex_unlock(&flusher->mutex);
    return NULL;
}

struct ofs_flusher *ofs_flusher_start(int fd, struct ofs_range signal)
{
    struct ofs_flusher *flusher = malloc(sizeof *flusher);

    if (!flusher)
        return NULL;
    *flusher = (struct ofs_flusher){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .fd = fd,
                                    .signal = signal};
    if (ofs_thread_start(&flusher->thread, watch, flusher))
        return flusher;
    free(flusher);
    return NULL;
}

/* Trying the lock would not do: releasing it makes MooseFS flush, which may wait for another host.
 */
static bool is_awaited_by_others(const struct ofs_flusher *flusher)
{
    return ofs_lock_is_seen(flusher->fd, ofs_all_signals(OFS_SIGNAL_LATE));
}

bool ofs_flusher_defer(struct ofs_flusher *flusher)
{
    pthread_mutex_lock(&flusher->mutex);
    if (!flusher->held && !is_awaited_by_others(flusher) &&
        ofs_lock_try(flusher->fd, flusher->signal, false) == OFS_GRANTED) {
        flusher->held = true;
        pthread_cond_signal(&flusher->changed);
    }
    bool deferred = flusher->renewed = flusher->held;
    pthread_mutex_unlock(&flusher->mutex);
    return deferred;
}

static ofs_error take_results(struct ofs_flusher *flusher, int64_t *flushes)
{
    ofs_error error = flusher->error;

    *flushes += flusher->flushes;
    flusher->flushes = 0;
    flusher->error = OFS_OK;
    return error;
}

ofs_error ofs_flusher_settle(struct ofs_flusher *flusher, int64_t *flushes)
{
    pthread_mutex_lock(&flusher->mutex);
    if (flusher->held)
        release(flusher);
    ofs_error error = take_results(flusher, flushes);
    pthread_mutex_unlock(&flusher->mutex);
    return error;
}

ofs_error ofs_flusher_end(struct ofs_flusher *flusher, int64_t *flushes)
{
    if (!flusher)
        return OFS_OK;
    pthread_mutex_lock(&flusher->mutex);
    flusher->ending = true;
    pthread_cond_signal(&flusher->changed);
    pthread_mutex_unlock(&flusher->mutex);
    pthread_join(flusher->thread, NULL);

    ofs_error error = take_results(flusher, flushes);
    free(flusher);
    return error;
}
