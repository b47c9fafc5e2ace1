#include "prefetch.h"

#include <stdlib.h>

#define MOST_BYTES (16 * OFS_MIB) /* that a rank is ahead */
#define SLICE_BYTES OFS_MIB
#define REGION_BYTES (256 * OFS_KIB)
#define SMALL_BYTES (4 * OFS_KIB)
#define LENGTH(array) (int)(sizeof(array) / sizeof *(array))

enum {
    FIRST_STEPS = 4,
    MOST_STEPS = 256,
    FIRST_REST = 8,
    GUESSES_A_TRIAL = 32, /* since one may be wrong, and a client may stop caching */
    /* A region costs this much credit. A small read earns 1, and one that a region served more. */
    REGION_COST = 64,
    MOST_CREDIT = 8 * REGION_COST,
    SMALL_READS_FIRST = 3, /* since a program may read only a header */
};

void ofs_prefetch_init(struct ofs_prefetch *prefetch, struct ofs_store *store)
{
    *prefetch = (struct ofs_prefetch){.credit = -SMALL_READS_FIRST, .next_rest = FIRST_REST};
    ofs_queue_init(&prefetch->queue, store, &prefetch->stats);
}

void ofs_prefetch_free(struct ofs_prefetch *prefetch)
{
    ofs_queue_free(&prefetch->queue);
}

static double time_to_read(struct ofs_io *io, int64_t byte)
{
    double began = ofs_now();

    ofs_io_fill_cache(io, (struct ofs_range){byte, byte + 1});
    return ofs_now() - began;
}

/* Reading ahead helps if a byte comes much sooner the second time. Any one read may be held up. */
static void try_cache(struct ofs_prefetch *prefetch, struct ofs_io *io, struct ofs_range range)
{
    double first = time_to_read(io, range.first);
    bool helps = false;

    if (range.end - range.first > REGION_BYTES) {
        double other = time_to_read(io, range.end - 1);
        first = other < first ? other : first;
    }
    for (int tries = 0; tries < 2 && !helps; tries++)
        helps = 8 * time_to_read(io, range.first) < first;
    prefetch->was_useless = !helps;
    prefetch->verdict = helps ? OFS_HELPS : OFS_USELESS;
}

static ofs_error fetch(const struct ofs_task *task, struct ofs_range *slice, struct ofs_io *io)
{
    const struct ofs_guess *guess = (const struct ofs_guess *)task;
    struct ofs_prefetch *prefetch = guess->prefetch;
    int untried = OFS_UNTRIED;

    if (io->is_worker && atomic_compare_exchange_strong(&prefetch->verdict, &untried, OFS_TRYING))
        try_cache(prefetch, io, *slice);
    if (!io->is_worker || guess->is_withdrawn || prefetch->was_useless ||
        !ofs_io_fill_cache(io, *slice))
        slice->end = slice->first;
    return OFS_OK;
}

static struct ofs_range cut(const struct ofs_task *task, struct ofs_range *rest)
{
    struct ofs_strides pieces = ((const struct ofs_guess *)task)->pieces;
    int64_t start = rest->first - (rest->first - pieces.origin) % pieces.stride;

    start += rest->first < start + pieces.bytes ? 0 : pieces.stride;

    int64_t first = ofs_clamp(start, rest->first, rest->end);
    rest->first =
        ofs_min(ofs_min(start + pieces.bytes, (first & -SLICE_BYTES) + SLICE_BYTES), rest->end);
    return (struct ofs_range){first, rest->first};
}

static void reap(struct ofs_prefetch *prefetch, bool wait)
{
    for (struct ofs_task *task; (task = ofs_reap(&prefetch->queue, &prefetch->batch, wait));)
        task->run = NULL;
}

/* Returns false if too many are under way. */
static bool submit(struct ofs_prefetch *prefetch, const struct ofs_read_run *run,
                   struct ofs_strides pieces, struct ofs_range range)
{
    for (struct ofs_guess *guess = prefetch->guesses;
         guess < prefetch->guesses + LENGTH(prefetch->guesses); guess++) {
        if (guess->task.run)
            continue;
        *guess = (struct ofs_guess){
            {fetch, cut, OFS_READ, .range = range}, pieces, prefetch, false, run};
        if (++prefetch->made % GUESSES_A_TRIAL == 0)
            prefetch->verdict = OFS_UNTRIED;
        ofs_submit(&prefetch->queue, &prefetch->batch, &guess->task, true);
        return true;
    }
    return false;
}

static void end_run(struct ofs_prefetch *prefetch, struct ofs_read_run *run)
{
    for (int i = 0; run->ahead && i < LENGTH(prefetch->guesses); i++)
        if (prefetch->guesses[i].run == run)
            prefetch->guesses[i].is_withdrawn = true;
    *run = (struct ofs_read_run){.last = run->last, .step = run->step};
}

/* Each rest is longer than the last. */
static bool is_resting(struct ofs_prefetch *prefetch, int sharers)
{
    reap(prefetch, false);
    if (prefetch->batch.outstanding == 0)
        prefetch->batch.sharers = sharers;
    if (prefetch->verdict != OFS_USELESS)
        return false;
    if (++prefetch->rest < prefetch->next_rest || prefetch->batch.outstanding > 0)
        return true;
    prefetch->next_rest = 4 * prefetch->rest;
    prefetch->rest = 0;
    prefetch->verdict = OFS_UNTRIED;
    return false;
}

