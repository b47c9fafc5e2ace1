/* A series of small collective writes, each the same distance on from the last.
 *
 * Between nodes such a call spends most of its time on trips: the opening allreduce, the exchange,
 * and the closing allreduce. Once the ranks know the series, they can all tell what the first of
 * those would say, and leave it out. A rank whose data does not fit says so in the closing one. */
#ifndef OFS_SERIES_H
#define OFS_SERIES_H

#include "../comm/operand.h"

#include <stdbool.h>

/* The same on all ranks. All zero at first. */
struct ofs_series {
    struct ofs_range last;
    uint64_t grain;
    int64_t stride;
    bool holds; /* for three calls or more */
};

/* Takes what all ranks wrote in a call. */
static inline void ofs_series_add(struct ofs_series *series, const struct ofs_operand *all)
{
    if (all->bytes == 0 || all->bytes < all->range.end - all->range.first) {
        *series = (struct ofs_series){0};
        return;
    }
    int64_t stride = ofs_is_empty(series->last) ? 0 : all->range.first - series->last.first;
    bool holds = stride > 0 && stride == series->stride &&
                 all->range.end - series->last.end == stride && all->range.end + stride < OFS_LIMIT;
    *series = (struct ofs_series){all->range, all->grain | (uint64_t)stride, stride, holds};
}

/* What the next call's opening allreduce would give. */
static inline struct ofs_operand ofs_series_next(const struct ofs_series *series)
{
    struct ofs_operand all = ofs_operand(OFS_OK);

    all.range =
        (struct ofs_range){series->last.first + series->stride, series->last.end + series->stride};
    all.bytes = all.range.end - all.range.first;
    all.grain = series->grain;
    all.written_end = OFS_LIMIT;
    return all;
}

static inline bool ofs_series_fits(const struct ofs_operand *next, const struct ofs_operand *own)
{
    return own->bytes == 0 ||
           (own->range.first >= next->range.first && own->range.end <= next->range.end &&
            !(own->grain & ((next->grain & -next->grain) - 1)));
}

#endif
