/* Nonblocking and split calls that are under way.
 *
 * A file has two queues of them, since an independent call must not wait for another rank. Each
 * runs in the order in which its calls were started, which for the collective ones is the same on
 * all ranks. */
#ifndef OFS_PENDING_H
#define OFS_PENDING_H

#include "collective.h"
#include "request.h"

struct ofs_pending {
    struct ofs_collective call;  /* an independent one uses only the data and the error */
    struct ofs_request *request; /* or NULL */
    bool given_up;               /* by the caller, so it is freed when it is over */
    uint64_t after;              /* so many records of the backlog must be stored first */
    long independents;           /* and so many independent calls be over */
    int64_t bytes;               /* for the status */
    struct ofs_pending *next;
};

void ofs_pending_add(struct ofs_file *file, struct ofs_pending *pending, bool collective);

/* With the I/O mutex held. */
void ofs_pending_advance(struct ofs_file *file, struct ofs_means means);

/* Completes the requests of the calls that are over, which takes MPI. */
void ofs_pending_complete(struct ofs_file *file);

#endif
