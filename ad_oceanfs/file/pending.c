#define _POSIX_C_SOURCE 200809L
#include "pending.h"
#include "../util/thread.h"

#include <stdlib.h>
#include <time.h>

/* Polling reaches MPI, which may call ofs_progress in turn. Trying a mutex, and giving up if it is
 * taken, keeps that out as well as other threads. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_pending *queue, **queue_end = &queue;
static atomic_int queued;
static bool thread_runs;

/* Returns whether the call is over, and then the file may be closed at any moment. */
static bool advance(struct ofs_pending *pending)
{
    struct ofs_collective *call = &pending->call;
    struct ofs_file *file = call->file;

    if (pending->ticket != file->finished || pthread_mutex_trylock(&file->mutex) != 0)
        return false;
    bool over = ofs_collective_poll(call);
    if (over) {
        int code = call->error ? pending->make_code(call->error, file->name) : MPI_SUCCESS;
        ofs_request_finish(pending->request, code, ofs_data_finish(&call->data, call->error));
        file->finished++;
    }
    ofs_unlock(file, OFS_OK);
    return over;
}

static void advance_all(void)
{
    struct ofs_pending **link = &queue;

    while (*link) {
        struct ofs_pending *pending = *link;
        if (advance(pending)) {
            *link = pending->next;
            queued--;
            free(pending);
        } else {
            link = &pending->next;
        }
    }
    queue_end = link;
}

static bool advance_if_free(void)
{
    if (queued > 0 && pthread_mutex_trylock(&mutex) == 0) {
        advance_all();
        pthread_mutex_unlock(&mutex);
    }
    return queued > 0;
}

static void *run_in_background(void *unused)
{
    for (bool more = true; more;) {
        pthread_mutex_lock(&mutex);
        advance_all();
        more = thread_runs = queue != NULL;
        pthread_mutex_unlock(&mutex);
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return unused;
}

/* Without a thread, calls still move whenever the program waits for them. */
static bool start_thread(void)
{
    int level = MPI_THREAD_SINGLE;
    pthread_t thread;

    if (PMPI_Query_thread(&level) != MPI_SUCCESS || level != MPI_THREAD_MULTIPLE ||
        !ofs_thread_start(&thread, run_in_background, NULL))
        return false;
    pthread_detach(thread);
    return true;
}

void ofs_pending_add(struct ofs_pending *pending)
{
    pending->ticket = pending->call.file->started++;
    pending->next = NULL;
    ofs_set_background(advance_if_free);
    pthread_mutex_lock(&mutex);
    *queue_end = pending;
    queue_end = &pending->next;
    queued++;
    thread_runs = thread_runs || start_thread();
    pthread_mutex_unlock(&mutex);
}
