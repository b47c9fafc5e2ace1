/* The driver's own threads, which must not receive the program's signals. */
#ifndef OFS_THREAD_H
#define OFS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

static inline bool ofs_thread_start(pthread_t *thread, void *(*run)(void *), void *state)
{
    sigset_t all, usual;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    bool started = pthread_create(thread, NULL, run, state) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

/* Returns false if the time ran out. */
static inline bool ofs_wait_at_most(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    double seconds)
{
    struct timespec until = {0};

    (void)timespec_get(&until, TIME_UTC);
    long long nanoseconds = until.tv_nsec + (long long)(seconds * 1e9);
    until.tv_sec += (time_t)(nanoseconds / 1000000000);
    until.tv_nsec = (long)(nanoseconds % 1000000000);
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

#endif
