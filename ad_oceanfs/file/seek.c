/* The calls that set a file pointer and ask about it. */
#include "coherence.h"
#include "order.h"
#include "pointer.h"

static ofs_error resolve(struct ofs_file *file, int64_t current, MPI_Offset offset, int whence,
                         int64_t *position)
{
    int64_t from = whence == MPI_SEEK_CUR ? current : 0;

    if (file->amode & MPI_MODE_SEQUENTIAL)
        return ofs_fail(OFS_E_SEQUENTIAL);
    if (whence == MPI_SEEK_END) {
        ofs_error error = ofs_current_size(file, &from);
        if (error)
            return error;
        from = ofs_view_position(&file->view, ofs_min(from, OFS_LIMIT));
    } else if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR) {
        return ofs_fail(OFS_E_WHENCE);
    }
    if (!ofs_scale(1, from, offset, &from))
        return ofs_fail(OFS_E_TOO_FAR);
    if (from < 0)
        return ofs_fail(OFS_E_NEGATIVE);
    *position = from;
    return OFS_OK;
}

ofs_error ofs_seek(struct ofs_file *file, MPI_Offset offset, int whence)
{
    ofs_lock_calls(file);
    if (whence == MPI_SEEK_END)
        ofs_take_io(file);

    ofs_error error = resolve(file, file->pointer, offset, whence, &file->pointer);
    return (whence == MPI_SEEK_END ? ofs_unlock : ofs_unlock_calls)(file, error);
}

ofs_error ofs_seek_shared(struct ofs_file *file, MPI_Offset offset, int whence)
{
    struct ofs_operand asked = ofs_operand(OFS_OK), found = ofs_operand(OFS_OK);

    ofs_lock_collective(file);
    asked.range = (struct ofs_range){offset, offset};
    asked.grain = (uint64_t)whence;
    asked.block_end = file->shared.own_end;
    found.error = ofs_allreduce(&file->comm, &asked);
    if (asked.range.first != asked.range.end || asked.grain != (uint64_t)whence)
        found.error = ofs_fail(OFS_E_NOT_SAME);
    /* All earlier writes are done by now, so the end of the file is settled. */
    if (!found.error && file->rank == 0)
        found.error = resolve(file, asked.block_end, offset, whence, &found.range.end);
    if (!ofs_allreduce(&file->comm, &found))
        ofs_shared_reset(file, found.range.end);
    return ofs_unlock(file, found.error);
}

ofs_error ofs_get_position(struct ofs_file *file, MPI_Offset *position)
{
    if (!position || file->amode & MPI_MODE_SEQUENTIAL)
        return ofs_fail(position ? OFS_E_SEQUENTIAL : OFS_E_NULL_ARGUMENT);
    ofs_lock_calls(file);
    *position = file->pointer;
    return ofs_unlock_calls(file, OFS_OK);
}

ofs_error ofs_get_position_shared(struct ofs_file *file, MPI_Offset *position)
{
    int64_t found = 0;

    if (!position)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock_calls(file);
    ofs_error error = ofs_shared_advance(file, 0, &found);
    /* Where no rank can make the pointer file, only collective calls have moved the pointer. */
    if (ofs_error_errno(error) == EACCES || ofs_error_errno(error) == EROFS) {
        error = OFS_OK;
        found = file->shared.own_end;
    }
    *position = found;
    return ofs_unlock_calls(file, error);
}
