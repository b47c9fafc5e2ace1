#include "write_behind.h"
#include "../layout/merge.h"
#include "../util/thread.h"

#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

/* A write of so much is a good request as it is. */
#define LARGE_BYTES (4 * OFS_MIB)

#define GATHERING_SECONDS 0.5
#define LEAST_LINGER_SECONDS 1.0
#define MOST_LINGER_SECONDS 10.0

atomic_int ofs_unreleased_files;
static atomic_long files, records; /* that write behind; of all of those */
static _Atomic pid_t process;      /* a forked child has the counts, but not the threads */

struct record {
    struct ofs_op op;
    struct ofs_write_behind *behind;
    int64_t cost;
};

struct weight {
    int64_t cost;
    bool large; /* and so not worth merging with others */
};

static struct weight weigh(const struct ofs_write_behind *behind, const struct ofs_op *op)
{
    int64_t pieces = ofs_min(ofs_pattern_pieces(&op->transfer.file), behind->budget);
    int64_t bytes = ofs_min(ofs_op_bytes(op), behind->budget + 1);
    int64_t merged_cost =
        (int64_t)sizeof(struct record) + 2 * bytes + pieces * OFS_MERGE_PIECE_BYTES;
    bool large = bytes >= LARGE_BYTES || merged_cost > behind->budget / 2;

    return (struct weight){large ? ofs_max(bytes, sizeof(struct record)) : merged_cost, large};
}

static void free_record(struct ofs_op *op)
{
    if (!op)
        return;
    ofs_op_clear(op);
    free(op);
    records--;
}

static void dispose(struct ofs_op *op)
{
    struct record *record = (struct record *)op;

    record->behind->cost -= record->cost;
    record->behind->stored_alone += !op->collective;
    record->behind->submitted--;
    free_record(op);
}

/* Without data, or NULL. */
static struct ofs_op *new_record(struct ofs_write_behind *behind)
{
    struct record *record = malloc(sizeof *record);

    if (!record)
        return NULL;
    ofs_op_init(&record->op, OFS_WRITE, false, OFS_RELEASED);
    record->op.behind = true;
    record->op.dispose = dispose;
    record->behind = behind;
    record->cost = 0;
    records++;
    return &record->op;
}

/* Gives a record the caller's data: a copy if that is wanted and can be had, and else the buffer.
 */
static bool take_data(struct ofs_op *op, const struct ofs_op *write, int64_t cost, bool copies)
{
    struct record *record = (struct record *)op;

    op->transfer = write->transfer;
    op->file_layout = write->file_layout ? ofs_layout_retain(write->file_layout) : NULL;
    if (!copies || !ofs_op_copy_data(op))
        return false;
    record->behind->cost += record->cost = cost;
    return true;
}

/* The functions from here to `gather` need the mutex. */
static void forget_what_is_stored(struct ofs_write_behind *behind)
{
    if (behind->submitted > 0)
        return;
    behind->own = behind->shared = (struct ofs_range){0};
    behind->shared_bytes = behind->hurried_bytes = 0;
}

static void submit(struct ofs_write_behind *behind, struct ofs_op *op)
{
    behind->submitted++;
    behind->submitted_alone += !op->collective;
    ofs_sched_submit(behind->sched, op);
}

/* Leaves them as they are if there is no memory. */
static void merge_gathered(struct ofs_write_behind *behind)
{
    struct ofs_op *merged = behind->gathered > 1 ? new_record(behind) : NULL;

    if (!merged || ofs_op_merge(merged, behind->first, behind->gathered)) {
        free_record(merged);
        return;
    }
    for (struct ofs_op *op = behind->first, *next; op; op = next) {
        next = op->next;
        ((struct record *)merged)->cost += ((struct record *)op)->cost;
        free_record(op);
    }
    behind->first = behind->last = merged;
    behind->gathered = 1;
}

static struct ofs_op *take_gathered(struct ofs_write_behind *behind)
{
    struct ofs_op *first = behind->first;

    behind->first = NULL;
    behind->gathered = 0;
    behind->gathered_bytes = 0;
    behind->gathered_range = (struct ofs_range){0};
    return first;
}

static void submit_gathered(struct ofs_write_behind *behind)
{
    forget_what_is_stored(behind);
    merge_gathered(behind);
    behind->own = ofs_hull(behind->own, behind->gathered_range);
    for (struct ofs_op *op = take_gathered(behind), *next; op; op = next) {
        next = op->next;
        op->follows_writes = ofs_overlap(behind->shared, ofs_op_range(op));
        submit(behind, op);
    }
}

static void count_released(struct ofs_write_behind *behind, uint64_t writes)
{
    if (writes <= behind->released)
        return;
    behind->released = writes;
    ofs_unreleased_files -= writes == behind->kept_alone;
}

