/* Preloaded in the emulated machine, where yielding is not enough: Lustre's kernel threads get a
 * processor only when the polling ranks sleep. The longer a rank has been idle, the longer it naps.
 */
#define _GNU_SOURCE
#include <stddef.h>
#include <sys/epoll.h>

static int nap_ms(unsigned empty_polls)
{
    if (empty_polls < 3)
        return 0;
    return empty_polls < 50 ? 1 : 4;
}

/* libfabric's tcp provider calls this in every poll. */
int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
    static _Thread_local unsigned empty_polls;
    int ready = epoll_pwait(epfd, events, maxevents, timeout ? timeout : nap_ms(empty_polls), NULL);
    empty_polls = ready == 0 && timeout == 0 ? empty_polls + 1 : 0;
    return ready;
}
