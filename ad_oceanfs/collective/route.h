/* Which way a collective operation's data takes: from each rank by itself, which is its direct
 * part, or through two-phase I/O. These functions are pure, and call no MPI. */
#ifndef OFS_ROUTE_H
#define OFS_ROUTE_H

#include "../op/op.h"
#include "facts.h"
#include "summary.h"

#define OFS_UNDECIDED OFS_COUNTER_COUNT

/* What a rank does next, in this order. But for `path` and `direct`, what follows from a summary of
 * all ranks is the same on each. */
struct ofs_route {
    enum ofs_counter path; /* for the report, or OFS_UNDECIDED */
    bool flush;            /* all ranks do, and agree */
    enum {
        OFS_NO_PART,
        OFS_BLOCKS_PART, /* the whole blocks of its pieces, if that is worth it */
        OFS_WHOLE_PART,
    } direct;
    enum {
        OFS_SUMMARISE, /* what is left */
        OFS_EXCHANGE,  /* what is left, over `domains` */
        OFS_AGREE,
        OFS_BROADCAST, /* what rank 0 has read, once the ranks have agreed */
        OFS_END,
    } then;
    struct ofs_domains domains;
};

/* Before a rank has heard from the others. If it can gain nothing from them, it saves an allreduce
 * by doing its own I/O first. */
struct ofs_route ofs_first_route(const struct ofs_op *op, const struct ofs_facts *facts);

/* Of an ascending transfer. */
struct ofs_summary ofs_summarise(const struct ofs_transfer *transfer,
                                 const struct ofs_facts *facts);

/* `is_rest` says that the summaries are of what the direct parts left, which is not divided again.
 */
struct ofs_route ofs_route(const struct ofs_summary *all, const struct ofs_summary *own,
                           bool is_rest, const struct ofs_op *op, const struct ofs_facts *facts);

#endif