/* Keeps the run between half of its reach and all of it ahead of the last read. */
static void extend(struct ofs_prefetch *prefetch, struct ofs_read_run *run,
                   struct ofs_strides pieces, int64_t step)
{
    int64_t most =
        (int64_t)((double)pieces.stride * (double)ofs_min(MOST_BYTES, MOST_STEPS * pieces.bytes) /
                  (double)pieces.bytes);

    run->ahead = ofs_min(ofs_max(2 * run->ahead, FIRST_STEPS * step), most);
    if (run->fetched.end < run->last.end)
        run->fetched = (struct ofs_range){run->last.end, run->last.end};
    if (2 * (run->fetched.end - run->last.end) <= run->ahead &&
        submit(prefetch, run, pieces,
               (struct ofs_range){run->fetched.end, run->last.end + run->ahead}))
        run->fetched.end = run->last.end + run->ahead;
}

static void fetch_around(struct ofs_prefetch *prefetch, struct ofs_range range)
{
    struct ofs_range region = {range.first & -REGION_BYTES,
                               (range.first & -REGION_BYTES) + REGION_BYTES};
    bool is_fetched = false;

    if (prefetch->credit < 0) {
        prefetch->credit = prefetch->credit < -1 ? prefetch->credit + 1 : MOST_CREDIT;
        return;
    }
    for (int i = 0; i < LENGTH(prefetch->regions); i++)
        is_fetched |= prefetch->regions[i] == region.end;
    prefetch->credit =
        (int)ofs_min(prefetch->credit + (is_fetched ? REGION_COST / 2 : 1), MOST_CREDIT);
    if (is_fetched || prefetch->credit < REGION_COST ||
        !submit(prefetch, NULL, (struct ofs_strides){0, OFS_LIMIT, OFS_LIMIT}, region))
        return;
    prefetch->credit -= REGION_COST;
    prefetch->regions[prefetch->next_region] = region.end;
    prefetch->next_region = (prefetch->next_region + 1) % LENGTH(prefetch->regions);
}

/* Metadata between a file's arrays makes the steps differ a little. */
void ofs_prefetch_own(struct ofs_prefetch *prefetch, struct ofs_range range, int sharers)
{
    int64_t bytes = range.end - range.first;
    struct ofs_read_run *run = &prefetch->runs[bytes > SMALL_BYTES];
    int64_t step = range.first - run->last.first;
    int64_t jitter =
        ofs_max(llabs(step - run->step), llabs(bytes - (run->last.end - run->last.first)));
    bool is_regular = step >= bytes && jitter <= bytes / 8 && bytes <= MOST_BYTES / FIRST_STEPS &&
                      step < OFS_LIMIT / (4 * MOST_STEPS) && range.end < OFS_LIMIT / 2;
    bool rests = is_resting(prefetch, sharers);

    run->last = range;
    run->step = step;
    if (rests || !is_regular)
        end_run(prefetch, run);
    if (rests)
        return;
    run->margin = is_regular && jitter > 0 ? bytes / 8 : run->margin;
    if (bytes <= SMALL_BYTES && !(is_regular && step > OFS_SMALL_CALL_BYTES))
        fetch_around(prefetch, range);
    else if (is_regular && step <= bytes + 2 * run->margin + SMALL_BYTES)
        extend(prefetch, run, (struct ofs_strides){0, MOST_BYTES, MOST_BYTES}, step);
    else if (is_regular)
        extend(prefetch, run,
               (struct ofs_strides){range.first - run->margin, bytes + 2 * run->margin, step},
               step);
}

static bool is_under_way(const struct ofs_prefetch *prefetch, struct ofs_range range)
{
    for (int i = 0; i < LENGTH(prefetch->guesses); i++) {
        const struct ofs_task *task = &prefetch->guesses[i].task;
        if (task->run && task->range.first < range.end && range.first < task->range.end)
            return true;
    }
    return false;
}

bool ofs_prefetch_blocks(struct ofs_prefetch *prefetch, struct ofs_range range,
                         struct ofs_strides blocks, int sharers)
{
    struct ofs_read_run *run = &prefetch->runs[2];
    int64_t bytes = range.end - range.first, gap = range.first - run->last.end;
    bool follows = !ofs_is_empty(run->last) && range.first > run->last.first &&
                   gap <= ofs_max(bytes, REGION_BYTES) &&
                   (double)bytes * (double)blocks.bytes <= (double)blocks.stride * MOST_BYTES / 2 &&
                   range.end < OFS_LIMIT / 2;
    bool was_fetched = follows && prefetch->verdict != OFS_USELESS &&
                       range.first >= run->fetched.first && range.end <= run->fetched.end;

    run->last = range;
    blocks.origin -= blocks.stride;
    if (is_resting(prefetch, sharers) || !follows)
        end_run(prefetch, run);
    else
        extend(prefetch, run, blocks, bytes);
    return was_fetched && !is_under_way(prefetch, range);
}

void ofs_prefetch_stop(struct ofs_prefetch *prefetch)
{
    for (int i = 0; i < LENGTH(prefetch->guesses); i++)
        prefetch->guesses[i].is_withdrawn = true;
    for (int i = 0; i < LENGTH(prefetch->runs); i++)
        prefetch->runs[i] = (struct ofs_read_run){0};
    reap(prefetch, true);
    prefetch->queue.own.store->stats->counts[OFS_N_PREFETCH_BYTES] +=
        prefetch->stats.counts[OFS_N_PREAD_BYTES];
    prefetch->stats = (struct ofs_stats){0};
}
