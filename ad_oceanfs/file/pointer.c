#include "pointer.h"
#include "coherence.h"

void ofs_shared_reset(struct ofs_file *file, int64_t position)
{
    file->shared.base = file->shared.own_end = position;
    file->shared.epoch++;
}

ofs_error ofs_shared_advance(struct ofs_file *file, int64_t etypes, int64_t *position)
{
    ofs_error error = ofs_counter_advance(&file->shared, file->comm.topology, etypes, position);

    if (!error)
        file->shared.own_end = *position + etypes;
    return error;
}

ofs_error ofs_shared_advance_ordered(struct ofs_file *file, ofs_error error, int64_t etypes,
                                     int64_t *position)
{
    struct ofs_operand operand = ofs_operand(error);
    MPI_Request request = MPI_REQUEST_NULL;
    int64_t before = 0, end;

    operand.range.end = file->shared.own_end;
    operand.bytes = etypes;
    if (ofs_allreduce(&file->comm, &operand))
        return operand.error;
    if (!ofs_scale(1, operand.range.end, operand.bytes, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    ofs_shared_reset(file, end);
    error =
        ofs_mpi(PMPI_Iexscan(&etypes, &before, 1, MPI_INT64_T, MPI_SUM, file->comm.mpi, &request));
    error = ofs_first_error(error, ofs_mpi(ofs_await(&request)));
    *position = operand.range.end + (file->rank > 0 ? before : 0);
    return error;
}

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
    ofs_lock(file);
    return ofs_unlock(file, resolve(file, file->pointer, offset, whence, &file->pointer));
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
    ofs_lock(file);
    *position = file->pointer;
    return ofs_unlock(file, OFS_OK);
}

ofs_error ofs_get_position_shared(struct ofs_file *file, MPI_Offset *position)
{
    int64_t found = 0;

    if (!position)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    ofs_error error = ofs_shared_advance(file, 0, &found);
    /* Where no rank can make the pointer file, only collective calls have moved the pointer. */
    if (ofs_error_errno(error) == EACCES || ofs_error_errno(error) == EROFS) {
        error = OFS_OK;
        found = file->shared.own_end;
    }
    *position = found;
    return ofs_unlock(file, error);
}
