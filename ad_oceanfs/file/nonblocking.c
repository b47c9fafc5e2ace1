/* Starting a nonblocking read or write. */
#include "access.h"
#include "request.h"

#include <stdlib.h>

struct pending {
    struct ofs_data data;
    struct ofs_request *request; /* NULL if the call has failed for want of one */
    int64_t staged_bytes;
};

static void complete(struct ofs_op *op)
{
    struct pending *pending = (struct pending *)op;
    int64_t bytes = ofs_data_finish(&pending->data) + pending->staged_bytes;

    if (pending->request)
        ofs_request_finish(pending->request, op->error, op->error ? 0 : bytes);
    free(pending);
}

static void defer(struct ofs_file *file, struct pending *pending)
{
    struct ofs_op *op = &pending->data.op;

    op->dispose = complete;
    op->disposing_calls_mpi = true;
    if (ofs_cache_submit(&file->cache, op))
        complete(op);
}

static int64_t run_alone(struct ofs_file *file, struct ofs_data *data)
{
    data->op.awaited = OFS_STORED;
    ofs_run(file, data);
    return ofs_conclude(file, data);
}

/* Only this thread can move staged data, and it must not wait for other ranks. So the rank does its
 * own part now, and takes part with nothing but the outcome. */
static void move_staged(struct ofs_file *file, struct pending *pending)
{
    struct ofs_op *op = &pending->data.op;

    ofs_data_go_alone(file, &pending->data);
    pending->staged_bytes = run_alone(file, &pending->data);

    ofs_error error = op->error;
    ofs_op_init(op, op->transfer.direction, true, OFS_QUEUED);
    op->error = error;
}

/* With nowhere to keep the call, waiting is the only way to stay in it. */
static ofs_error fail_together(struct ofs_file *file, enum ofs_direction direction)
{
    struct ofs_op op;

    ofs_op_init(&op, direction, true, OFS_QUEUED);
    op.error = ofs_fail(OFS_E_MEMORY);
    if (!ofs_cache_submit(&file->cache, &op))
        ofs_sched_wait(&file->sched, &op, OFS_STORED);
    return op.error;
}

static ofs_error start_together(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                                MPI_Request *request)
{
    struct pending *pending = calloc(1, sizeof *pending);
    struct ofs_call empty = {call->direction, call->place, .collective = true, .type = MPI_BYTE};

    if (!pending)
        return fail_together(file, call->direction);

    ofs_error no_request = request ? ofs_request_start(file, handle, &pending->request, request)
                                   : ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_data_prepare(file, no_request ? &empty : call, OFS_QUEUED, &pending->data);
    pending->data.op.error = ofs_first_error(no_request, pending->data.op.error);
    if (pending->data.stage)
        move_staged(file, pending);
    defer(file, pending);
    return no_request;
}

/* Returns false, having done nothing, if the call is better made at once. */
static bool defer_alone(struct ofs_file *file, MPI_File handle, const struct ofs_data *data,
                        MPI_Request *request)
{
    if (!file->face.defers || data->stage || ofs_op_bytes(&data->op) == 0 ||
        ofs_is_tiny(file, &data->op) || !ofs_background_hold())
        return false;

    struct pending *pending = calloc(1, sizeof *pending);
    bool started = pending && !ofs_request_start(file, handle, &pending->request, request);
    if (started) {
        pending->data = *data;
        defer(file, pending);
    } else {
        free(pending);
    }
    ofs_background_release();
    return started;
}

static ofs_error start_alone(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                             MPI_Request *request)
{
    struct ofs_request *finished;
    struct ofs_data data;

    ofs_data_prepare(file, call, OFS_QUEUED, &data);
    if (data.op.collective)
        ofs_data_go_alone(file, &data);
    if (defer_alone(file, handle, &data, request))
        return OFS_OK;

    int64_t bytes = run_alone(file, &data);
    ofs_error error =
        data.op.error ? data.op.error : ofs_request_start(file, MPI_FILE_NULL, &finished, request);
    if (!error)
        ofs_request_finish(finished, OFS_OK, bytes);
    return error;
}

ofs_error ofs_start(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                    MPI_Request *request)
{
    bool together = call->collective && file->size > 1 && ofs_may_defer_together(&file->sched);

    if (request)
        *request = MPI_REQUEST_NULL;
    else if (!together)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    file->call_stats.counts[OFS_N_NONBLOCKING_CALLS]++;
    ofs_unlock(file, OFS_OK);
    return (together ? start_together : start_alone)(file, handle, call, request);
}
