#include "coherence.h"
#include "lease.h"

static const struct ofs_range nowhere = {0, 0};

static bool meet(struct ofs_range a, struct ofs_range b)
{
    return ofs_max(a.first, b.first) < ofs_min(a.end, b.end);
}

static struct ofs_range hull(struct ofs_range a, struct ofs_range b)
{
    if (a.first == a.end)
        return b;
    return (struct ofs_range){ofs_min(a.first, b.first), ofs_max(a.end, b.end)};
}

static bool uses_leases(const struct ofs_file *file)
{
    return !file->grouped && !file->locks_broken;
}

ofs_error ofs_catch_up(struct ofs_file *file, struct ofs_range range)
{
    if (!meet(range, file->written_by_all))
        return OFS_OK;

    ofs_error error = !uses_leases(file) ? OFS_OK : ofs_lease_await(&file->store);
    if (error)
        return error;
    ofs_store_forget(&file->store, file->written_by_all);
    file->written_by_all = nowhere;
    return OFS_OK;
}

ofs_error ofs_current_size(struct ofs_file *file, int64_t *bytes)
{
    struct ofs_file_facts facts = {0};
    ofs_error error = ofs_catch_up(file, (struct ofs_range){0, OFS_LIMIT});

    if (!error)
        error = ofs_store_stat(&file->store, &facts);
    *bytes = facts.bytes;
    return error;
}

void ofs_note_own_write(struct ofs_file *file, struct ofs_range range, bool locked)
{
    file->written_alone = hull(file->written_alone, range);
    file->wrote_unlocked |= !locked;
}

void ofs_hand_over(struct ofs_file *file, struct ofs_tally *tally)
{
    if (!meet(tally->range, file->written_alone))
        return;
    tally->error = ofs_first_error(tally->error, ofs_store_sync(&file->store));
    tally->flags |= OFS_JUST_FLUSHED;
}

bool ofs_is_with_aggregators(const struct ofs_file *file, struct ofs_range range)
{
    return file->writers.aggregators > 0 && meet(range, file->written_by_all);
}

ofs_error ofs_take_over(struct ofs_file *file, const struct ofs_tally *all,
                        const struct ofs_domains *domains)
{
    /* An aggregator that meets only its own writes has the right bytes in its cache. */
    ofs_error error = domains && ofs_domains_agree(domains, &file->writers)
                          ? OFS_OK
                          : ofs_catch_up(file, all->range);

    if (all->flags & OFS_JUST_FLUSHED) {
        ofs_store_forget(&file->store, (struct ofs_range){0, OFS_LIMIT});
        if (!file->store.dirty)
            file->written_alone = nowhere;
    }
    return error;
}

void ofs_note_collective_write(struct ofs_file *file, struct ofs_range range,
                               const struct ofs_domains *domains)
{
    if (!ofs_is_weak(file))
        return;

    bool first = file->written_by_all.first == file->written_by_all.end;
    file->writers = domains && (first || ofs_domains_agree(domains, &file->writers))
                        ? *domains
                        : (struct ofs_domains){0};
    file->written_by_all = hull(file->written_by_all, range);
}

ofs_error ofs_publish(struct ofs_file *file)
{
    if (!ofs_is_weak(file))
        return OFS_OK;
    return uses_leases(file) ? ofs_lease_renew(&file->store) : ofs_store_sync(&file->store);
}

ofs_error ofs_flush_all(struct ofs_file *file, ofs_error error, bool durably)
{
    error = ofs_first_error(error, ofs_lease_honour(&file->store));
    if (durably || ofs_is_weak(file))
        error = ofs_first_error(error, ofs_store_sync(&file->store));
    error = ofs_agree(file, error);
    if (!error && ofs_is_weak(file)) {
        ofs_store_forget(&file->store, (struct ofs_range){0, OFS_LIMIT});
        file->written_alone = file->written_by_all = nowhere;
        file->wrote_unlocked = false;
    }
    return error;
}
