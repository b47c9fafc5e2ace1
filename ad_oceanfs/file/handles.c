#include "handles.h"
#include "../host/finalize.h"
#include "../report/unclosed.h"
#include "../util/notice.h"
#include "progress.h"
#include "read_ahead.h"
#include "summary.h"
#include "write_behind.h"

#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_file *first;
static int keeping_data; /* so many of them */

static bool keeps_data(const struct ofs_file *file)
{
    return file->backlog || file->ahead;
}

static bool is_other_handle(const struct ofs_file *file, const struct ofs_file *same_as)
{
    return file != same_as && file->inode == same_as->inode && keeps_data(file);
}

/* Calls `visit` for each file that no other thread is in, or with `same_as` only for the other
 * handles that keep data. A file stays in the list while we hold its mutex. */
static void visit_files(void (*visit)(struct ofs_file *, const struct ofs_file *),
                        const struct ofs_file *same_as)
{
    pthread_mutex_lock(&mutex);
    for (struct ofs_file *file = first; file; file = file->next) {
        if ((same_as && !is_other_handle(file, same_as)) ||
            pthread_mutex_trylock(&file->call_mutex) != 0)
            continue;
        pthread_mutex_unlock(&mutex);
        visit(file, same_as);
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&file->call_mutex);
    }
    pthread_mutex_unlock(&mutex);
}

static void settle(struct ofs_file *file, const struct ofs_file *other)
{
    ofs_store_backlog(file);
    if (ofs_writable(other))
        ofs_read_ahead_drop(file, NULL);
}

void ofs_settle_other_handles(const struct ofs_file *file)
{
    visit_files(settle, file);
}

static void store_at_end(struct ofs_file *file, const struct ofs_file *unused)
{
    char cause[OFS_MESSAGE_BYTES], text[OFS_MESSAGE_BYTES + 64];

    (void)unused;
    if (!file->backlog)
        return;
    ofs_write_behind_end(file);
    ofs_take_io(file);
    ofs_error error = ofs_first_error(file->late_error,
                                      file->store.weak ? ofs_store_flush(&file->store) : OFS_OK);
    ofs_release_io(file);
    if (!error)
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
        ofs_summarize_unclosed(file);
}

static void collect_figures(struct ofs_file *file, const struct ofs_file *unused)
{
    (void)unused;
    if (file->rank == 0)
        ofs_summarize_unclosed(file);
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
    ofs_at_finalize(finish_all);
}

void ofs_handles_add(struct ofs_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_finalize);
    pthread_mutex_lock(&mutex);
    keeping_data += keeps_data(file);
    for (struct ofs_file *other = first; other && keeping_data > 0; other = other->next)
        if (other->inode == file->inode)
            other->has_other_handles = file->has_other_handles = true;
    file->next = first;
    file->link = &first;
    if (first)
        first->link = &file->next;
    first = file;
    pthread_mutex_unlock(&mutex);
}

void ofs_handles_remove(struct ofs_file *file)
{
    pthread_mutex_lock(&mutex);
    keeping_data -= keeps_data(file);
    *file->link = file->next;
    if (file->next)
        file->next->link = file->link;
    pthread_mutex_unlock(&mutex);
}
