/* Lets more ranks than cores run at a usable speed, when preloaded. MPICH polls without yielding,
 * so an oversubscribed barrier costs whole time slices. These wrappers give the core away whenever
 * a poll finds nothing. It changes timings, so only the storage model uses it for those. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>

/* libfabric's tcp and sockets providers call this in every poll. */
int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
    int ready = epoll_pwait(epfd, events, maxevents, timeout, NULL);
    if (ready == 0 && timeout == 0)
        sched_yield();
    return ready;
}

/* The poll of an MPICH built on UCX, as Debian's is. */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);
    if (!next)
        next = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (events == 0)
        sched_yield();
    return events;
}
