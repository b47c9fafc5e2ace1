/* Who takes the turns, and how a call waits. */
#include "sched.h"

#include <stddef.h>

enum taker {
    THREAD,
    PASSING, /* the program, in some other call */
    MEETING, /* the program, which waits for other ranks but not for the storage */
    WAITING, /* the program, which has nothing better to do */
};

static atomic_bool mpi_is_ending;

void ofs_keep_threads_out_of_mpi(void)
{
    mpi_is_ending = true;
}

static bool threads_call_mpi(const struct ofs_sched *sched)
{
    return sched->mpi_allows_threads && !mpi_is_ending;
}

/* A thread of the driver does the I/O. It does the exchange too if that takes no MPI, as on one
 * node, or if MPI allows threads. Otherwise the exchange moves while the program is in MPI. */
static struct ofs_may powers_of(const struct ofs_sched *sched, enum taker taker)
{
    bool by_thread = threads_call_mpi(sched) || sched->in_memory;
    bool unaided = !ofs_background_has_thread();

    if (taker == THREAD)
        return (struct ofs_may){by_thread, true};
    return (struct ofs_may){taker != PASSING || unaided || !by_thread, taker == WAITING || unaided};
}

/* A caller that waits gives the time since it last looked. Returns whether anything got done. */
static bool take_turn(struct ofs_sched *sched, enum taker taker, double *waiting_since)
{
    struct ofs_stats *stats = sched->target.stats;
    bool moved = false, would_block = false;

    if (pthread_mutex_trylock(&sched->turn) == 0) {
        if (waiting_since)
            ofs_resume(stats, OFS_T_WAIT, *waiting_since);
        moved = ofs_step_lists(sched, powers_of(sched, taker), &would_block);
        if (waiting_since)
            *waiting_since = ofs_pause(stats);
        ofs_sched_end_turn(sched, OFS_OK);
    }
    if (moved && would_block)
        ofs_background_wake(&sched->work, true);
    if (taker != THREAD || threads_call_mpi(sched))
        ofs_dispose_stored(sched);
    return moved;
}

static bool background_turn(struct ofs_work *work, bool by_program)
{
    struct ofs_sched *sched = (void *)((char *)work - offsetof(struct ofs_sched, work));

    return work->items > 0 && take_turn(sched, by_program ? PASSING : THREAD, NULL);
}

