#include "op.h"
#include "../layout/merge.h"
#include "../util/pages.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

void ofs_op_init(struct ofs_op *op, enum ofs_direction direction, bool collective,
                 enum ofs_milestone awaited)
{
    memset(&op->file_layout, 0, sizeof *op - offsetof(struct ofs_op, file_layout));
    op->transfer.direction = direction;
    op->transfer.buffer = NULL;
    ofs_pattern_flat(&op->transfer.file, 0, 0);
    ofs_pattern_flat(&op->transfer.memory, 0, 0);
    op->collective = op->among_others = collective;
    op->awaited = awaited;
}

void ofs_op_clear(struct ofs_op *op)
{
    ofs_layout_release(op->file_layout);
    ofs_layout_release(op->memory_layout);
    free(op->copy);
    op->file_layout = op->memory_layout = NULL;
    op->copy = NULL;
}

bool ofs_op_copy_data(struct ofs_op *op)
{
    int64_t bytes = ofs_op_bytes(op);

    if (!(op->copy = bytes < OFS_HUGE_BYTES ? malloc((size_t)bytes + 1) : ofs_bulk(bytes, 1)))
        return false;
    if (bytes > 0)
        ofs_copy_packed(&op->transfer, (struct ofs_range){0, bytes}, op->copy);
    op->transfer.buffer = op->copy;
    ofs_pattern_flat(&op->transfer.memory, 0, bytes);
    return true;
}

ofs_error ofs_op_merge(struct ofs_op *merged, const struct ofs_op *first, int count)
{
    struct ofs_packed *writes = malloc((size_t)count * sizeof *writes), all;
    bool are_packed = writes != NULL;

    /* The last one's link may be changing. */
    for (int i = 0; are_packed && i < count; first = ++i < count ? first->next : NULL) {
        writes[i] = (struct ofs_packed){first->transfer.file, NULL, first->copy};
        are_packed = first->copy || ofs_op_bytes(first) == 0;
    }
    if (!are_packed) {
        free(writes);
        return ofs_fail(OFS_E_MEMORY);
    }
    ofs_error error = ofs_merge(writes, count, &all);
    free(writes);
    merged->file_layout = all.layout;
    merged->copy = all.data;
    merged->transfer = ofs_packed_transfer(OFS_WRITE, &all.file, all.data);
    return error;
}
