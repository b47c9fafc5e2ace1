/* What ranks put together in an allreduce. Each field has its own way of combining, and one fixed
 * form serves every allreduce, so that there is one reduction to get right and to make fast. */
#ifndef OFS_OPERAND_H
#define OFS_OPERAND_H

#include "../util/arith.h"
#include "../util/error.h"

enum ofs_flag {
    OFS_SMALL_PIECES = 1 << 0,
    OFS_UNALIGNED = 1 << 1,    /* a piece starts or ends inside a block */
    OFS_SHARED_BLOCK = 1 << 2, /* a node reaches a block at or after the next node's first */
    OFS_HOLES = 1 << 3,
    OFS_NO_LOCKS = 1 << 4,
    OFS_NEW_HINTS = 1 << 5,
    OFS_OTHER_HINTS = 1 << 6, /* than rank 0's */
    OFS_POINTER_FILE = 1 << 7,
    OFS_NO_POINTER_FILE = 1 << 8, /* can be made */
    OFS_HOST_LOCKS = 1 << 9,
    OFS_UNTRIED_LOCKS = 1 << 10,
    OFS_UNFLUSHED = 1 << 11, /* from here: see coherence.h */
    OFS_MEETS_OWN_WRITE = 1 << 12,
    OFS_REACHES_OVERLAP = 1 << 13, /* a node reaches to or past the next node's first byte */
    OFS_HAS_WAITED = 1 << 14,
    OFS_ONE_MPI_THREAD = 1 << 15, /* from here: see progress.h */
    OFS_NO_DEFERRING = 1 << 16,
    OFS_STALLS = 1 << 17, /* while the rank is in an MPI call that is not ours */
    OFS_STALLS_ACROSS_NODES = 1 << 18,
    OFS_GATHERED = 1 << 19, /* from here: see write_behind.h */
    OFS_LARGE_RECORD = 1 << 20,
    OFS_HALF_FULL = 1 << 21,
    OFS_FULL = 1 << 22,
    OFS_MISSED = 1 << 23, /* from here: see read_ahead.h */
    OFS_UNPREDICTED = 1 << 24,
    OFS_OUTDATED = 1 << 25,
    OFS_WHOLE_BLOCKS = 1 << 26, /* see edges.h */
    OFS_LEFT_SERIES = 1 << 27,  /* see series.h */
};

/* Of the ranks whose pieces are far apart. */
struct ofs_sparse {
    int64_t ranks, pieces;    /* sums */
    struct ofs_range middles; /* least and greatest offset of a rank's middle byte */
};

struct ofs_operand {
    ofs_error error, warning; /* greatest */
    struct ofs_range range;   /* least first, greatest end */
    struct ofs_range reach;   /* the same, with unflushed writes */
    int64_t block_end;        /* greatest */
    int64_t bytes, pieces;    /* sums, which stop at OFS_LIMIT */
    uint64_t grain, flags;    /* ORed */
    int64_t written_end;      /* greatest */
    struct ofs_sparse sparse;
    int64_t eof; /* least */
};

/* Adding it changes nothing. */
#define OFS_BLANK_OPERAND                                                                          \
    {                                                                                              \
        .range = {INT64_MAX, INT64_MIN}, .reach = {INT64_MAX, INT64_MIN},                          \
        .sparse.middles = {INT64_MAX, INT64_MIN}, .eof = OFS_LIMIT                                 \
    }

static inline struct ofs_operand ofs_operand(ofs_error error)
{
    struct ofs_operand operand = OFS_BLANK_OPERAND;

    operand.error = error;
    return operand;
}

static inline void ofs_operand_add(struct ofs_operand *sum, const struct ofs_operand *other)
{
    sum->error = ofs_max(sum->error, other->error);
    sum->warning = ofs_max(sum->warning, other->warning);
    sum->range.first = ofs_min(sum->range.first, other->range.first);
    sum->range.end = ofs_max(sum->range.end, other->range.end);
    sum->reach.first = ofs_min(sum->reach.first, other->reach.first);
    sum->reach.end = ofs_max(sum->reach.end, other->reach.end);
    sum->block_end = ofs_max(sum->block_end, other->block_end);
    sum->bytes += ofs_min(other->bytes, OFS_LIMIT - sum->bytes);
    sum->pieces += ofs_min(other->pieces, OFS_LIMIT - sum->pieces);
    sum->grain |= other->grain;
    sum->flags |= other->flags;
    sum->written_end = ofs_max(sum->written_end, other->written_end);
    sum->sparse.ranks += other->sparse.ranks;
    sum->sparse.pieces += ofs_min(other->sparse.pieces, OFS_LIMIT - sum->sparse.pieces);
    sum->sparse.middles.first = ofs_min(sum->sparse.middles.first, other->sparse.middles.first);
    sum->sparse.middles.end = ofs_max(sum->sparse.middles.end, other->sparse.middles.end);
    sum->eof = ofs_min(sum->eof, other->eof);
}

/* Combines the operands of two runs of nodes, the first of which comes just before the second. */
static inline struct ofs_operand ofs_operand_join(struct ofs_operand earlier,
                                                  const struct ofs_operand *later)
{
    if (earlier.block_end > later->range.first)
        earlier.flags |= OFS_SHARED_BLOCK;
    if (earlier.reach.end > later->reach.first)
        earlier.flags |= OFS_REACHES_OVERLAP;
    ofs_operand_add(&earlier, later);
    return earlier;
}

#endif
