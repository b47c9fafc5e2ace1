/* A collective operation, from the first summary to the agreed result:
 *
 *   summarise, [flush], [start the direct part, summarise the rest], exchange, agree
 *
 * It never waits for another rank, so whoever has the turn can move it on. */
#ifndef OFS_COLLECTIVE_H
#define OFS_COLLECTIVE_H

#include "../comm/allreduce.h"
#include "../twophase/twophase.h"
#include "direct.h"
#include "route.h"

/* What the thread that has the turn may do. */
struct ofs_may {
    bool exchange; /* which between nodes takes MPI */
    bool block;    /* for the rank's own I/O, which takes long */
};

enum ofs_progress {
    OFS_WAITS,
    OFS_WOULD_BLOCK,
    OFS_OVER,
};

/* A file's buffers, and its collective operation that is under way. */
struct ofs_exchange {
    struct ofs_comm *comm;
    struct ofs_target target;
    struct ofs_arena arena;
    struct ofs_domains widest; /* of the aggregated calls */
    int64_t buffered_bytes;    /* no more than this has gone through the buffers in one call */

    struct ofs_op *op; /* or NULL */
    enum {
        OFS_SUMMARISING,
        OFS_FLUSHING,
        OFS_MOVING,
        OFS_EXCHANGING,
        OFS_STORING,
        OFS_AGREEING,
        OFS_BROADCASTING,
    } state;
    struct ofs_route route;
    const struct ofs_transfer *rest; /* for the ranks to move together */
    struct ofs_op edges;             /* has no data unless that is the rest */
    struct ofs_direct direct;
    struct ofs_summary own, all;
    struct ofs_access access;
    int summaries;
    bool is_counted;
    ofs_error error;
    struct ofs_outcome {
        int64_t eof, covered_bytes;
    } outcome;
    struct ofs_reduction reduction;
    MPI_Request broadcast;
    int64_t broadcast_bytes; /* that have been started */
    struct ofs_twophase twophase;
};

void ofs_exchange_init(struct ofs_exchange *exchange, struct ofs_comm *comm,
                       struct ofs_target target);

/* After the channel has got another topology. Returns the size of a collective buffer. */
int64_t ofs_exchange_adopt(struct ofs_exchange *exchange);

/* Begins the operation, unless it is the one under way, and takes it as far as it can. It passes
 * the milestones before OFS_STORED. */
enum ofs_progress ofs_exchange_advance(struct ofs_exchange *exchange, struct ofs_op *op,
                                       struct ofs_may may);

bool ofs_exchange_is_idle(const struct ofs_exchange *exchange);

/* Whether some aggregator may be in a read-modify-write, or be harmed by one. None writes before
 * every rank has begun the exchange, so this is all the locking that they need. */
bool ofs_exchange_bars_writes(const struct ofs_exchange *exchange);

/* While idle: whether the buffers hold pages, and a way to give back all but so many bytes a node.
 */
bool ofs_exchange_has_buffers(const struct ofs_exchange *exchange);
void ofs_exchange_shrink(struct ofs_exchange *exchange, int64_t kept_bytes);

struct ofs_domains ofs_exchange_widest(const struct ofs_exchange *exchange);

#endif
