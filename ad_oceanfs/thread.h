/* The driver's own threads, which must not receive the program's signals. */
#ifndef OFS_THREAD_H
#define OFS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool ofs_thread_start(pthread_t *thread, void *(*run)(void *), void *state)
{
    sigset_t all, usual;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    bool started = pthread_create(thread, NULL, run, state) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

#endif