void ofs_sched_init(struct ofs_sched *sched, struct ofs_comm *comm, struct ofs_target target)
{
    *sched = (struct ofs_sched){.work.turn = background_turn,
                                .mpi = comm->mpi,
                                .kept_bytes = OFS_LIMIT,
                                .turn = PTHREAD_MUTEX_INITIALIZER,
                                .comm = comm,
                                .target = target,
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    ofs_exchange_init(&sched->exchange, comm, target);
}

static void wake(struct ofs_sched *sched, bool urgent)
{
    ofs_background_wake(&sched->work, urgent);
    if (sched->keep_moving)
        sched->keep_moving();
}

void ofs_sched_submit(struct ofs_sched *sched, struct ofs_op *op)
{
    bool goes_on = op->awaited != OFS_STORED, collective = op->collective, urgent = !op->mergeable;
    /* A thread is all that this needs, and the caller may be one that must not call the face. */
    bool is_for_thread = op->behind && !collective && ofs_background_has_thread();

    ofs_enqueue(sched, op);
    if (is_for_thread)
        ofs_background_wake(&sched->work, true);
    else if (goes_on)
        wake(sched, urgent);
    if (goes_on && collective && !ofs_threads_exchange(sched))
        ofs_progress();
}

void ofs_sched_hurry(struct ofs_sched *sched, bool alone)
{
    pthread_mutex_lock(&sched->mutex);
    bool waits = sched->lists[1].stored < sched->returned_writes;
    sched->hurried = sched->lists[1].submitted;
    sched->has_waited |= alone && waits;
    pthread_mutex_unlock(&sched->mutex);
    if (waits)
        wake(sched, true);
}

struct wait {
    struct ofs_sched *sched;
    bool (*done)(const void *);
    const void *state;
    enum taker taker;
    double since;
};

static enum ofs_poll poll(void *state)
{
    struct wait *wait = state;
    bool moved = take_turn(wait->sched, wait->taker, &wait->since);

    return wait->done(wait->state) ? OFS_DONE : moved ? OFS_MOVED : OFS_STILL;
}

static void wait_as(enum taker taker, struct ofs_sched *sched, bool (*done)(const void *),
                    const void *state)
{
    if (!done(state))
        ofs_wait(sched->mpi, sched->in_memory, poll, &(struct wait){sched, done, state, taker, 0});
}

void ofs_sched_wait_until(struct ofs_sched *sched, bool (*done)(const void *), const void *state)
{
    wait_as(WAITING, sched, done, state);
}

struct goal {
    const struct ofs_op *op;
    enum ofs_milestone milestone;
};

static bool has_reached(const void *state)
{
    const struct goal *goal = state;

    return goal->op->reached >= goal->milestone;
}

void ofs_sched_wait(struct ofs_sched *sched, struct ofs_op *op, enum ofs_milestone milestone)
{
    wait_as(milestone == OFS_STORED ? WAITING : MEETING, sched, has_reached,
            &(struct goal){op, milestone});
}

struct drain {
    const struct ofs_sched *sched;
    uint64_t submitted[2];
};

static bool is_drained(const void *state)
{
    const struct drain *drain = state;
    const struct ofs_sched *sched = drain->sched;

    return sched->lists[0].stored >= drain->submitted[0] &&
           sched->lists[1].stored >= drain->submitted[1] && sched->work.items == 0;
}

void ofs_sched_drain(struct ofs_sched *sched)
{
    struct drain drain = {sched, {sched->lists[0].submitted, sched->lists[1].submitted}};

    ofs_sched_hurry(sched, false);
    ofs_sched_wait_until(sched, is_drained, &drain);
}

bool ofs_sched_is_empty(const struct ofs_sched *sched)
{
    return sched->lists[0].stored == sched->lists[0].submitted && !ofs_sched_has_collectives(sched);
}

bool ofs_sched_has_collectives(const struct ofs_sched *sched)
{
    return sched->lists[1].stored < sched->lists[1].submitted;
}

uint64_t ofs_sched_collectives(const struct ofs_sched *sched)
{
    return sched->lists[1].submitted;
}

ofs_error ofs_sched_late_error(const struct ofs_sched *sched)
{
    return sched->late_error;
}

ofs_error ofs_sched_take_late_error(struct ofs_sched *sched)
{
    return atomic_exchange(&sched->late_error, OFS_OK);
}

void ofs_sched_take_turn(struct ofs_sched *sched)
{
    pthread_mutex_lock(&sched->turn);
}

int64_t ofs_sched_adopt(struct ofs_sched *sched)
{
    sched->in_memory = ofs_all_share_memory(sched->comm->topology);
    return ofs_exchange_adopt(&sched->exchange);
}

struct ofs_domains ofs_sched_widest(const struct ofs_sched *sched)
{
    return ofs_exchange_widest(&sched->exchange);
}

ofs_error ofs_sched_size(struct ofs_sched *sched, int64_t *bytes)
{
    ofs_sched_take_turn(sched);
    return ofs_sched_end_turn(sched, ofs_coherence_size(sched->target.coherence, bytes));
}

uint64_t ofs_sched_find_limits(struct ofs_sched *sched, bool defers, bool adds_threads,
                               bool (*keep_moving)(void))
{
    int level = MPI_THREAD_SINGLE;

    sched->keep_moving = keep_moving;
    bool several = PMPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;
    sched->mpi_allows_threads = (several || adds_threads) && !mpi_is_ending;

    uint64_t limits = (sched->mpi_allows_threads ? 0 : OFS_ONE_MPI_THREAD) |
                      (defers ? 0 : OFS_NO_DEFERRING) | (several ? OFS_SEVERAL_CALLERS : 0);
    if (sched->comm->topology->size == 1 || (keep_moving && keep_moving()))
        return limits;
    /* Once a rank has returned from a call, it is too late to find that there is no thread. */
    sched->holds_thread = sched->holds_thread || ((sched->mpi_allows_threads || sched->in_memory) &&
                                                  ofs_background_hold());
    if (!sched->holds_thread)
        limits |= OFS_STALLS;
    return sched->holds_thread && sched->mpi_allows_threads ? limits
                                                            : limits | OFS_STALLS_ACROSS_NODES;
}

void ofs_sched_set_limits(struct ofs_sched *sched, uint64_t limits)
{
    sched->limits = limits;
}

bool ofs_threads_exchange(const struct ofs_sched *sched)
{
    return sched->in_memory || !(sched->limits & OFS_ONE_MPI_THREAD);
}

bool ofs_always_progresses(const struct ofs_sched *sched)
{
    return !(sched->limits & (sched->in_memory ? OFS_STALLS : OFS_STALLS_ACROSS_NODES));
}

bool ofs_may_defer_together(const struct ofs_sched *sched)
{
    return !(sched->limits & OFS_NO_DEFERRING) && ofs_always_progresses(sched);
}

bool ofs_has_several_callers(const struct ofs_sched *sched)
{
    return sched->limits & OFS_SEVERAL_CALLERS;
}

static bool is_unlisted(const void *state)
{
    return !((const struct ofs_work *)state)->listed;
}

void ofs_sched_end(struct ofs_sched *sched)
{
    while (!is_unlisted(&sched->work))
        ofs_idle(sched->mpi);
    ofs_buffers_close(sched);
    if (sched->holds_thread)
        ofs_background_release();
}
