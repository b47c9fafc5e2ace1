/* Calls on a file as a whole: sync, size and atomicity. */
#include "coherence.h"

ofs_error ofs_sync(struct ofs_file *file)
{
    if (!ofs_writable(file))
        return ofs_fail(OFS_E_READ_ONLY);
    ofs_lock_collective(file);
    file->stats.counts[OFS_N_SYNCS]++;
    return ofs_unlock(file, ofs_flush_all(file, OFS_OK, true));
}

static ofs_error agree_on_value(struct ofs_file *file, ofs_error error, int64_t value)
{
    struct ofs_tally tally = ofs_tally(error);

    tally.range = (struct ofs_range){value, value};
    if (ofs_vote(file, &tally))
        return tally.error;
    return tally.range.first == tally.range.end ? OFS_OK : ofs_fail(OFS_E_NOT_SAME);
}

static ofs_error change_size(struct ofs_file *file, int64_t bytes,
                             ofs_error (*change)(struct ofs_store *, int64_t))
{
    if (file->amode & (MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL))
        return ofs_fail(ofs_writable(file) ? OFS_E_SEQUENTIAL : OFS_E_READ_ONLY);
    ofs_lock_collective(file);

    ofs_error error = bytes < 0 ? ofs_fail(OFS_E_NEGATIVE) : OFS_OK;
    error = agree_on_value(file, bytes >= OFS_LIMIT ? ofs_fail(OFS_E_TOO_FAR) : error, bytes);
    if (error || (error = ofs_flush_all(file, OFS_OK, false)))
        return ofs_unlock(file, error);
    if (file->rank == 0)
        error = change(&file->store, bytes);
    return ofs_unlock(file, ofs_flush_all(file, error, false));
}

ofs_error ofs_set_size(struct ofs_file *file, MPI_Offset bytes)
{
    return change_size(file, bytes, ofs_store_resize);
}

ofs_error ofs_preallocate(struct ofs_file *file, MPI_Offset bytes)
{
    return change_size(file, bytes, ofs_store_preallocate);
}

ofs_error ofs_get_size(struct ofs_file *file, MPI_Offset *bytes)
{
    int64_t found;

    if (!bytes)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    ofs_error error = ofs_current_size(file, &found);
    *bytes = found;
    return ofs_unlock(file, error);
}

ofs_error ofs_set_atomicity(struct ofs_file *file, bool atomic, bool agreed)
{
    ofs_lock_collective(file);

    ofs_error error = agreed ? OFS_OK : agree_on_value(file, OFS_OK, atomic);
    if (!error && atomic && file->grouped)
        error = ofs_fail(OFS_E_ATOMIC_GROUP);
    if (!error)
        file->atomic = atomic;
    return ofs_unlock(file, error);
}

ofs_error ofs_get_atomicity(struct ofs_file *file, int *atomic)
{
    if (!atomic)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    *atomic = file->atomic;
    return OFS_OK;
}
