#include "background.h"
#include "../util/stats.h"
#include "../util/thread.h"

#include <limits.h>
#include <sched.h>

/* A thread waits this long for more work, and then ends. */
#define LINGER_SECONDS 0.1
#define SPIN_SECONDS 1e-4
#define LONGEST_NAP_SECONDS 5e-3

/* There is one for each file with work, so that none waits for another's I/O, up to so many. */
enum {
    MOST_THREADS = 16
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* never held during a turn */
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, ofs_work) works;
static atomic_int listed, threads;
static int holds;
static unsigned wakes;

static void unlist(struct ofs_work *work)
{
    LIST_REMOVE(work, link);
    listed--;
    work->listed = false;
}

/* With the mutex held. */
static bool give_turns(bool by_program)
{
    bool moved = false;

    for (struct ofs_work *work = LIST_FIRST(&works), *next; work; work = next) {
        work->users++;
        pthread_mutex_unlock(&mutex);
        moved |= work->turn(work, by_program);
        pthread_mutex_lock(&mutex);
        next = LIST_NEXT(work, link);
        if (--work->users == 0 && work->items == 0)
            unlist(work);
    }
    return moved;
}

/* Other ranks cannot wake us, so we look again, less often the longer nothing has happened. */
static void rest(double idle)
{
    if (idle > SPIN_SECONDS) {
        ofs_wait_at_most(&woken, &mutex,
                         idle / 32 < LONGEST_NAP_SECONDS ? idle / 32 : LONGEST_NAP_SECONDS);
        return;
    }
    pthread_mutex_unlock(&mutex);
    sched_yield();
    pthread_mutex_lock(&mutex);
}

static bool await_work(void)
{
    while (listed == 0 && holds > 0 && threads == 1)
        pthread_cond_wait(&woken, &mutex);
    if (listed == 0)
        ofs_wait_at_most(&woken, &mutex, LINGER_SECONDS);
    return listed > 0 || (holds > 0 && threads == 1);
}

static void *serve(void *unused)
{
    double busy_at = ofs_now();

    pthread_mutex_lock(&mutex);
    for (unsigned seen = wakes; await_work();) {
        bool moved = give_turns(false);
        if (!moved && seen == wakes && listed > 0)
            rest(ofs_now() - busy_at);
        if (moved || seen != wakes)
            busy_at = ofs_now();
        seen = wakes;
    }
    ofs_thread_end();
    threads--;
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* The first is never refused, since other ranks may count on it. */
static void start_threads(int wanted)
{
    if (threads < wanted && threads < MOST_THREADS &&
        ofs_thread_start(serve, NULL, threads == 0 ? INT_MAX : 0))
        threads++;
}

void ofs_background_wake(struct ofs_work *work, bool urgent)
{
    pthread_mutex_lock(&mutex);
    if (!work->listed) {
        LIST_INSERT_HEAD(&works, work, link);
        work->listed = true;
        listed++;
        urgent = true;
    }
    if (urgent) {
        wakes++;
        start_threads(listed);
        pthread_cond_broadcast(&woken);
    }
    pthread_mutex_unlock(&mutex);
}

bool ofs_background_has_thread(void)
{
    return threads > 0;
}

bool ofs_background_hold(void)
{
    pthread_mutex_lock(&mutex);
    start_threads(1);
    bool held = threads > 0;
    holds += held;
    pthread_mutex_unlock(&mutex);
    return held;
}

void ofs_background_release(void)
{
    pthread_mutex_lock(&mutex);
    if (--holds == 0)
        pthread_cond_broadcast(&woken);
    pthread_mutex_unlock(&mutex);
}

bool ofs_progress(void)
{
    /* A turn reaches MPI, which may call this again. */
    static _Thread_local bool inside;

    if (listed > 0 && !inside) {
        inside = true;
        pthread_mutex_lock(&mutex);
        give_turns(true);
        pthread_mutex_unlock(&mutex);
        inside = false;
    }
    return listed > 0;
}

bool ofs_give_way(void)
{
    if (listed > 0)
        sched_yield();
    return listed > 0;
}
