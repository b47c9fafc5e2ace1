/* Large pieces need aggregating only at their edges, in the blocks that they fill in part. */
#ifndef OFS_EDGES_H
#define OFS_EDGES_H

#include "data.h"

/* What holds the edges. All zero at first. */
struct ofs_edges {
    struct ofs_layout *layout;
    char *packed;
};

/* Writes the whole blocks of an ascending write, and leaves its edges in `data`. Does nothing if
 * that would gain little, or there is no memory. */
ofs_error ofs_write_all_but_edges(struct ofs_file *file, struct ofs_data *data,
                                  struct ofs_edges *edges);
void ofs_edges_free(struct ofs_edges *edges);

#endif
