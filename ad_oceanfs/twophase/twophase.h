/* Two-phase I/O: one resumable loop for reads and writes.
 *
 * Every rank is a contributor. A team's leader is also its sender, and each aggregator is also a
 * receiver. The roles run side by side, and each waits only for what it depends on. No round ends
 * in an allreduce, so the caller agrees on the result afterwards. */
#ifndef OFS_TWOPHASE_H
#define OFS_TWOPHASE_H

#include "aggregator.h"
#include "contributor.h"
#include "receiver.h"
#include "sender.h"

struct ofs_twophase {
    struct ofs_context context; /* ends with this rank's error */
    struct ofs_contributor contributor;
    struct ofs_sender sender;
    struct ofs_receiver receiver;
    struct ofs_aggregator aggregator; /* ends with the end of file, if this rank met it */
    bool sends, aggregates;
    bool contributed, received;
};

/* What all ranks of a call have agreed on, and what each does it with. */
struct ofs_twophase_call {
    struct ofs_comm *comm;
    const struct ofs_arena *arena;
    struct ofs_buffering buffering;
    const struct ofs_domains *domains;
    uint64_t grain; /* of all ranks' patterns */
};

/* The file pattern must ascend. */
void ofs_twophase_begin(struct ofs_twophase *twophase, struct ofs_twophase_call call,
                        const struct ofs_transfer *transfer);

/* Does what it can without waiting for another rank, and returns whether this rank is done. */
bool ofs_twophase_poll(struct ofs_twophase *twophase);

/* Whether all that this rank has left to do is to wait for the storage. */
bool ofs_twophase_is_exchanged(const struct ofs_twophase *twophase);

#endif
