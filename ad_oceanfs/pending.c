#define _POSIX_C_SOURCE 200809L
#include "pending.h"
#include "thread.h"

#include <sched.h>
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

bool ofs_progress(void)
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
    pthread_mutex_lock(&mutex);
    *queue_end = pending;
    queue_end = &pending->next;
    queued++;
    thread_runs = thread_runs || start_thread();
    pthread_mutex_unlock(&mutex);
}

void ofs_idle(MPI_Comm comm)
{
    int found;

    /* Another rank may be held up by a message of the program's that we have yet to move. */
    PMPI_Iprobe(MPI_ANY_SOURCE, OFS_TAG_REPORT, comm, &found, MPI_STATUS_IGNORE);
    sched_yield();
    ofs_progress();
}

int ofs_await(MPI_Request *request)
{
    int done = false, code;

    while ((code = PMPI_Test(request, &done, MPI_STATUS_IGNORE)) == MPI_SUCCESS && !done)
        ofs_progress();
    return code;
}

void ofs_lock_collective(struct ofs_file *file)
{
    while (file->finished != file->started)
        ofs_idle(file->comm);
    ofs_lock(file);
}

void ofs_wait(struct ofs_file *file, bool (*poll)(void *), void *state)
{
    /* A poll of shared memory takes nanoseconds, and one of the network microseconds. */
    const int patience = file->team->node.count == 1 ? 2000 : 4;
    enum ofs_phase outer = ofs_enter(&file->stats, OFS_T_WAIT);
    uint64_t votes = file->team->votes;

    for (int polls = 0; !poll(state);) {
        ofs_warm(&file->warmer);
        if (votes != file->team->votes) {
            votes = file->team->votes;
            polls = 0;
        } else if (polls < patience) {
            polls++;
        } else {
            ofs_idle(file->comm);
        }
    }
    ofs_enter(&file->stats, outer);
}

struct lone_vote {
    struct ofs_file *file;
    struct ofs_vote vote;
};

static bool poll_vote(void *state)
{
    struct lone_vote *lone = state;

    return ofs_vote_poll(&lone->vote, lone->file->team, lone->file->comm);
}

ofs_error ofs_vote(struct ofs_file *file, struct ofs_tally *tally)
{
    struct lone_vote lone = {.file = file};

    ofs_vote_cast(&lone.vote, file->team, tally);
    ofs_wait(file, poll_vote, &lone);
    *tally = lone.vote.tally;
    return tally->error;
}

ofs_error ofs_agree(struct ofs_file *file, ofs_error error)
{
    struct ofs_tally tally = ofs_tally(error);

    return ofs_vote(file, &tally);
}
