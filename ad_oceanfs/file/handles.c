#include "handles.h"
#include "../host/world.h"
#include "../report/report.h"
#include "../util/notice.h"
#include "totals.h"

#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t left = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, ofs_file) files;
static int caching; /* so many of them */

/* Calls `visit` for each file, or with `same_as` only for the other handles that have a cache. */
static void visit_files(void (*visit)(struct ofs_file *, const struct ofs_file *),
                        const struct ofs_file *same_as)
{
    struct ofs_file *file;

    pthread_mutex_lock(&mutex);
    LIST_FOREACH(file, &files, handle.link) {
        if (same_as &&
            (file == same_as || file->inode != same_as->inode || !ofs_cache_is_on(&file->cache)))
            continue;
        file->handle.visitors++;
        pthread_mutex_unlock(&mutex);
        visit(file, same_as);
        pthread_mutex_lock(&mutex);
        file->handle.visitors--;
        pthread_cond_broadcast(&left);
    }
    pthread_mutex_unlock(&mutex);
}

static void settle(struct ofs_file *file, const struct ofs_file *other)
{
    ofs_cache_settle(&file->cache, ofs_writable(other), false);
}

void ofs_settle_other_handles(const struct ofs_file *file)
{
    if (file->handle.has_others)
        visit_files(settle, file);
}

static void release(struct ofs_file *file, const struct ofs_file *unused)
{
    (void)unused;
    ofs_cache_release(&file->cache);
}

bool ofs_needs_release(void)
{
    return ofs_unreleased_files > 0;
}

void ofs_release(MPI_Comm comm)
{
    const struct ofs_file *file;
    bool is_ours = false;

    if (!ofs_needs_release())
        return;
    pthread_mutex_lock(&mutex);
    LIST_FOREACH(file, &files, handle.link)
        is_ours |= file->calls.mpi == comm;
    pthread_mutex_unlock(&mutex);
    if (!is_ours)
        visit_files(release, NULL);
}

struct ofs_holding ofs_holding(struct ofs_file *file)
{
    return (struct ofs_holding){ofs_cache_may_share(&file->cache) ? (int64_t)file->id : 0,
                                (int64_t)ofs_sched_collectives(&file->sched),
                                ofs_cache_wants_to_share(&file->cache)};
}

void ofs_share(struct ofs_file *file)
{
    ofs_cache_share(&file->cache);
}

void ofs_linger(void)
{
    ofs_write_behind_linger();
}

static void settle_for_good(struct ofs_file *file, const struct ofs_file *unused)
{
    (void)unused;
    ofs_cache_settle(&file->cache, false, true);
}

void ofs_before_finalize(void)
{
    visit_files(settle_for_good, NULL);
    ofs_keep_threads_out_of_mpi();
}

static void store_at_end(struct ofs_file *file, const struct ofs_file *unused)
{
    char cause[OFS_MESSAGE_BYTES], text[OFS_MESSAGE_BYTES + 64];

    (void)unused;
    if (!ofs_cache_is_on(&file->cache))
        return;
    settle_for_good(file, NULL);
    ofs_sched_take_turn(&file->sched);

    ofs_error error =
        ofs_sched_end_turn(&file->sched, ofs_coherence_sync(&file->coherence, OFS_FLUSH));
    if (!(error = ofs_first_error(ofs_sched_late_error(&file->sched), error)))
        return;
    /* No call is left that could return it. */
    ofs_error_message(error, file->name, cause);
    (void)snprintf(text, sizeof text, "%s; the file was open at MPI_Finalize, and lacks data",
                   cause);
    ofs_notice(true, NULL, text);
}

static void send_figures(struct ofs_file *file, const struct ofs_file *unused)
{
    (void)unused;
    if (file->rank > 0)
        ofs_report_file(file, false);
}

static void collect_figures(struct ofs_file *file, const struct ofs_file *unused)
{
    (void)unused;
    if (file->rank == 0)
        ofs_report_file(file, false);
}

/* Ranks list their files in different orders, so none waits until it has sent all that it owes. */
static int finish_all(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    visit_files(store_at_end, NULL);
    visit_files(send_figures, NULL);
    visit_files(collect_figures, NULL);
    ofs_unclosed_end();
    return MPI_SUCCESS;
}

static void watch_finalize(void)
{
    ofs_at_finalize(MPI_COMM_SELF, finish_all);
    /* If this fails, only a program that exits without MPI_Finalize is worse off. */
    (void)atexit(ofs_linger);
}

void ofs_handles_add(struct ofs_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct ofs_file *other;

    pthread_once(&once, watch_finalize);
    pthread_mutex_lock(&mutex);
    caching += ofs_cache_is_on(&file->cache);
    for (other = LIST_FIRST(&files); other && caching > 0; other = LIST_NEXT(other, handle.link))
        if (other->inode == file->inode)
            other->handle.has_others = file->handle.has_others = true;
    LIST_INSERT_HEAD(&files, file, handle.link);
    pthread_mutex_unlock(&mutex);
}

void ofs_handles_remove(struct ofs_file *file)
{
    pthread_mutex_lock(&mutex);
    while (file->handle.visitors > 0)
        pthread_cond_wait(&left, &mutex);
    caching -= ofs_cache_is_on(&file->cache);
    LIST_REMOVE(file, handle.link);
    pthread_mutex_unlock(&mutex);
}

void ofs_leave_unclaimed(uint64_t id, ofs_error error)
{
    struct ofs_file *file;

    pthread_mutex_lock(&mutex);
    LIST_FOREACH(file, &files, handle.link)
        if (file->id == id && !file->handle.unclaimed)
            file->handle.unclaimed = error;
    pthread_mutex_unlock(&mutex);
}

ofs_error ofs_take_unclaimed(struct ofs_file *file)
{
    return atomic_exchange(&file->handle.unclaimed, OFS_OK);
}