static void gather(struct ofs_write_behind *behind, struct ofs_op *op, bool large)
{
    struct ofs_range range = ofs_hull(behind->gathered_range, ofs_op_range(op));

    if (!behind->first) {
        behind->due = ofs_now() + GATHERING_SECONDS;
        behind->timer.items = 1;
        ofs_background_wake(&behind->timer, false);
    }
    ofs_unreleased_files += behind->kept_alone++ == behind->released;
    *(behind->first ? &behind->last->next : &behind->first) = op;
    behind->last = op;
    behind->gathered++;
    behind->gathered_range = range;
    behind->gathered_bytes += ofs_op_bytes(op);
    behind->writes_kept++;
    /* Without holes there is nothing that other ranks could add. */
    if (large || behind->gathered == INT32_MAX ||
        behind->gathered_bytes >=
            ofs_max(range.end - range.first, ofs_min(behind->budget / 8, 4 * LARGE_BYTES)))
        submit_gathered(behind);
}

/* A turn can come while its own thread has the mutex. */
static bool store_if_due(struct ofs_work *timer, bool by_program)
{
    struct ofs_write_behind *behind =
        (void *)((char *)timer - offsetof(struct ofs_write_behind, timer));

    (void)by_program;
    if (timer->items == 0 || ofs_now() < behind->due || pthread_mutex_trylock(&behind->mutex) != 0)
        return false;
    submit_gathered(behind);
    timer->items = 0;
    pthread_mutex_unlock(&behind->mutex);
    return true;
}

