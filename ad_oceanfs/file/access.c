/* Blocking reads and writes: through write-behind or read-ahead, or straight to the file. */
#include "access.h"
#include "move.h"
#include "order.h"
#include "request.h"
#include "staging.h"

ofs_error ofs_access_prepare(struct ofs_file *file, const struct ofs_call *call,
                             struct ofs_data *data)
{
    ofs_error error = ofs_data_prepare(file, call, data);

    if (call->direction == OFS_WRITE)
        ofs_read_ahead_drop(file, call->collective && file->size > 1 ? NULL : &data->transfer);
    return error;
}

int64_t ofs_access_finish(struct ofs_file *file, const struct ofs_call *call, struct ofs_data *data,
                          ofs_error error)
{
    if (error && call->place == OFS_AT_OWN_POINTER)
        file->pointer -= data->etypes;
    return ofs_data_finish(data, error);
}

/* A pending write could change what has been read ahead. */
static bool may_read_ahead(const struct ofs_file *file, const struct ofs_data *data)
{
    return file->ahead && data->transfer.direction == OFS_READ && !file->atomic &&
           file->collectives.length == 0;
}

/* The read is the start of what was predicted, so only the end of the file can leave it short. A
 * failure may concern only bytes that nobody has asked for, and leaves the read to the caller. */
static bool read_predicted(struct ofs_file *file, struct ofs_data *data, bool together)
{
    struct ofs_data ahead;

    ofs_read_ahead_next(file, &ahead);
    ahead.collective = together;

    ofs_error error =
        together ? ofs_move_together(file, &ahead, OFS_OK) : ofs_move_alone(file, &ahead);
    ofs_read_ahead_keep(file, &ahead, error);
    ofs_read_ahead_serve(file, data);
    return !error && (together || !ofs_conversion_error(&data->transfer));
}

static bool was_read_ahead(struct ofs_file *file, struct ofs_data *data)
{
    bool predicted = ofs_read_ahead_predict(file, data);

    return ofs_read_ahead_serve(file, data) || (predicted && read_predicted(file, data, false));
}

static bool was_read_ahead_by_all(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    struct ofs_operand operand = ofs_operand(ofs_first_error(error, file->late_error));

    operand.flags = ofs_read_ahead_predict(file, data) ? 0 : OFS_UNPREDICTED;
    operand.flags |= ofs_read_ahead_serve(file, data) ? 0 : OFS_MISSED;
    operand.flags |= ofs_read_ahead_is_outdated(file) ? OFS_OUTDATED : 0;
    ofs_allreduce(&file->calls, &operand);
    if (operand.flags & OFS_OUTDATED) {
        ofs_read_ahead_drop(file, NULL);
        (void)ofs_read_ahead_is_outdated(file); /* which all ranks know now */
    }
    if (operand.error || operand.flags & OFS_OUTDATED)
        return false;
    return !(operand.flags & OFS_MISSED) ||
           (!(operand.flags & OFS_UNPREDICTED) && read_predicted(file, data, true));
}

ofs_error ofs_access_alone(struct ofs_file *file, struct ofs_data *data)
{
    file->call_stats.counts[OFS_N_PATH_ALONE] += data->collective;
    if (data->stage)
        return ofs_staged_alone(file, data);
    if (data->transfer.direction == OFS_WRITE && ofs_write_behind(file, data, true))
        return OFS_OK;
    if (!may_read_ahead(file, data) || data->transfer.file.bytes == 0 ||
        !was_read_ahead(file, data))
        return ofs_move_alone(file, data);
    file->call_stats.counts[OFS_N_READ_AHEAD]++;
    return OFS_OK;
}

static ofs_error attempt_together(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    if (file->size == 1 && (file->backlog || file->ahead))
        return error ? error : ofs_access_alone(file, data);
    ofs_await_pending(file);
    if (data->transfer.direction == OFS_WRITE && ofs_may_write_behind(file))
        return ofs_write_behind_all(file, data, error);
    if (!may_read_ahead(file, data) || !was_read_ahead_by_all(file, data, error))
        return ofs_move_together(file, data, error);
    file->call_stats.counts[OFS_N_READ_AHEAD]++;
    return OFS_OK;
}

ofs_error ofs_access_together(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    return ofs_attempt_or_stage(file, data, error, attempt_together);
}

static ofs_error access_piece(struct ofs_file *file, const struct ofs_call *call,
                              struct ofs_range range, int64_t *done)
{
    int64_t bytes = range.end - range.first;
    ofs_error error =
        ofs_move_piece(&file->queue, call->direction, range, ofs_address(call->buffer, 0), done);

    ofs_count_call(&file->call_stats, false, call->direction == OFS_WRITE, 1, bytes);
    if (error)
        *done = 0;
    else if (call->place == OFS_AT_OWN_POINTER)
        file->pointer += file->view.etype_bytes == 1 ? bytes : call->count;
    return error;
}

static ofs_error access_any(struct ofs_file *file, const struct ofs_call *call, int64_t *bytes)
{
    struct ofs_data data;
    struct ofs_range range;

    if (!call->collective && !file->backlog && !file->ahead) {
        ofs_take_io(file);
        bool one_piece = ofs_is_one_piece(file, call, &range);
        ofs_error error = one_piece ? access_piece(file, call, range, bytes) : OFS_OK;
        ofs_release_io(file);
        if (one_piece)
            return error;
    }
    ofs_error error = ofs_access_prepare(file, call, &data);
    if (call->collective)
        error = ofs_access_together(file, &data, error);
    else if (!error)
        error = ofs_access_alone(file, &data);
    *bytes = ofs_access_finish(file, call, &data, error);
    return error;
}

ofs_error ofs_access(struct ofs_file *file, const struct ofs_call *call, MPI_Status *status)
{
    int64_t bytes;

    ofs_lock_calls(file);
    ofs_error error = ofs_unlock_calls(file, access_any(file, call, &bytes));
    ofs_status_set(status, bytes);
    return error;
}
