/* Finding the bytes of a pattern. Walking needs no state but a position, and seeking takes
 * logarithmic time. Neither divides. */
#ifndef OFS_WALK_H
#define OFS_WALK_H

#include "pattern.h"

/* Gives up to `room` runs from the front of `stream`, which it shortens, and returns how many. */
int ofs_pattern_walk(const struct ofs_pattern *pattern, struct ofs_range *stream,
                     struct ofs_run *runs, int room);

/* The offset of the byte at a position. */
int64_t ofs_pattern_offset(const struct ofs_pattern *pattern, int64_t position);

/* How many bytes lie before an offset. Exact only for an ascending pattern. */
int64_t ofs_pattern_position(const struct ofs_pattern *pattern, int64_t offset);

/* The offsets that a part of the stream spans, and how many pieces it has. Walks all of it. */
struct ofs_range ofs_pattern_span(const struct ofs_pattern *pattern, struct ofs_range stream,
                                  int64_t *pieces);

/* Offsets that hold the whole, without walking. Tight for an ascending pattern. Needs data. */
struct ofs_range ofs_pattern_bounds(const struct ofs_pattern *pattern);

/* The first stretch of `stream` that is whole blocks within one piece; empty, and at the end of
 * `stream`, if there is none. It looks at each piece, so they should be large. */
struct ofs_range ofs_pattern_whole_blocks(const struct ofs_pattern *pattern,
                                          struct ofs_range stream, struct ofs_divisor block);

/* Its low zero bits are an alignment that every run of a walk has. Needs an ascending pattern. */
uint64_t ofs_pattern_grain(const struct ofs_pattern *pattern);

#endif
