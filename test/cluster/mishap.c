/* Preloaded, to spoil one call of the handover of shared memory. MISHAP names the call. It fails
 * for lack of descriptors, or with MISHAP_KILLS set, the process is killed there. */
#include "../support/interpose.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Only the driver has sockets of this type. */
static bool strikes(const char *call, int fd)
{
    const char *chosen = getenv("MISHAP");
    int type = 0;

    if (!chosen || strcmp(call, chosen) != 0 ||
        getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_SEQPACKET)
        return false;
    if (getenv("MISHAP_KILLS"))
        (void)raise(SIGKILL);
    errno = EMFILE;
    return true;
}

int listen(int fd, int backlog)
{
    return strikes("listen", fd) ? -1 : NEXT(listen)(fd, backlog);
}

ssize_t send(int fd, const void *data, size_t bytes, int flags)
{
    return strikes("send", fd) ? -1 : NEXT(send)(fd, data, bytes, flags);
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *bytes, int flags)
{
    return strikes("accept4", fd) ? -1 : NEXT(accept4)(fd, address, bytes, flags);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    return strikes("sendmsg", fd) ? -1 : NEXT(sendmsg)(fd, message, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return strikes("recvmsg", fd) ? -1 : NEXT(recvmsg)(fd, message, flags);
}
