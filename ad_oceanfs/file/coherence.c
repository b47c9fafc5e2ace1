#include "coherence.h"
#include "trial.h"

bool ofs_is_visible_at_once(const struct ofs_file *file)
{
    /* A handle that only reads or only writes cannot tell, and is spared the cost. */
    return !file->grouped && (!file->store.weak || file->amode & MPI_MODE_RDWR);
}

bool ofs_depends_on(struct ofs_range written, enum ofs_direction direction, struct ofs_range range)
{
    if (direction == OFS_READ && !ofs_is_empty(written))
        written.first = 0;
    return ofs_overlap(written, range);
}

bool ofs_follows_collective_write(const struct ofs_file *file, struct ofs_range range)
{
    return ofs_depends_on(file->unflushed.collective, OFS_READ, range);
}

/* A handle defers its flushes only while it finds no other announced. One that comes later has to
 * wait for them. */
static ofs_error await_other_handles(struct ofs_file *file)
{
    if (!ofs_is_visible_at_once(file))
        return OFS_OK;

    ofs_error error = ofs_store_announce(&file->store);
    return error || file->store.standing != OFS_LATE ? error
                                                     : ofs_store_await_flushes(&file->store, true);
}

ofs_error ofs_before_own_access(struct ofs_file *file, enum ofs_direction direction,
                                struct ofs_range range)
{
    struct ofs_unflushed *unflushed = &file->unflushed;
    ofs_error error = await_other_handles(file);

    if (error || !unflushed->deferred || !ofs_depends_on(unflushed->collective, direction, range))
        return error;
    error = ofs_store_await_flushes(&file->store, false);
    /* Of a write that is still pending, some aggregator may have yet to take the lock. */
    unflushed->deferred = error || file->in_background;
    file->has_waited = true;
    return error;
}

ofs_error ofs_after_own_write(struct ofs_file *file, struct ofs_range range)
{
    if (ofs_is_visible_at_once(file))
        return ofs_store_flush(&file->store);
    if (file->store.unflushed)
        file->unflushed.own = ofs_hull(file->unflushed.own, range);
    return OFS_OK;
}

ofs_error ofs_current_size(struct ofs_file *file, int64_t *bytes)
{
    ofs_error error = ofs_store_size(&file->store, bytes);

    *bytes = ofs_max(*bytes, ofs_max(file->unflushed.collective.end, file->unstored.end));
    return error;
}

void ofs_tell_of_unflushed(struct ofs_file *file, enum ofs_direction direction,
                           struct ofs_operand *operand)
{
    struct ofs_range own = file->unflushed.own, reach = ofs_hull(own, operand->range);

    if (!file->store.weak)
        return;
    if (!ofs_is_empty(reach))
        operand->reach = reach;
    if (ofs_depends_on(own, direction, operand->range))
        operand->flags |= OFS_MEETS_OWN_WRITE;
    if (file->has_waited)
        operand->flags |= OFS_HAS_WAITED;
    if (file->wants_trial)
        operand->flags |= ofs_trial_begin(file);
    if (!ofs_is_empty(operand->range))
        operand->error = ofs_first_error(operand->error, await_other_handles(file));
}

bool ofs_must_flush_first(struct ofs_file *file, enum ofs_direction direction,
                          const struct ofs_operand *all, const struct ofs_domains *domains)
{
    const struct ofs_unflushed *unflushed = &file->unflushed;

    if (!file->store.weak)
        return false;
    if (file->wants_trial)
        ofs_trial_end(file, all->flags);
    /* A program that has had to wait for a deferred flush would most likely do so again. */
    file->flushes_at_once |= !!(all->flags & OFS_HAS_WAITED);
    if (domains && all->flags & OFS_MEETS_OWN_WRITE)
        return true;
    if (!ofs_depends_on(unflushed->collective, direction, all->range))
        return false;
    /* Writes may pile up for as long as each byte stays with one host. */
    if (direction == OFS_READ)
        return true;
    if (domains)
        return !ofs_domains_agree(domains, &unflushed->domains);
    return unflushed->aggregated || all->flags & OFS_REACHES_OVERLAP;
}

void ofs_note_all_flushed(struct ofs_file *file)
{
    /* While a nonblocking call waited, this rank may have written again. */
    file->unflushed = (struct ofs_unflushed){.own = file->store.unflushed ? file->unflushed.own
                                                                          : (struct ofs_range){0}};
}

ofs_error ofs_after_collective_write(struct ofs_file *file, struct ofs_range all,
                                     struct ofs_range own, const struct ofs_domains *domains)
{
    struct ofs_unflushed *unflushed = &file->unflushed;
    bool at_once = ofs_is_visible_at_once(file);
    /* An independent call cannot ask other ranks to flush. It depends on them if they wrote for
     * it, if it may read, modify and write, or if it was promised their writes. */
    bool awaited = domains || file->holes || at_once;

    if (!file->store.weak)
        return OFS_OK;
    /* Locks are tried in the next call, if there is one. */
    if (awaited && !file->wants_trial)
        ofs_trial_prepare(file);
    file->wants_trial |= awaited;
    if (awaited && (file->flushes_at_once || !ofs_locks_hold_in_handle(file)))
        return ofs_store_flush(&file->store);

    bool same_domains = domains && (ofs_is_empty(unflushed->collective) ||
                                    ofs_domains_agree(domains, &unflushed->domains));
    unflushed->domains = same_domains ? *domains : (struct ofs_domains){0};
    unflushed->collective = ofs_hull(unflushed->collective, all);
    unflushed->aggregated |= domains != NULL;
    unflushed->deferred |= awaited;
    if (!domains)
        unflushed->own = ofs_hull(unflushed->own, own);
    if (!awaited || !file->store.unflushed)
        return OFS_OK;
    /* Another handle that is open already would not know to wait. */
    if (at_once && !(file->locks == OFS_LOCKS_GLOBAL && ofs_store_is_only_writer(&file->store)))
        return ofs_store_flush(&file->store);
    return ofs_store_defer_flush(&file->store);
}

ofs_error ofs_flush_all(struct ofs_file *file, ofs_error error, bool durably)
{
    if (durably)
        error = ofs_first_error(error, ofs_store_sync(&file->store));
    else if (file->store.weak)
        error = ofs_first_error(error, ofs_store_flush(&file->store));
    error = ofs_agree(&file->comm, error);
    if (!error)
        ofs_note_all_flushed(file);
    return error;
}
