#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "lease.h"
#include "thread.h"

#include <stdlib.h>
#include <time.h>

enum {
    PAUSE_NANOSECONDS = 10 * 1000 * 1000
};

static const struct ofs_range token = {OFS_LIMIT + 1, OFS_LIMIT + 2};

struct ofs_lease {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    int fd;
    bool held, renewed, ending;
    ofs_error error;
};

static void honour(struct ofs_lease *lease)
{
    if (!lease->held)
        return;
    lease->error = ofs_first_error(lease->error, ofs_flush(lease->fd));
    /* Others wait for the token, so a failed unlock is tried again after a pause. */
    lease->held = lease->renewed = !ofs_try_unlock(lease->fd, token);
}

static void *watch(void *state)
{
    struct ofs_lease *lease = state;

    pthread_mutex_lock(&lease->mutex);
    while (!lease->ending) {
        if (!lease->held) {
            pthread_cond_wait(&lease->changed, &lease->mutex);
        } else if (lease->renewed) {
            struct timespec until = {0};
            (void)timespec_get(&until, TIME_UTC);
            until.tv_sec += (until.tv_nsec += PAUSE_NANOSECONDS) >= 1000000000;
            until.tv_nsec %= 1000000000;
            lease->renewed = false;
            pthread_cond_timedwait(&lease->changed, &lease->mutex, &until);
        } else {
            honour(lease);
        }
    }
    pthread_mutex_unlock(&lease->mutex);
    return NULL;
}

static struct ofs_lease *new_lease(int fd)
{
    struct ofs_lease *lease = malloc(sizeof *lease);

    if (!lease)
        return NULL;
    *lease = (struct ofs_lease){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .fd = fd};
    if (ofs_thread_start(&lease->thread, watch, lease))
        return lease;
    free(lease);
    return NULL;
}

ofs_error ofs_lease_renew(struct ofs_store *store)
{
    if (!store->dirty)
        return OFS_OK;
    if (!store->lease)
        store->lease = new_lease(store->fd);

    struct ofs_lease *lease = store->lease;
    if (!lease)
        return ofs_store_sync(store);
    pthread_mutex_lock(&lease->mutex);
    if (!lease->held && ofs_try_lock(lease->fd, token, false)) {
        lease->held = true;
        pthread_cond_signal(&lease->changed);
    }
    bool promised = lease->renewed = lease->held;
    pthread_mutex_unlock(&lease->mutex);
    return promised ? OFS_OK : ofs_store_sync(store);
}

ofs_error ofs_lease_honour(struct ofs_store *store)
{
    struct ofs_lease *lease = store->lease;

    if (!lease)
        return OFS_OK;
    pthread_mutex_lock(&lease->mutex);
    honour(lease);
    ofs_error error = lease->error;
    lease->error = OFS_OK;
    pthread_mutex_unlock(&lease->mutex);
    return error;
}

ofs_error ofs_lease_await(struct ofs_store *store)
{
    ofs_error error = ofs_lease_honour(store);

    if (error || (error = ofs_store_lock(store, token, true)))
        return error;
    return ofs_store_unlock(store, token);
}

ofs_error ofs_lease_end(struct ofs_store *store)
{
    struct ofs_lease *lease = store->lease;

    if (!lease)
        return OFS_OK;
    pthread_mutex_lock(&lease->mutex);
    lease->ending = true;
    pthread_cond_signal(&lease->changed);
    pthread_mutex_unlock(&lease->mutex);
    pthread_join(lease->thread, NULL);

    ofs_error error = lease->error;
    free(lease);
    store->lease = NULL;
    return error;
}
