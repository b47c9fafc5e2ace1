#include "pending.h"
#include "backlog.h"

#include <stdlib.h>

static void push(struct ofs_file *file, struct ofs_pending_queue *queue,
                 struct ofs_pending *pending)
{
    pending->next = NULL;
    pthread_mutex_lock(&file->queues_mutex);
    *(queue->first ? &queue->last->next : &queue->first) = pending;
    queue->last = pending;
    queue->length++;
    queue->added++;
    pthread_mutex_unlock(&file->queues_mutex);
}

static struct ofs_pending *first_of(struct ofs_file *file, struct ofs_pending_queue *queue,
                                    bool remove)
{
    if (queue->length == 0)
        return NULL;
    pthread_mutex_lock(&file->queues_mutex);
    struct ofs_pending *pending = queue->first;
    if (pending && remove) {
        queue->first = pending->next;
        queue->length--;
        queue->removed++;
    }
    pthread_mutex_unlock(&file->queues_mutex);
    return pending;
}

void ofs_pending_add(struct ofs_file *file, struct ofs_pending *pending, bool collective)
{
    pending->independents = file->independents.added;
    file->work.items++;
    push(file, collective ? &file->collectives : &file->independents, pending);
}

static struct ofs_pending *next_ready(struct ofs_file *file, struct ofs_pending_queue *queue)
{
    struct ofs_pending *pending = first_of(file, queue, false);

    if (pending && file->independents.removed < pending->independents)
        return NULL;
    return pending && (!file->backlog || file->backlog->stored >= pending->after) ? pending : NULL;
}

static void finish(struct ofs_file *file, struct ofs_pending_queue *queue,
                   struct ofs_pending *pending)
{
    bool given_up = pending->given_up;

    pending->bytes += ofs_data_finish(&pending->call.data, pending->call.error);
    first_of(file, queue, true);
    file->comm.activity++;
    if (given_up)
        push(file, &file->finished, pending);
    else
        file->work.items--;
}

void ofs_pending_advance(struct ofs_file *file, struct ofs_means means)
{
    struct ofs_pending *pending = next_ready(file, &file->independents);

    file->wants_thread |= pending && !means.io;
    /* One at a turn, so that a request completes as soon as its own call is over. */
    if (pending && means.io) {
        pending->call.error = file->late_error;
        if (!pending->call.error)
            pending->call.error = ofs_data_move(file, &pending->call.data, OFS_BY_ITSELF);
        finish(file, &file->independents, pending);
    }
    if (!(pending = next_ready(file, &file->collectives)))
        return;
    if (pending->call.stage == OFS_STARTING)
        pending->call.error = ofs_first_error(pending->call.error, file->late_error);
    if (ofs_collective_advance(&pending->call, means))
        finish(file, &file->collectives, pending);
}

void ofs_pending_complete(struct ofs_file *file)
{
    for (struct ofs_pending *pending; (pending = first_of(file, &file->finished, true));) {
        ofs_error error = pending->call.error;

        if (pending->request)
            ofs_request_finish(pending->request,
                               error ? file->face.make_code(error, file->name) : MPI_SUCCESS,
                               error ? 0 : pending->bytes);
        free(pending);
        file->work.items--;
    }
}
