/* File views: their checks, and the way between positions and offsets. */
#ifndef OFS_VIEW_H
#define OFS_VIEW_H

#include "../datatype/datarep.h"
#include "../layout/walk.h"

struct ofs_view {
    int64_t displacement;
    int64_t etype_bytes;       /* in the file */
    struct ofs_layout *layout; /* NULL if the view is all bytes from `origin` on */
    int64_t origin;
    const struct ofs_datarep *datarep;
    MPI_Datatype etype, filetype; /* predefined, or wrappers that keep the user's types alive */
};

void ofs_view_init(struct ofs_view *view);
void ofs_view_free(struct ofs_view *view);

bool ofs_view_is_empty(const struct ofs_view *view);

/* Selects `bytes` of data from a position in etypes. */
ofs_error ofs_view_select(const struct ofs_view *view, int64_t position, int64_t bytes,
                          struct ofs_pattern *pattern);

ofs_error ofs_view_offset(const struct ofs_view *view, int64_t position, int64_t *offset);

/* The position of the first etype that starts at or after an offset. */
int64_t ofs_view_position(const struct ofs_view *view, int64_t offset);

#endif
