/* What is known of the member types met so far, since a struct may name one type many times. */
#ifndef OFS_MEMO_H
#define OFS_MEMO_H

#include "../host/host.h"
#include "../layout/layout.h"

/* A decoded type. Its bounds come from MPI, if it is native, and are worked out if not. */
struct ofs_decoded {
    struct ofs_shape shape;
    int64_t lower, extent;
};

/* All zero at first. */
struct ofs_memo {
    struct ofs_memo_entry *entries;
    size_t count, room;
};

const struct ofs_decoded *ofs_memo_find(const struct ofs_memo *memo, MPI_Datatype type);

/* Takes the handle over, which keeps it from being reused. Without memory it does nothing. */
void ofs_memo_add(struct ofs_memo *memo, MPI_Datatype *type, struct ofs_decoded decoded);
void ofs_memo_free(struct ofs_memo *memo);

#endif
