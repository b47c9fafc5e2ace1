#include "handover.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* One byte, and a descriptor beside it. */
struct parcel {
    struct msghdr message;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    char byte;
};

static void prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.message = {.msg_iov = &parcel->data,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control},
                              .data = {&parcel->byte, 1}};
}

static struct sockaddr_un address_of(const struct ofs_invitation *invitation)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "oceanfs-memory-%" PRIx64,
                   invitation->name);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int give_up(int fd)
{
    int cause = errno;

    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

/* The kernel gives the other end's id as it is in our user namespace. */
static bool is_same_user(int connection)
{
    struct ucred other;

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) != 0)
        return false;
    errno = EACCES;
    return other.uid == geteuid();
}

int ofs_handover_listen(struct ofs_invitation *invitation)
{
    if (TEMP_FAILURE_RETRY(getrandom(invitation, sizeof *invitation, 0)) != sizeof *invitation)
        return -1;

    struct sockaddr_un address = address_of(invitation);
    int listener = new_socket();
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return give_up(listener);
    return listener;
}

int ofs_handover_ask(const struct ofs_invitation *invitation)
{
    struct sockaddr_un address = address_of(invitation);
    int connection = new_socket();

    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        !is_same_user(connection) ||
        send(connection, invitation->secret, sizeof invitation->secret, MSG_NOSIGNAL) < 0)
        return give_up(connection);
    return connection;
}

static bool is_invited(int connection, const struct ofs_invitation *invitation)
{
    uint64_t secret[2];

    return is_same_user(connection) &&
           recv(connection, secret, sizeof secret, 0) == sizeof secret &&
           ((secret[0] ^ invitation->secret[0]) | (secret[1] ^ invitation->secret[1])) == 0;
}

static void give(int connection, int fd)
{
    struct parcel parcel;

    prepare(&parcel);
    struct cmsghdr *head = CMSG_FIRSTHDR(&parcel.message);
    head->cmsg_level = SOL_SOCKET;
    head->cmsg_type = SCM_RIGHTS;
    head->cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(head), &fd, sizeof fd);
    (void)sendmsg(connection, &parcel.message, MSG_NOSIGNAL); /* the taker finds out */
}

bool ofs_handover_answer(int listener, const struct ofs_invitation *invitation, int fd)
{
    /* No more than can have been waiting, so that nobody can keep us here. */
    for (int i = 0; i <= SOMAXCONN; i++) {
        int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection < 0)
            return errno == EAGAIN;
        if (is_invited(connection, invitation))
            give(connection, fd);
        close(connection);
    }
    return true;
}

int ofs_handover_take(int connection)
{
    struct parcel parcel;
    int fd;

    prepare(&parcel);
    if (recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC) < 0)
        return -1;
    const struct cmsghdr *head = CMSG_FIRSTHDR(&parcel.message);
    if (!head || head->cmsg_type != SCM_RIGHTS || head->cmsg_len != CMSG_LEN(sizeof fd)) {
        errno = parcel.message.msg_flags & MSG_CTRUNC ? EMFILE : EACCES;
        return -1;
    }
    memcpy(&fd, CMSG_DATA(head), sizeof fd);
    return fd;
}
