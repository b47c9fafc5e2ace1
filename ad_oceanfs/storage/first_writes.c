#include "first_writes.h"

#include <pthread.h>

enum {
    UNWRITTEN,
    BEING_WRITTEN,
    WRITTEN,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

/* Counts the stripes of all components. */
static int64_t stripe_at(const struct ofs_striping *striping, int64_t offset)
{
    const struct ofs_component *component = striping->components;
    int64_t before = 0;

    for (; offset >= component->end; component++)
        before += component->stripes;
    return before +
           (component->stripes ? offset / component->stripe_bytes % component->stripes : 0);
}

atomic_uchar *ofs_first_write_begin(struct ofs_first_writes *writes, int64_t offset)
{
    if (!writes->striping || writes->striping->count == 0)
        return NULL;

    atomic_uchar *state =
        &writes->states[(size_t)stripe_at(writes->striping, offset) % sizeof writes->states];
    unsigned char seen = UNWRITTEN;
    if (atomic_compare_exchange_strong(state, &seen, BEING_WRITTEN))
        return state;
    pthread_mutex_lock(&mutex);
    while (*state != WRITTEN)
        pthread_cond_wait(&ended, &mutex);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void ofs_first_write_end(atomic_uchar *state)
{
    if (!state)
        return;
    pthread_mutex_lock(&mutex);
    *state = WRITTEN;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&mutex);
}
