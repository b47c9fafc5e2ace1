/* Split collectives. A bad argument fails `begin` on all ranks, and a failure of the storage `end`.
 */
#include "access.h"
#include "request.h"

/* A Fortran array section is a copy that ends with `begin`. That is the program's error, but ROMIO
 * has always been done with the buffer by then. So only a hint lets a read go on. */
static enum ofs_milestone milestone_of(const struct ofs_file *file, enum ofs_direction direction)
{
    if (!ofs_may_defer_together(&file->sched))
        return OFS_STORED;
    if (direction == OFS_WRITE)
        return OFS_RELEASED;
    return file->hints.values[OFS_READ_AHEAD_BYTES] ? OFS_AGREED : OFS_STORED;
}

ofs_error ofs_split_begin(struct ofs_file *file, const struct ofs_call *call)
{
    struct ofs_split *split = &file->split;
    struct ofs_data spare, *data = split->active ? &spare : &split->data;
    struct ofs_call own = *call;

    own.count = split->active ? 0 : own.count;
    ofs_data_prepare(file, &own, milestone_of(file, call->direction), data);
    if (split->active)
        data->op.error = ofs_fail(OFS_E_SPLIT_ACTIVE);
    if (!data->op.collective && ofs_is_tiny(file, &data->op))
        data->op.awaited = OFS_STORED;
    ofs_run(file, data);
    if (data->op.refused || split->active) {
        ofs_conclude(file, data);
        return data->op.error;
    }
    split->active = true;
    return OFS_OK;
}

ofs_error ofs_split_end(struct ofs_file *file, MPI_Status *status)
{
    struct ofs_split *split = &file->split;

    if (!split->active)
        return ofs_fail(OFS_E_SPLIT_NONE);
    ofs_status_set(status, ofs_conclude(file, &split->data));
    split->active = false;
    return split->data.op.error;
}
