#include "progress.h"
#include "backlog.h"
#include "pending.h"

#include <stddef.h>

static bool on_one_node(const struct ofs_file *file)
{
    return ofs_all_share_memory(file->comm.topology);
}

bool ofs_always_progresses(const struct ofs_file *file)
{
    return !(file->limits & (on_one_node(file) ? OFS_STALLS : OFS_STALLS_ACROSS_NODES));
}

bool ofs_may_defer_together(const struct ofs_file *file)
{
    return !(file->limits & OFS_NO_DEFERRING) && ofs_always_progresses(file);
}

enum helper {
    THREAD,
    PASSING, /* the program, in some other call */
    WAITING, /* the program, which has nothing better to do */
};

static bool advance(struct ofs_file *file, enum helper helper)
{
    bool moved = false, wants_thread = false;

    if (file->work.items > 0 && pthread_mutex_trylock(&file->io_mutex) == 0) {
        bool unaided = !ofs_background_has_thread();
        bool by_thread = file->mpi_allows_threads || on_one_node(file);
        struct ofs_means means = {
            .io = helper == THREAD || unaided,
            .exchange = helper == THREAD ? by_thread : helper == WAITING || unaided || !by_thread};
        uint64_t activity = file->comm.activity;

        file->wants_thread = false;
        if (file->backlog)
            ofs_backlog_advance(file, means);
        ofs_pending_advance(file, means);
        moved = activity != file->comm.activity;
        wants_thread = file->wants_thread;
        ofs_release_io(file);
    }
    if (moved && wants_thread)
        ofs_background_wake(&file->work, true);
    if (helper != THREAD || file->mpi_allows_threads)
        ofs_pending_complete(file);
    return moved;
}

static bool turn(struct ofs_work *work, bool by_program)
{
    return advance((struct ofs_file *)((char *)work - offsetof(struct ofs_file, work)),
                   by_program ? PASSING : THREAD);
}

uint64_t ofs_progress_begin(struct ofs_file *file)
{
    int level = MPI_THREAD_SINGLE;

    file->work.turn = turn;
    file->mpi_allows_threads =
        PMPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;

    uint64_t flags = (file->mpi_allows_threads ? 0 : OFS_ONE_MPI_THREAD) |
                     (file->face.defers ? 0 : OFS_NO_DEFERRING);
    if (file->size == 1 || (file->face.keep_moving && file->face.keep_moving()))
        return flags;
    /* Once a rank has returned from a call, it is too late to find that there is no thread. */
    file->holds_thread = (file->mpi_allows_threads || on_one_node(file)) && ofs_background_hold();
    if (!file->holds_thread)
        flags |= OFS_STALLS;
    return file->holds_thread && file->mpi_allows_threads ? flags : flags | OFS_STALLS_ACROSS_NODES;
}

static bool is_unlisted(const struct ofs_file *file, uint64_t unused)
{
    (void)unused;
    return !file->work.listed;
}

void ofs_progress_end(struct ofs_file *file)
{
    ofs_help_until(file, is_unlisted, 0);
    if (file->holds_thread)
        ofs_background_release();
}

void ofs_wake(struct ofs_file *file, bool urgent)
{
    ofs_background_wake(&file->work, urgent);
    if (file->face.keep_moving)
        file->face.keep_moving();
}

struct wait {
    struct ofs_file *file;
    bool (*done)(const struct ofs_file *, uint64_t);
    uint64_t goal;
};

static bool help(void *state)
{
    const struct wait *wait = state;

    wait->file->calls.activity += advance(wait->file, WAITING);
    return wait->done(wait->file, wait->goal);
}

void ofs_help_until(struct ofs_file *file, bool (*done)(const struct ofs_file *, uint64_t),
                    uint64_t goal)
{
    if (!done(file, goal))
        ofs_wait(&file->calls, help, &(struct wait){file, done, goal});
}

static bool has_none_pending(const struct ofs_file *file, uint64_t of_either_kind)
{
    return file->independents.length == 0 && (!of_either_kind || file->collectives.length == 0);
}

void ofs_take_io(struct ofs_file *file)
{
    ofs_help_until(file, has_none_pending, false);
    pthread_mutex_lock(&file->io_mutex);
}

void ofs_await_pending(struct ofs_file *file)
{
    ofs_help_until(file, has_none_pending, true);
}
