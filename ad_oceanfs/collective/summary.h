/* What the ranks tell each other before a collective read or write. */
#ifndef OFS_SUMMARY_H
#define OFS_SUMMARY_H

#include "../util/arith.h"

enum {
    OFS_SMALL_PIECES = 1 << 0,
    OFS_UNALIGNED = 1 << 1,    /* a piece starts or ends inside a block */
    OFS_WHOLE_BLOCKS = 1 << 2, /* a piece holds some */
    OFS_SHARED_BLOCK = 1 << 3, /* a node reaches a block at or after the next node's first */
    OFS_REFUSES = 1 << 4,      /* these two are the operation's `refused` and `more` */
    OFS_HAS_MORE = 1 << 5,
    OFS_UNFLUSHED = 1 << 6, /* these three are those of struct ofs_unflushed */
    OFS_MEETS_OWN = 1 << 7,
    OFS_MEETS_COLLECTIVE = 1 << 8,
    OFS_REACHES_OVERLAP = 1 << 9, /* a node reaches to or past the next node's first byte */
    OFS_SCATTERED = 1 << 10,      /* a rank has more than one piece, in memory or in the file */
    OFS_NO_BUFFERS = 1 << 11,     /* a rank cannot map the arena */
};

struct ofs_summary {
    struct ofs_range range, reach; /* the second with unflushed writes */
    int64_t block_end;             /* where the last block ends */
    int64_t bytes, pieces;
    uint64_t grain, flags; /* ORed */

    /* Of the ranks whose pieces are far apart. */
    int64_t sparse_ranks, sparse_pieces;
    struct ofs_range middles; /* the least and greatest offset of such a rank's middle byte */
};

static inline struct ofs_summary ofs_no_data(void)
{
    return (struct ofs_summary){
        .range = OFS_NO_BOUNDS, .reach = OFS_NO_BOUNDS, .middles = OFS_NO_BOUNDS};
}

/* An ofs_combine. */
static inline void ofs_summary_add(void *to, const void *from, bool of_later_nodes)
{
    struct ofs_summary *sum = to;
    const struct ofs_summary *other = from;

    if (of_later_nodes && sum->block_end > other->range.first)
        sum->flags |= OFS_SHARED_BLOCK;
    if (of_later_nodes && sum->reach.end > other->reach.first)
        sum->flags |= OFS_REACHES_OVERLAP;
    sum->range = ofs_bounds(sum->range, other->range);
    sum->reach = ofs_bounds(sum->reach, other->reach);
    sum->block_end = ofs_max(sum->block_end, other->block_end);
    sum->bytes = ofs_sum(sum->bytes, other->bytes);
    sum->pieces = ofs_sum(sum->pieces, other->pieces);
    sum->grain |= other->grain;
    sum->flags |= other->flags;
    sum->sparse_ranks += other->sparse_ranks;
    sum->sparse_pieces = ofs_sum(sum->sparse_pieces, other->sparse_pieces);
    sum->middles = ofs_bounds(sum->middles, other->middles);
}

#endif
