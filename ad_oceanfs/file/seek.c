/* The calls that set a file pointer and ask about it. */
#include "control.h"

/* With the mutex. `from` is a size for MPI_SEEK_END, and else the pointer. */
static ofs_error resolve(const struct ofs_file *file, int64_t from, MPI_Offset offset, int whence,
                         int64_t *position)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return ofs_fail(OFS_E_SEQUENTIAL);
    if (whence == MPI_SEEK_END)
        from = ofs_view_position(&file->view, ofs_min(from, OFS_LIMIT));
    else if (whence == MPI_SEEK_SET)
        from = 0;
    else if (whence != MPI_SEEK_CUR)
        return ofs_fail(OFS_E_WHENCE);
    if (!ofs_scale(1, from, offset, &from))
        return ofs_fail(OFS_E_TOO_FAR);
    if (from < 0)
        return ofs_fail(OFS_E_NEGATIVE);
    *position = from;
    return OFS_OK;
}

ofs_error ofs_seek(struct ofs_file *file, MPI_Offset offset, int whence)
{
    MPI_Offset bytes = 0;
    ofs_error error = whence == MPI_SEEK_END ? ofs_get_size(file, &bytes) : OFS_OK;

    if (error)
        return error;
    ofs_lock(file);
    return ofs_unlock(file, resolve(file, whence == MPI_SEEK_END ? bytes : file->pointer, offset,
                                    whence, &file->pointer));
}

struct seek {
    int64_t offset, pointer;
    int whence;
    bool differs;
};

static void add_seeks(void *to, const void *from, bool unused)
{
    struct seek *sum = to;
    const struct seek *other = from;

    (void)unused;
    sum->differs |= other->differs || sum->offset != other->offset || sum->whence != other->whence;
    sum->pointer = ofs_max(sum->pointer, other->pointer);
}

ofs_error ofs_seek_shared(struct ofs_file *file, MPI_Offset offset, int whence)
{
    struct seek all = {offset, ofs_shared_own_end(&file->shared), whence, false};
    ofs_error error = ofs_allreduce(&file->calls, ofs_flush(file), OFS_VALUES(&all, add_seeks));
    struct ofs_range found;
    int64_t position = 0;

    if (error || all.differs)
        return error ? error : ofs_fail(OFS_E_NOT_SAME);
    /* All earlier writes are done by now, so the end of the file is settled. */
    if (file->rank == 0 && whence == MPI_SEEK_END)
        error = ofs_cache_size(&file->cache, &all.pointer);
    if (file->rank == 0 && !error)
        error = resolve(file, all.pointer, offset, whence, &position);
    if (!(error = ofs_agree_on_bounds(&file->calls, error, position, &found)))
        ofs_shared_reset(&file->shared, found.end);
    return error;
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

    ofs_error error = ofs_shared_advance(&file->shared, 0, &found);
    /* Where no rank can make the pointer file, only collective calls have moved the pointer. */
    bool has_no_file = ofs_error_errno(error) == EACCES || ofs_error_errno(error) == EROFS;
    *position = has_no_file ? ofs_shared_own_end(&file->shared) : found;
    return has_no_file ? OFS_OK : error;
}