void ofs_write_behind_init(struct ofs_write_behind *behind, struct ofs_sched *sched,
                           struct ofs_comm *comm, const struct ofs_facts *facts, int64_t budget)
{
    *behind = (struct ofs_write_behind){
        sched, comm, facts, budget, .timer.turn = store_if_due, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (budget && files++ == 0)
        process = getpid();
}

void ofs_write_behind_stop(struct ofs_write_behind *behind)
{
    files -= behind->budget && !atomic_exchange(&behind->has_ended, true);
}

void ofs_write_behind_free(struct ofs_write_behind *behind)
{
    ofs_write_behind_stop(behind);
    count_released(behind, behind->kept_alone);
    behind->timer.items = 0;
    while (behind->timer.listed)
        ofs_idle(behind->comm->mpi);
}

struct room {
    const struct ofs_write_behind *behind;
    int64_t cost;
};

static bool fits(const struct ofs_write_behind *behind, int64_t cost)
{
    return behind->cost + cost <= behind->budget;
}

static bool has_room(const void *state)
{
    const struct room *room = state;

    return fits(room->behind, room->cost) || room->behind->submitted == 0;
}

static void store_gathered_soon(struct ofs_write_behind *behind)
{
    pthread_mutex_lock(&behind->mutex);
    submit_gathered(behind);
    pthread_mutex_unlock(&behind->mutex);
}

bool ofs_write_behind(struct ofs_write_behind *behind, struct ofs_op *op)
{
    if (behind->has_ended || ofs_sched_late_error(behind->sched))
        return false;

    struct weight weight = weigh(behind, op);
    bool waits = !fits(behind, weight.cost);
    if (weight.cost > behind->budget || (op->awaited == OFS_QUEUED && (weight.large || waits)))
        return false;
    if (weight.large || waits)
        store_gathered_soon(behind);
    if (waits) {
        ofs_sched_hurry(behind->sched, true);
        ofs_sched_wait_until(behind->sched, has_room, &(struct room){behind, weight.cost});
    }
    struct ofs_op *record = new_record(behind);
    if (!record || !take_data(record, op, weight.cost, true)) {
        free_record(record);
        return false;
    }
    pthread_mutex_lock(&behind->mutex);
    gather(behind, record, weight.large);
    pthread_mutex_unlock(&behind->mutex);
    op->done = ofs_op_bytes(op);
    return true;
}

/* What the ranks tell each other at a collective call. */
struct news {
    struct ofs_range range; /* of all writes that are not stored, with the call's own */
    int64_t bytes;          /* that are about to be shared */
    int holders; /* ranks with writes that are gathered, or in an independent operation */
    bool large, lends, hurries, more;
};

static void add_news(void *to, const void *from, bool unused)
{
    struct news *sum = to;
    const struct news *other = from;

    (void)unused;
    *sum = (struct news){ofs_hull(sum->range, other->range),
                         ofs_sum(sum->bytes, other->bytes),
                         sum->holders + other->holders,
                         sum->large || other->large,
                         sum->lends || other->lends,
                         sum->hurries || other->hurries,
                         sum->more || other->more};
}

/* Once each aggregator would get a buffer with few holes, waiting for more only leaves the storage
 * idle. */
static bool is_worth_storing(const struct ofs_write_behind *behind)
{
    const struct ofs_facts *facts = behind->facts;

    return behind->shared_bytes - behind->hurried_bytes >=
               facts->buffer_bytes * facts->domains.aggregators &&
           behind->shared_bytes >= (behind->shared.end - behind->shared.first) / 8 * 7;
}

/* With the mutex. */
static void submit_shared(struct ofs_write_behind *behind, struct ofs_op *op, struct news *news,
                          bool mergeable)
{
    op->collective = op->among_others = true;
    op->mergeable = mergeable && behind->facts->aggregates[OFS_WRITE] != OFS_DISABLE;
    forget_what_is_stored(behind);
    behind->shared = ofs_hull(behind->shared, news->range);
    behind->shared_bytes = ofs_sum(behind->shared_bytes, news->bytes);
    news->bytes = 0;
    submit(behind, op);
    if (is_worth_storing(behind)) {
        behind->hurried_bytes = behind->shared_bytes;
        ofs_sched_hurry(behind->sched, false);
    }
}

/* Tells the news, and makes the ranks' gathered writes one collective operation if at least so many
 * have any. They stay in place until all ranks have come, since another thread may have to release
 * them. end_sharing must follow. */
static ofs_error share(struct ofs_write_behind *behind, ofs_error error, struct news *news,
                       int least_holders)
{
    struct ofs_op *empty = new_record(behind);

    pthread_mutex_lock(&behind->mutex);
    merge_gathered(behind);
    forget_what_is_stored(behind);
    struct ofs_range range = ofs_hull(behind->own, behind->gathered_range);
    uint64_t told = behind->kept_alone;
    news->bytes += behind->gathered_bytes;
    pthread_mutex_unlock(&behind->mutex);

    news->range = ofs_hull(news->range, range);
    news->holders = !ofs_is_empty(range);
    error = ofs_allreduce(behind->comm, empty ? error : ofs_fail(OFS_E_MEMORY),
                          OFS_VALUES(news, add_news));

    bool alone = error || (news->holders > 0 && news->holders < least_holders);
    pthread_mutex_lock(&behind->mutex);
    if (alone || behind->gathered > 1 || behind->kept_alone != told)
        submit_gathered(behind);
    if (!alone && empty && news->holders > 0) {
        struct ofs_op *op = behind->gathered ? take_gathered(behind) : empty;
        empty = op == empty ? NULL : empty;
        submit_shared(behind, op, news, true);
    }
    if (!alone && behind->kept_alone == told)
        behind->own = (struct ofs_range){0};
    behind->told = alone ? 0 : told;
    behind->is_sharing = true;
    pthread_mutex_unlock(&behind->mutex);
    free_record(empty);
    return error;
}

/* Another thread of a slower rank would miss writes that its rank has yet to submit. So where there
 * can be one, no rank tells of them until all have. */
static ofs_error end_sharing(struct ofs_write_behind *behind, bool others_may_look)
{
    ofs_error error = others_may_look && ofs_has_several_callers(behind->sched)
                          ? ofs_agree(behind->comm, OFS_OK)
                          : OFS_OK;

    pthread_mutex_lock(&behind->mutex);
    count_released(behind, behind->told);
    behind->is_sharing = false;
    pthread_mutex_unlock(&behind->mutex);
    return error;
}

ofs_error ofs_write_behind_share(struct ofs_write_behind *behind, enum ofs_occasion occasion)
{
    struct news news = {0};
    int least_holders = occasion == OFS_TO_DRAIN ? 2 : 1;
    ofs_error error = share(behind, OFS_OK, &news, least_holders);

    return ofs_first_error(error, end_sharing(behind, !error && news.holders >= least_holders &&
                                                          occasion != OFS_IN_MEETING));
}

/* Data that is about to be copied to the aggregators need not be copied twice. */
static bool is_better_lent(const struct ofs_write_behind *behind, const struct ofs_op *op,
                           struct weight weight)
{
    return weight.cost > behind->budget || behind->has_ended ||
           (weight.large && !behind->facts->threads_exchange &&
            !ofs_are_large(behind->facts, ofs_pattern_pieces(&op->transfer.file),
                           ofs_op_bytes(op)));
}

bool ofs_write_behind_all(struct ofs_write_behind *behind, struct ofs_op *op)
{
    struct ofs_sched *sched = behind->sched;
    struct weight weight = weigh(behind, op);
    struct ofs_op *record = new_record(behind);
    bool lent = is_better_lent(behind, op, weight);
    int64_t half = behind->budget / 2, cost = behind->cost;
    struct news news = {ofs_op_range(op),
                        ofs_op_bytes(op),
                        .large = weight.large || lent,
                        .lends = lent,
                        .more = op->more,
                        .hurries = !fits(behind, weight.cost) ||
                                   (cost <= half && cost + weight.cost > half)};
    ofs_error error = ofs_first_error(op->error, ofs_sched_late_error(sched));

    op->error = share(behind, record ? error : ofs_fail(OFS_E_MEMORY), &news, 1);
    op->more = news.more;
    if ((op->refused = op->error != OFS_OK) || !record) {
        (void)end_sharing(behind, false);
        free_record(record);
        return true;
    }
    if (news.hurries)
        ofs_sched_hurry(sched, false);
    if (!lent)
        ofs_sched_wait_until(sched, has_room, &(struct room){behind, weight.cost});
    lent = !take_data(record, op, weight.cost, !lent);
    record->holds = 1;
    /* If no rank waits for its buffer, whole blocks need not pass through the aggregators'. */
    if (news.large && !news.lends && behind->facts->threads_exchange)
        record->awaited = OFS_QUEUED;
    pthread_mutex_lock(&behind->mutex);
    submit_shared(behind, record, &news, !news.large);
    pthread_mutex_unlock(&behind->mutex);
    op->error = end_sharing(behind, true);
    if (lent || (news.large && !behind->facts->threads_exchange))
        ofs_sched_wait(sched, record, behind->has_ended || !news.large ? OFS_STORED : OFS_RELEASED);
    ofs_sched_let_go(record);
    behind->writes_kept++;
    op->done = ofs_op_bytes(op);
    return true;
}

/* A read also depends on writes further on, since they decide where the file ends. */
static bool depends_on(struct ofs_range written, enum ofs_direction direction,
                       struct ofs_range range)
{
    if (direction == OFS_READ && !ofs_is_empty(written))
        written.first = 0;
    return ofs_overlap(written, range);
}

void ofs_write_behind_order(struct ofs_write_behind *behind, struct ofs_op *op)
{
    enum ofs_direction direction = op->transfer.direction;
    struct ofs_range range = ofs_op_range(op);

    pthread_mutex_lock(&behind->mutex);
    if (op->collective || depends_on(behind->gathered_range, direction, range))
        submit_gathered(behind);
    forget_what_is_stored(behind);
    op->follows_writes = depends_on(behind->shared, direction, range);
    pthread_mutex_unlock(&behind->mutex);
}

static bool is_stored(const void *state)
{
    return ((const struct ofs_write_behind *)state)->submitted == 0;
}

void ofs_write_behind_store(struct ofs_write_behind *behind)
{
    store_gathered_soon(behind);
    ofs_sched_hurry(behind->sched, true);
    ofs_sched_wait_until(behind->sched, is_stored, behind);
}

struct release {
    const struct ofs_write_behind *behind;
    uint64_t operations;
};

static bool are_stored_alone(const void *state)
{
    const struct release *release = state;

    return release->behind->stored_alone >= release->operations;
}

void ofs_write_behind_release(struct ofs_write_behind *behind)
{
    for (pthread_mutex_lock(&behind->mutex); behind->is_sharing;
         pthread_mutex_lock(&behind->mutex)) {
        pthread_mutex_unlock(&behind->mutex);
        ofs_idle(behind->comm->mpi);
    }
    submit_gathered(behind);
    struct release release = {behind,
                              behind->released < behind->kept_alone ? behind->submitted_alone : 0};
    uint64_t writes = behind->kept_alone;
    pthread_mutex_unlock(&behind->mutex);

    ofs_sched_wait_until(behind->sched, are_stored_alone, &release);
    pthread_mutex_lock(&behind->mutex);
    count_released(behind, writes);
    pthread_mutex_unlock(&behind->mutex);
}

uint64_t ofs_write_behind_unreleased(struct ofs_write_behind *behind)
{
    pthread_mutex_lock(&behind->mutex);
    uint64_t writes = behind->kept_alone - behind->released;
    pthread_mutex_unlock(&behind->mutex);
    return writes;
}

int64_t ofs_write_behind_end(struct ofs_write_behind *behind)
{
    pthread_mutex_lock(&behind->mutex);
    forget_what_is_stored(behind);
    int64_t end = ofs_max(behind->gathered_range.end, ofs_max(behind->own.end, behind->shared.end));
    pthread_mutex_unlock(&behind->mutex);
    return end;
}

void ofs_write_behind_linger(void)
{
    double began = ofs_now();

    while (files > 0 && process == getpid() &&
           ofs_now() - began < (records > 0 ? MOST_LINGER_SECONDS : LEAST_LINGER_SECONDS))
        ofs_sleep(0.01);
}
