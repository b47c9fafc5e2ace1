/* Calls on a file as a whole: sync, size and atomicity. */
#include "control.h"
#include "facts.h"
#include "handles.h"
#include "trial.h"

static ofs_error drain_and_sync(struct ofs_file *file, enum ofs_sync kind)
{
    ofs_settle_other_handles(file);
    ofs_cache_drain(&file->cache);
    ofs_sched_take_turn(&file->sched);
    ofs_prefetch_stop(&file->prefetch);
    return ofs_sched_end_turn(&file->sched, ofs_coherence_sync(&file->coherence, kind));
}

ofs_error ofs_flush(struct ofs_file *file)
{
    return drain_and_sync(file, OFS_FLUSH);
}

ofs_error ofs_take_failures(struct ofs_file *file)
{
    return ofs_first_error(ofs_sched_take_late_error(&file->sched), ofs_take_unclaimed(file));
}

ofs_error ofs_sync(struct ofs_file *file)
{
    ofs_error error = drain_and_sync(file, OFS_SYNC);

    file->meeting_stats.counts[OFS_N_SYNCS]++;
    error = ofs_first_error(ofs_take_failures(file), error);
    return ofs_writable(file) ? ofs_agree(&file->calls, error) : error;
}

static ofs_error flush_and_agree_on(struct ofs_file *file, ofs_error error, int64_t value)
{
    struct ofs_range bounds;

    error =
        ofs_agree_on_bounds(&file->calls, ofs_first_error(error, ofs_flush(file)), value, &bounds);
    return error || bounds.first == bounds.end ? error : ofs_fail(OFS_E_NOT_SAME);
}

static ofs_error change_size(struct ofs_file *file, int64_t bytes,
                             ofs_error (*change)(struct ofs_store *, int64_t))
{
    if (file->amode & (MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL))
        return ofs_fail(ofs_writable(file) ? OFS_E_SEQUENTIAL : OFS_E_READ_ONLY);

    ofs_error error = bytes < 0 ? ofs_fail(OFS_E_NEGATIVE) : OFS_OK;
    if ((error =
             flush_and_agree_on(file, bytes >= OFS_LIMIT ? ofs_fail(OFS_E_TOO_FAR) : error, bytes)))
        return error;
    if (file->rank == 0 ||
        (change == ofs_store_resize && ofs_must_resize_on_each_host(&file->coherence) &&
         file->rank == file->calls.topology->host)) {
        ofs_sched_take_turn(&file->sched);
        error = change(&file->store, bytes);
        error = ofs_first_error(error, ofs_coherence_sync(&file->coherence, OFS_FLUSH));
        ofs_sched_end_turn(&file->sched, OFS_OK);
    }
    return ofs_agree(&file->calls, error);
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
    ofs_settle_other_handles(file);

    ofs_error error = ofs_cache_size(&file->cache, &found);
    *bytes = found;
    return error;
}

static ofs_error on_all_stores(struct ofs_file *file, ofs_error (*action)(struct ofs_store *))
{
    ofs_sched_take_turn(&file->sched);
    return ofs_agree(&file->calls, ofs_sched_end_turn(&file->sched, action(&file->store)));
}

static ofs_error prepare_atomic_mode(struct ofs_file *file)
{
    if (ofs_writable(file) && !ofs_locks_hold(file))
        return ofs_fail(OFS_E_HOST_LOCKS);
    if (!file->grouped)
        return OFS_OK;
    if (file->hints.values[OFS_GROUP_LOCK] == OFS_ENABLE)
        return ofs_fail(OFS_E_ATOMIC_GROUP);

    ofs_error error = on_all_stores(file, ofs_store_try_reopening);
    if (!error && !(error = on_all_stores(file, ofs_store_leave_group)))
        file->grouped = false;
    return error;
}

ofs_error ofs_set_atomicity(struct ofs_file *file, bool atomic)
{
    ofs_error error = flush_and_agree_on(file, OFS_OK, atomic);

    if (error || atomic == file->atomic || (atomic && (error = prepare_atomic_mode(file))))
        return error;
    file->atomic = atomic;
    ofs_cache_bypass(&file->cache, atomic);
    ofs_update_facts(file);
    return OFS_OK;
}

ofs_error ofs_get_atomicity(struct ofs_file *file, int *atomic)
{
    if (!atomic)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    *atomic = file->atomic;
    return OFS_OK;
}
