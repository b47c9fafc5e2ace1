/* Which handles are ours. */
#define _GNU_SOURCE
#include "face.h"

#include <pthread.h>
#include <search.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *handles;

static int compare(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct handle *)a)->fh;
    uintptr_t right = (uintptr_t)((const struct handle *)b)->fh;

    return (left > right) - (left < right);
}

struct handle *face_find(MPI_File fh)
{
    struct handle key = {.fh = fh};

    pthread_mutex_lock(&mutex);
    struct handle **node = tfind(&key, &handles, compare);
    struct handle *found = node ? *node : NULL;
    pthread_mutex_unlock(&mutex);
    return found;
}

bool face_remember(struct handle *handle)
{
    pthread_mutex_lock(&mutex);
    bool kept = tsearch(handle, &handles, compare) != NULL;
    pthread_mutex_unlock(&mutex);
    return kept;
}

void face_forget(struct handle *handle)
{
    pthread_mutex_lock(&mutex);
    tdelete(handle, &handles, compare);
    pthread_mutex_unlock(&mutex);
}
