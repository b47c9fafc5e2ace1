/* A collective read or write, from the choice of a path to the agreed result. It never waits for
 * another rank: a blocking call polls it to the end, and a nonblocking one is polled from the
 * background. */
#ifndef OFS_COLLECTIVE_H
#define OFS_COLLECTIVE_H

#include "../twophase/twophase.h"
#include "edges.h"
#include "route.h"

/* What the thread that moves a call on may do. */
struct ofs_means {
    bool exchange; /* which between nodes takes MPI */
    bool io;       /* of the rank's own, which takes long */
};

struct ofs_collective {
    struct ofs_file *file;
    struct ofs_data data;
    enum ofs_manner manner;
    ofs_error error;    /* this rank's from preparing the data, and in the end everyone's */
    bool ranks_overlap; /* as a merged write finds out */

    enum ofs_stage {
        OFS_STARTING,
        OFS_MOVING_ALONE,
        OFS_MOVING_BLOCKS,
        OFS_OPENING,
        OFS_FLUSHING,
        OFS_TWO_PHASE,
        OFS_MOVING,
        OFS_CLOSING,
        OFS_FAILING,
        OFS_OVER,
    } stage;
    struct ofs_data part; /* what is left of `data` for the ranks to move together */
    struct ofs_edges edges;
    bool is_traced, is_counted, is_moved;
    bool aggregated, in_series, sparse_ranks_left, edges_left; /* the same on all ranks */
    struct ofs_operand own, all;                               /* of the opening allreduce */
    struct ofs_range unflushed_before;
    struct ofs_reduction reduction;
    struct ofs_domains domains;
    struct ofs_twophase twophase;
};

/* Takes a copy of prepared data. `error` is reported when the collective ends. */
void ofs_collective_init(struct ofs_collective *call, struct ofs_file *file,
                         const struct ofs_data *data, ofs_error error, enum ofs_manner manner);

/* With the I/O mutex held. Returns whether the call is over. */
bool ofs_collective_advance(struct ofs_collective *call, struct ofs_means means);

/* The same with all means, for ofs_wait. The second stops once the ranks have chosen a path. */
bool ofs_collective_poll(void *call);
bool ofs_collective_poll_opening(void *call);

/* Whether the storage can go on, and other ranks can get this far, without this rank's polling. */
bool ofs_collective_is_exchanged(const struct ofs_collective *call);

#endif
