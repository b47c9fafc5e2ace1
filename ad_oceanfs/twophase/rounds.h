/* Aggregated I/O: one resumable loop for reads and writes.
 *
 * A round has two halves, copying between the ranks and the windows, and I/O between the windows
 * and the file. A write copies first and a read last. Each aggregator has two windows, so a step
 * does the first half of one round beside the second half of the round before. An allreduce ends
 * each step; it spreads errors and names the next round that holds any bytes. */
#ifndef OFS_ROUNDS_H
#define OFS_ROUNDS_H

#include "../comm/allreduce.h"
#include "../file/file.h"
#include "exchange.h"

struct ofs_round {
    int64_t depth; /* or OFS_NO_ROUND */
    int window;    /* which of an aggregator's two */
};

struct ofs_rounds {
    struct ofs_file *file;
    const struct ofs_transfer *transfer;
    bool exclusive; /* no other write through this handle can be under way */
    struct ofs_plan plan;
    int shift; /* of the coverage */

    enum {
        OFS_WORKING,
        OFS_SENDING,
        OFS_REDUCING,
        OFS_SERVING,
    } stage;
    struct ofs_round leading, trailing;
    bool again;                 /* this step only carries what a full outbox held back */
    struct ofs_share share;     /* where copying goes on */
    struct ofs_operand operand; /* this rank's, for the next allreduce */
    struct ofs_exchange exchange;
    struct ofs_reduction reduction; /* its operand ends with the call's error and the end of file */
};

/* `opening` is the operand of all ranks' transfers. The file pattern must ascend. */
void ofs_rounds_begin(struct ofs_rounds *rounds, struct ofs_file *file,
                      const struct ofs_transfer *transfer, const struct ofs_operand *opening,
                      bool exclusive);

/* Does what it can without waiting, and returns whether the call is over. */
bool ofs_rounds_poll(struct ofs_rounds *rounds);

#endif
