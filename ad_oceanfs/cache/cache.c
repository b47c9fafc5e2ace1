#include "cache.h"

void ofs_cache_init(struct ofs_cache *cache, struct ofs_sched *sched, struct ofs_comm *comm,
                    const struct ofs_facts *facts, struct ofs_cache_spec spec)
{
    *cache = (struct ofs_cache){.spec = spec, .sched = sched, .comm = comm};
    ofs_write_behind_init(&cache->behind, sched, comm, facts,
                          spec.writable ? spec.behind_bytes : 0);
    ofs_read_ahead_init(&cache->ahead, spec.readable ? spec.ahead_bytes : 0, facts);
}

void ofs_cache_free(struct ofs_cache *cache)
{
    ofs_write_behind_free(&cache->behind);
    ofs_read_ahead_free(&cache->ahead);
}

bool ofs_cache_is_on(const struct ofs_cache *cache)
{
    return cache->behind.budget || cache->ahead.budget;
}

void ofs_cache_bypass(struct ofs_cache *cache, bool bypassed)
{
    cache->is_bypassed = bypassed;
}

/* Libraries count on a barrier or a message to make such a write visible to the next reader. */
bool ofs_cache_may_gather(const struct ofs_cache *cache)
{
    return cache->spec.is_released || !cache->spec.readable;
}

/* Only a collective read can learn of other ranks' writes. */
static bool may_read_ahead(const struct ofs_cache *cache, const struct ofs_op *op)
{
    return cache->ahead.budget && op->awaited == OFS_STORED &&
           (op->collective || !cache->spec.writable);
}

/* A rank that must not wait for the others stores its gathered writes by itself. */
static void pass_on(struct ofs_cache *cache, struct ofs_op *op)
{
    if (cache->behind.budget && op->collective && op->awaited != OFS_QUEUED)
        op->error = ofs_first_error(op->error, ofs_write_behind_share(&cache->behind, OFS_IN_CALL));
    if (cache->behind.budget)
        ofs_write_behind_order(&cache->behind, op);
    ofs_sched_submit(cache->sched, op);
}

/* The read is the start of what was predicted, so only the end of the file can leave it short. A
 * failure may concern only bytes that nobody has asked for, and leaves the read to the caller. */
static bool read_predicted(struct ofs_cache *cache, struct ofs_op *op)
{
    struct ofs_op next;

    if (ofs_read_ahead_passes(&cache->ahead, cache->file_bytes) &&
        ofs_cache_size(cache, &cache->file_bytes))
        cache->file_bytes = 0;
    ofs_op_init(&next, OFS_READ, op->collective, OFS_STORED);
    ofs_read_ahead_next(&cache->ahead, cache->file_bytes, &next);
    pass_on(cache, &next);
    ofs_sched_wait(cache->sched, &next, OFS_STORED);
    ofs_read_ahead_keep(&cache->ahead, &next);
    ofs_read_ahead_serve(&cache->ahead, op);
    return !next.error;
}

enum {
    FIRST_TRIES = 4,
    LONGEST_PAUSE = 16,
};

enum {
    MISSED = 1 << 0,
    UNPREDICTED = 1 << 1,
    OUTDATED = 1 << 2,
    MORE = 1 << 3,
    NO_CACHE = 1 << 4,
};

/* Asking costs an allreduce, so the ranks do that ever less often while it is in vain. */
static bool ranks_ask(const struct ofs_cache *cache)
{
    return cache->unserved <= FIRST_TRIES || (cache->unserved & (cache->unserved - 1)) == 0 ||
           cache->unserved % LONGEST_PAUSE == 0;
}

