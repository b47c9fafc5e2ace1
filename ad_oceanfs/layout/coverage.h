/* Exactly which bytes of a buffer were written.
 *
 * One bit stands for 2^shift bytes, so all offsets and lengths must be multiples of that. Several
 * processes may mark at once. Offsets count from the start of the buffer. */
#ifndef OFS_COVERAGE_H
#define OFS_COVERAGE_H

#include "pattern.h"

enum {
    OFS_COARSEST_GRAIN = 4096 /* 2^shift is at most this, so a stream may be cut at its multiples */
};

struct ofs_coverage {
    _Atomic uint64_t *words;
    int shift;
};

/* The storage, all zero at first, that a buffer needs at the finest grain. */
static inline int64_t ofs_coverage_bytes(int64_t buffer_bytes)
{
    return ((buffer_bytes >> 6) + 1) * 8;
}

/* Marks ascending runs, whose offsets count `origin` as the start of the buffer. */
void ofs_coverage_mark(struct ofs_coverage coverage, const struct ofs_run *runs, int count,
                       int64_t origin);

/* The first marked stretch of `within`, which is empty and at its end if there is none. */
struct ofs_range ofs_coverage_next(struct ofs_coverage coverage, struct ofs_range within);

/* What is marked in `within`. */
struct ofs_covered {
    struct ofs_range span;
    int64_t pieces, bytes;
};

struct ofs_covered ofs_coverage_count(struct ofs_coverage coverage, struct ofs_range within);

/* Clears a range that holds all the marks. */
void ofs_coverage_clear(struct ofs_coverage coverage, struct ofs_range range);

#endif
