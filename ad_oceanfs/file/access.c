/* Reads and writes as the faces call them: blocking, split and nonblocking. */
#include "coherence.h"
#include "pending.h"

#include <stdlib.h>

/* A call that failed can be made again, from the same place. */
static int64_t conclude(struct ofs_file *file, const struct ofs_call *call, struct ofs_data *data,
                        ofs_error error)
{
    if (error && call->place == OFS_AT_OWN_POINTER)
        file->pointer -= data->etypes;
    return ofs_data_finish(data, error);
}

static ofs_error access_piece(struct ofs_file *file, const struct ofs_call *call,
                              struct ofs_range range, int64_t *done)
{
    int64_t bytes = range.end - range.first;
    ofs_error error =
        ofs_move_piece(&file->queue, call->direction, range, ofs_address(call->buffer, 0), done);

    ofs_count_call(&file->stats, false, call->direction == OFS_WRITE, 1, bytes);
    if (error)
        *done = 0;
    else if (call->place == OFS_AT_OWN_POINTER)
        file->pointer += file->view.etype_bytes == 1 ? bytes : call->count;
    return error;
}

static ofs_error access_alone(struct ofs_file *file, const struct ofs_call *call, int64_t *bytes)
{
    struct ofs_data data;
    struct ofs_range range;

    ofs_lock(file);
    if (!call->collective && ofs_is_one_piece(file, call, &range))
        return ofs_unlock(file, access_piece(file, call, range, bytes));

    ofs_error error = ofs_data_prepare(file, call, &data);
    if (!error)
        error = ofs_data_move(file, &data, OFS_BY_ITSELF);
    file->stats.counts[OFS_N_PATH_ALONE] += call->collective;
    *bytes = conclude(file, call, &data, error);
    return ofs_unlock(file, error);
}

static ofs_error access_together(struct ofs_file *file, const struct ofs_call *call,
                                 ofs_error error, int64_t *bytes)
{
    struct ofs_collective collective;
    struct ofs_call own = *call;

    own.count = error ? 0 : own.count;
    ofs_lock_collective(file);
    ofs_collective_init(&collective, file, &own, true);
    collective.error = ofs_first_error(error, collective.error);
    ofs_wait(&file->comm, ofs_collective_poll, &collective);
    *bytes = conclude(file, call, &collective.data, collective.error);
    return ofs_unlock(file, collective.error);
}

ofs_error ofs_access(struct ofs_file *file, const struct ofs_call *call, MPI_Status *status)
{
    int64_t bytes;
    ofs_error error = call->collective ? access_together(file, call, OFS_OK, &bytes)
                                       : access_alone(file, call, &bytes);

    ofs_status_set(status, bytes);
    return error;
}

ofs_error ofs_split_begin(struct ofs_file *file, const struct ofs_call *call)
{
    int64_t bytes;
    ofs_error error = access_together(
        file, call, file->split_active ? ofs_fail(OFS_E_SPLIT_ACTIVE) : OFS_OK, &bytes);

    if (!error) {
        file->split_active = true;
        file->split_bytes = bytes;
    }
    return error;
}

ofs_error ofs_split_end(struct ofs_file *file, MPI_Status *status)
{
    if (!file->split_active)
        return ofs_fail(OFS_E_SPLIT_NONE);
    file->split_active = false;
    ofs_status_set(status, file->split_bytes);
    return OFS_OK;
}

static ofs_error start_in_background(struct ofs_file *file, MPI_File handle,
                                     const struct ofs_call *call, ofs_code_maker *make_code,
                                     MPI_Request *request)
{
    struct ofs_pending *pending = malloc(sizeof *pending);
    ofs_error error = pending
                          ? ofs_request_start(file->comm.mpi, handle, &pending->request, request)
                          : ofs_fail(OFS_E_MEMORY);

    if (error) {
        /* With nowhere to keep the call, waiting is the only way to stay in it. */
        free(pending);
        return access_together(file, call, error, &(int64_t){0});
    }
    ofs_lock(file);
    ofs_collective_init(&pending->call, file, call, false);
    pending->make_code = make_code;
    ofs_pending_add(pending);
    ofs_unlock(file, OFS_OK);
    ofs_progress();
    return OFS_OK;
}

ofs_error ofs_start(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                    bool may_defer, ofs_code_maker *make_code, MPI_Request *request)
{
    struct ofs_request *finished;
    int64_t bytes;

    if (!request)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    *request = MPI_REQUEST_NULL;
    ofs_lock(file);
    file->stats.counts[OFS_N_NONBLOCKING_CALLS]++;
    ofs_unlock(file, OFS_OK);
    if (call->collective && file->size > 1 && may_defer && OFS_CAN_POLL)
        return start_in_background(file, handle, call, make_code, request);

    ofs_error error = access_alone(file, call, &bytes);
    if (!error)
        error = ofs_request_start(file->comm.mpi, MPI_FILE_NULL, &finished, request);
    if (!error)
        ofs_request_finish(finished, MPI_SUCCESS, bytes);
    return error;
}