/* A collective read is served only if all ranks' are. */
static bool was_read_ahead(struct ofs_cache *cache, struct ofs_op *op)
{
    struct ofs_read_ahead *ahead = &cache->ahead;
    bool claimed = ofs_read_ahead_claim(ahead);
    bool yields = cache->behind.facts->prefetches && !cache->client_lacks_cache;
    uint64_t flags = claimed && ofs_read_ahead_predict(ahead, op, yields) ? 0 : UNPREDICTED;
    ofs_error error = ofs_first_error(op->error, ofs_sched_late_error(cache->sched));

    flags |= claimed && ofs_read_ahead_serve(ahead, op) ? 0 : MISSED;
    flags |= ofs_prefetch_is_useless(cache->spec.prefetch) ? NO_CACHE : 0;
    if (op->collective && !ranks_ask(cache)) {
        flags = MISSED | UNPREDICTED;
    } else if (op->collective) {
        flags |= (atomic_exchange(&ahead->outdated, false) ? OUTDATED : 0) | (op->more ? MORE : 0);
        error = ofs_agree_on_flags(cache->comm, error, &flags);
        op->more = flags & MORE;
    }
    bool served = !error && !(flags & OUTDATED) &&
                  (!(flags & MISSED) || (!(flags & UNPREDICTED) && read_predicted(cache, op)));
    if (flags & NO_CACHE)
        cache->client_lacks_cache = true;
    if (flags & OUTDATED)
        ahead->must_forget = true;
    if (claimed) {
        ofs_read_ahead_earn(ahead, op, served);
        ofs_read_ahead_unclaim(ahead);
    }
    if (op->collective)
        cache->unserved = served ? 0 : cache->unserved + 1;
    cache->reads_served += served;
    op->done = served ? op->done : 0;
    return served;
}

static bool is_dealt_with(struct ofs_cache *cache, struct ofs_op *op)
{
    if (op->transfer.direction == OFS_READ)
        return may_read_ahead(cache, op) && was_read_ahead(cache, op);
    ofs_read_ahead_drop(&cache->ahead);
    if (!cache->behind.budget)
        return false;
    if (!op->collective)
        return ofs_cache_may_gather(cache) && ofs_write_behind(&cache->behind, op);
    return op->awaited != OFS_QUEUED && ofs_always_progresses(cache->sched) &&
           ofs_write_behind_all(&cache->behind, op);
}

bool ofs_cache_submit(struct ofs_cache *cache, struct ofs_op *op)
{
    bool is_on = ofs_cache_is_on(cache) && !cache->is_bypassed;

    if ((!op->collective && (op->error || ofs_op_bytes(op) == 0)) ||
        (is_on && is_dealt_with(cache, op))) {
        op->reached = OFS_STORED;
        return true;
    }
    if (is_on)
        pass_on(cache, op);
    else
        ofs_sched_submit(cache->sched, op);
    return false;
}

void ofs_cache_drain(struct ofs_cache *cache)
{
    /* After a failure each rank stores its own. */
    if (cache->behind.budget && cache->comm->topology->size > 1)
        (void)ofs_write_behind_share(&cache->behind, OFS_TO_DRAIN);
    else
        ofs_cache_settle(cache, false, false);
    ofs_sched_drain(cache->sched);
    ofs_cache_release(cache);
    ofs_read_ahead_drop(&cache->ahead);
}

void ofs_cache_settle(struct ofs_cache *cache, bool forgets, bool for_good)
{
    if (for_good)
        ofs_write_behind_stop(&cache->behind);
    if (cache->behind.budget)
        ofs_write_behind_store(&cache->behind);
    if (forgets)
        ofs_read_ahead_drop(&cache->ahead);
}

void ofs_cache_release(struct ofs_cache *cache)
{
    if (cache->behind.budget)
        ofs_write_behind_release(&cache->behind);
}

bool ofs_cache_may_share(const struct ofs_cache *cache)
{
    return cache->behind.budget && cache->spec.is_released && cache->comm->topology->size > 1;
}

/* Where the ranks must wait for a two-phase write, it has to replace several calls to pay. */
bool ofs_cache_wants_to_share(struct ofs_cache *cache)
{
    return ofs_write_behind_unreleased(&cache->behind) >
           (ofs_always_progresses(cache->sched) ? 0 : 1);
}

void ofs_cache_share(struct ofs_cache *cache)
{
    if (!ofs_write_behind_share(&cache->behind, OFS_IN_MEETING) &&
        !ofs_always_progresses(cache->sched))
        ofs_write_behind_store(&cache->behind);
}

ofs_error ofs_cache_size(struct ofs_cache *cache, int64_t *bytes)
{
    int64_t unstored = ofs_write_behind_end(&cache->behind);
    ofs_error error = ofs_sched_size(cache->sched, bytes);

    *bytes = ofs_max(*bytes, unstored);
    return error;
}

void ofs_cache_add_stats(struct ofs_cache *cache, struct ofs_stats *stats)
{
    stats->counts[OFS_N_READ_AHEAD] += cache->reads_served;
    stats->counts[OFS_N_WRITTEN_BEHIND] += cache->behind.writes_kept;
}
