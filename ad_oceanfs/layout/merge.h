/* Makes several writes into one, whose pattern ascends. Where they overlap, the later one wins. */
#ifndef OFS_MERGE_H
#define OFS_MERGE_H

#include "walk.h"

/* A write whose data is packed. */
struct ofs_packed {
    struct ofs_pattern file;
    struct ofs_layout *layout; /* holds the nodes of `file`, or is NULL */
    char *data;
};

/* What merging takes for each piece, beside a second copy of the data. */
enum {
    OFS_MERGE_PIECE_BYTES = 32
};

/* Even after an error, the caller must release the result's
 * layout and free its data. */
ofs_error ofs_merge(const struct ofs_packed *writes, int64_t count, struct ofs_packed *merged);

#endif
