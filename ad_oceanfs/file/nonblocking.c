/* Starting a nonblocking read or write. */
#include "access.h"
#include "order.h"
#include "pending.h"

#include <stdlib.h>

/* Handing a call to a thread takes longer than copying this much in the page cache. */
static bool is_tiny(const struct ofs_file *file, const struct ofs_data *data)
{
    return data->transfer.file.bytes == 0 ||
           (file->store.filesystem->caching == OFS_LOCAL && file->independents.length == 0 &&
            data->transfer.file.bytes < OFS_SMALL_CALL_BYTES && !file->backlog);
}

static void defer(struct ofs_file *file, struct ofs_pending *pending, bool together)
{
    pending->after = ofs_hasten_backlog(file, !together);
    ofs_pending_add(file, pending, together);
    ofs_wake(file, true);
}

/* With nowhere to keep the call, waiting is the only way to stay in it. */
static ofs_error fail_together(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    struct ofs_pending spare = {0};

    ofs_collective_init(&spare.call, file, data, error, OFS_NONBLOCKING);
    defer(file, &spare, true);
    ofs_await_pending(file);
    return spare.call.error;
}

/* Only this thread can move staged data, and it must not wait for other ranks. So the rank does its
 * own part now, and takes part with nothing but the outcome. */
static ofs_error move_staged(struct ofs_file *file, const struct ofs_call *call,
                             struct ofs_data *data, ofs_error error, int64_t *bytes)
{
    struct ofs_data staged = *data;

    ofs_data_of_nothing(data, &staged);
    if (!error)
        error = ofs_access_alone(file, &staged);
    *bytes = ofs_access_finish(file, call, &staged, error);
    return error;
}

static ofs_error start_together(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                                MPI_Request *request)
{
    struct ofs_pending *pending = calloc(1, sizeof *pending);
    struct ofs_call empty = {call->direction, call->place, .collective = true, .type = MPI_BYTE};
    struct ofs_data data;
    ofs_error error = ofs_access_prepare(file, request ? call : &empty, &data);

    if (!pending)
        return fail_together(file, &data, ofs_fail(OFS_E_MEMORY));

    ofs_error no_request = request ? ofs_request_start(file, handle, &pending->request, request)
                                   : ofs_fail(OFS_E_NULL_ARGUMENT);
    error = ofs_first_error(no_request, error);
    if (data.stage)
        error = move_staged(file, call, &data, error, &pending->bytes);
    ofs_collective_init(&pending->call, file, &data, error, OFS_NONBLOCKING);
    pending->given_up = true;
    defer(file, pending, true);
    if (!ofs_threads_exchange(file))
        ofs_progress();
    return no_request;
}

/* Returns false, having done nothing, if the call is better made at once. */
static bool defer_alone(struct ofs_file *file, MPI_File handle, const struct ofs_data *data,
                        MPI_Request *request)
{
    if (!file->face.defers || is_tiny(file, data) || !ofs_background_hold())
        return false;

    struct ofs_pending *pending = calloc(1, sizeof *pending);
    bool started = pending && !ofs_request_start(file, handle, &pending->request, request);
    if (started) {
        file->call_stats.counts[OFS_N_PATH_ALONE] += data->collective;
        pending->call.data = *data;
        pending->given_up = true;
        defer(file, pending, false);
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
    ofs_error error = ofs_access_prepare(file, call, &data);

    if (!error && data.stage) {
        error = ofs_access_alone(file, &data);
    } else if (!error && !(call->direction == OFS_WRITE && ofs_write_behind(file, &data, false))) {
        if (defer_alone(file, handle, &data, request))
            return OFS_OK;
        error = ofs_access_alone(file, &data);
    }
    int64_t bytes = ofs_access_finish(file, call, &data, error);
    if (!error)
        error = ofs_request_start(file, MPI_FILE_NULL, &finished, request);
    if (!error)
        ofs_request_finish(finished, MPI_SUCCESS, bytes);
    return error;
}

ofs_error ofs_start(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                    MPI_Request *request)
{
    bool together = call->collective && file->size > 1 && ofs_may_defer_together(file);

    if (request)
        *request = MPI_REQUEST_NULL;
    else if (!together)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock_calls(file);
    file->call_stats.counts[OFS_N_NONBLOCKING_CALLS]++;
    return ofs_unlock_calls(file,
                            (together ? start_together : start_alone)(file, handle, call, request));
}
