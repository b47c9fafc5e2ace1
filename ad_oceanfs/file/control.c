/* Calls on a file as a whole: sync, size and atomicity. */
#include "coherence.h"
#include "order.h"
#include "trial.h"

ofs_error ofs_sync(struct ofs_file *file)
{
    ofs_lock_collective(file);
    file->stats.counts[OFS_N_SYNCS]++;

    ofs_error late = atomic_exchange(&file->late_error, OFS_OK);
    ofs_error error = ofs_writable(file) ? ofs_flush_all(file, late, true) : OFS_OK;
    /* The next read must see what other handles have synchronised. */
    if (file->store.weak)
        ofs_store_drop_cache(&file->store, (struct ofs_range){0, OFS_LIMIT});
    return ofs_unlock(file, error);
}

static ofs_error agree_on_value(struct ofs_file *file, ofs_error error, int64_t value)
{
    struct ofs_operand operand = ofs_operand(error);

    operand.range = (struct ofs_range){value, value};
    if (ofs_allreduce(&file->comm, &operand))
        return operand.error;
    return operand.range.first == operand.range.end ? OFS_OK : ofs_fail(OFS_E_NOT_SAME);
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
    /* A client that writes behind may hold on to the size that its own last write gave. */
    if (file->rank == 0 || (change == ofs_store_resize && ofs_client_writes_behind(file) &&
                            file->rank == file->comm.topology->host))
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

/* No call leaves a group, so each rank opens the file anew. */
static ofs_error leave_group(struct ofs_file *file)
{
    struct ofs_store *store = &file->store;
    bool was_open = store->fd >= 0;

    if (file->hints.values[OFS_GROUP_LOCK] == OFS_ENABLE)
        return ofs_fail(OFS_E_ATOMIC_GROUP);

    ofs_error error = ofs_agree(&file->comm, ofs_store_try_reopening(store));
    if (error)
        return error;
    ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});
    store->group = 0;
    error = ofs_store_suspend(store);
    if (!error && was_open)
        error = ofs_store_open(store);
    if ((error = ofs_agree(&file->comm, error)))
        return error;
    file->grouped = false;
    store->weak = ofs_client_writes_behind(file);
    return OFS_OK;
}

static ofs_error prepare_atomic_mode(struct ofs_file *file)
{
    ofs_error error = file->store.weak ? ofs_flush_all(file, OFS_OK, false) : OFS_OK;

    if (!error && ofs_writable(file)) {
        ofs_try_locks(file);
        if (!ofs_locks_hold_in_handle(file))
            error = ofs_fail(OFS_E_HOST_LOCKS);
    }
    return !error && file->grouped ? leave_group(file) : error;
}

ofs_error ofs_set_atomicity(struct ofs_file *file, bool atomic)
{
    ofs_lock_collective(file);

    ofs_error error = agree_on_value(file, OFS_OK, atomic);
    if (!error && atomic && !file->atomic)
        error = prepare_atomic_mode(file);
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
