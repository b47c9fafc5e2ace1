/* Hands a descriptor to other processes of this host, even in other containers.
 *
 * It goes over a Unix socket with a name in Linux's abstract space, which needs a common network
 * namespace and leaves no file. Anyone there can connect. So each end checks that the other has its
 * user id, and the giver also wants a secret.
 *
 * No call waits. The caller sees to it that asking, answering and taking come in that order. Those
 * that return a descriptor leave it to the caller to close, and fail with -1 and errno. */
#ifndef OFS_HANDOVER_H
#define OFS_HANDOVER_H

#include <stdbool.h>
#include <stdint.h>

/* Random. Other users can list the name, but not the secret. */
struct ofs_invitation {
    uint64_t name, secret[2];
};

/* The giver's socket. */
int ofs_handover_listen(struct ofs_invitation *invitation);

/* A taker's connection. EAGAIN means that too many are waiting for an answer. */
int ofs_handover_ask(const struct ofs_invitation *invitation);

/* Gives `fd` to all who have asked and may have it. Sets errno if it fails. */
bool ofs_handover_answer(int listener, const struct ofs_invitation *invitation, int fd);

/* What was given. */
int ofs_handover_take(int connection);

#endif
