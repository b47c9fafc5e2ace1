/* The bytes that one call selects, in a file or in memory, and how to find them.
 *
 * A position counts the call's data bytes from 0. */
#ifndef OFS_PATTERN_H
#define OFS_PATTERN_H

#include "layout.h"

struct ofs_pattern {
    struct ofs_node top; /* its children belong to a layout, which must outlive the pattern */
    int64_t origin;
    int64_t skipped; /* stream bytes of `top` before position 0 */
    int64_t bytes;
};

/* `count` pieces of `bytes`, each `stride` after the one before. */
struct ofs_run {
    int64_t offset, bytes, stride, count;
};

enum {
    OFS_BATCH = 128 /* runs handled at a time */
};

void ofs_pattern_flat(struct ofs_pattern *pattern, int64_t offset, int64_t bytes);

/* Selects `stream` from copies of a layout laid end to end from `offset`. The layout must have
 * data unless the stream is empty. */
ofs_error ofs_pattern_tile(struct ofs_pattern *pattern, const struct ofs_layout *layout,
                           int64_t offset, struct ofs_range stream);

/* About how many pieces the whole has, without walking. */
int64_t ofs_pattern_pieces(const struct ofs_pattern *pattern);

static inline bool ofs_pattern_ascends(const struct ofs_pattern *pattern)
{
    return pattern->top.order == OFS_ASCENDING;
}

#endif
