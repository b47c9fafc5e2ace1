/* Nonblocking collectives that are under way.
 *
 * A file's calls run one at a time, in the order in which they were started, which is the same on
 * all its ranks. Under MPI_THREAD_MULTIPLE a thread moves them on. */
#ifndef OFS_PENDING_H
#define OFS_PENDING_H

#include "collective.h"
#include "request.h"

struct ofs_pending {
    struct ofs_collective call;
    struct ofs_request *request;
    ofs_code_maker *make_code;
    uint64_t ticket;
    struct ofs_pending *next;
};

/* Takes over `pending`, which came from malloc. The file must be locked. */
void ofs_pending_add(struct ofs_pending *pending);

#endif
