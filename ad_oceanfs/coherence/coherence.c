#include "coherence.h"

void ofs_coherence_init(struct ofs_coherence *coherence, struct ofs_store *store, bool readable,
                        bool writable)
{
    *coherence = (struct ofs_coherence){.store = store, .readable = readable, .writable = writable};
}

void ofs_coherence_set(struct ofs_coherence *coherence, const struct ofs_filesystem *filesystem,
                       bool has_rivals, bool grouped)
{
    coherence->writes_behind = filesystem->caching == OFS_WRITE_BEHIND && has_rivals;
    coherence->grouped = grouped;
}

static bool is_weak(const struct ofs_coherence *coherence)
{
    return coherence->writes_behind || coherence->grouped;
}

bool ofs_is_visible_at_once(const struct ofs_coherence *coherence)
{
    /* A handle that only reads or only writes cannot tell, and is spared the cost. */
    return !coherence->grouped &&
           (!is_weak(coherence) || (coherence->readable && coherence->writable));
}

ofs_error ofs_coherence_before(struct ofs_coherence *coherence, const struct ofs_access *access)
{
    struct ofs_store *store = coherence->store;

    if (ofs_is_empty(access->range))
        return OFS_OK;

    ofs_error error = access->locks
                          ? ofs_store_lock(store, access->range, access->direction == OFS_WRITE)
                          : OFS_OK;
    if (!ofs_is_empty(access->ahead))
        ofs_store_lock_ahead(store, access->ahead);
    if (!error && (access->direction == OFS_READ || access->sieves) &&
        ((is_weak(coherence) && coherence->writable) || ofs_store_caches_blindly(store)))
        ofs_store_drop_cache(store, access->range);
    return error;
}

/* What stays in this host's cache lands later, on top of another host's retry or newer data. HDF5,
 * whose handles are all readable, has only a barrier between its fill values and the data. */
static bool must_flush(const struct ofs_coherence *coherence, const struct ofs_access *access,
                       ofs_error error)
{
    return error || access->locks || access->aggregated || coherence->readable;
}

ofs_error ofs_coherence_after(struct ofs_coherence *coherence, const struct ofs_access *access,
                              ofs_error error)
{
    if (access->direction == OFS_WRITE && is_weak(coherence)) {
        if (must_flush(coherence, access, error))
            error = ofs_first_error(error, ofs_store_flush(coherence->store, false));
        else
            coherence->own = ofs_hull(coherence->own, access->range);
        /* Other ranks may have had no cause to flush. */
        if (!coherence->readable && !access->aggregated)
            coherence->collective = ofs_hull(coherence->collective, access->all);
    }
    if (!ofs_is_empty(access->ahead))
        ofs_store_lock_as_usual(coherence->store);
    if (access->locks && !ofs_is_empty(access->range))
        error = ofs_first_error(error, ofs_store_unlock(coherence->store, access->range));
    return error;
}

ofs_error ofs_coherence_sync(struct ofs_coherence *coherence, enum ofs_sync kind)
{
    struct ofs_store *store = coherence->store;
    ofs_error error =
        kind != OFS_FLUSH || is_weak(coherence) ? ofs_store_flush(store, kind == OFS_SYNC) : OFS_OK;

    if (!error)
        coherence->own = coherence->collective = (struct ofs_range){0};
    if (kind == OFS_SYNC && is_weak(coherence))
        ofs_store_drop_cache(store, (struct ofs_range){0, OFS_LIMIT});
    return kind == OFS_FLUSH ? error : ofs_first_error(ofs_store_take_loss(store), error);
}

ofs_error ofs_coherence_size(struct ofs_coherence *coherence, int64_t *bytes)
{
    ofs_error error = ofs_store_size(coherence->store, is_weak(coherence), bytes);

    *bytes = ofs_max(*bytes, coherence->collective.end);
    return error;
}

struct ofs_unflushed ofs_coherence_unflushed(const struct ofs_coherence *coherence,
                                             struct ofs_range range)
{
    struct ofs_range reach = ofs_hull(coherence->own, range);

    return (struct ofs_unflushed){ofs_is_empty(reach) ? OFS_NO_BOUNDS : reach,
                                  !ofs_is_empty(coherence->own), ofs_overlap(coherence->own, range),
                                  ofs_overlap(coherence->collective, range)};
}
