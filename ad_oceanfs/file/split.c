/* Split collectives. The ranks meet in `begin`, so a bad argument fails there on all of them. */
#include "access.h"
#include "order.h"
#include "pending.h"
#include "staging.h"

#include <stdlib.h>

static bool is_exchanged(void *state)
{
    struct ofs_collective *call = state;

    return ofs_collective_advance(call, (struct ofs_means){.exchange = true}) ||
           ofs_collective_is_exchanged(call);
}

/* Returns with the call over, or pending as `file->split.pending`. */
static ofs_error begin(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    struct ofs_pending spare, *pending = calloc(1, sizeof *pending);
    struct ofs_collective *call = pending ? &pending->call : &spare.call;

    ofs_take_io_together(file);
    ofs_collective_init(call, file, data,
                        pending ? ofs_first_error(error, file->late_error) : ofs_fail(OFS_E_MEMORY),
                        OFS_EXCHANGE_FIRST);
    ofs_wait(&file->comm, ofs_collective_poll_opening, call);
    if (!ofs_threads_exchange(file))
        ofs_wait(&file->comm, is_exchanged, call);

    bool goes_on = call->stage != OFS_OVER && pending;
    error = call->error;
    data->done = call->data.done;
    if (goes_on) {
        file->split.pending = pending;
        ofs_pending_add(file, pending, true);
    }
    ofs_release_io(file);
    if (goes_on)
        ofs_wake(file, true);
    else
        free(pending);
    return goes_on ? OFS_OK : error;
}

ofs_error ofs_split_begin(struct ofs_file *file, const struct ofs_call *call)
{
    struct ofs_split *split = &file->split;
    struct ofs_call own = *call;
    struct ofs_data data;

    ofs_lock_calls(file);
    struct ofs_pending *before = split->pending;
    own.count = split->active ? 0 : own.count;

    ofs_error error = ofs_access_prepare(file, &own, &data);
    if (split->active)
        error = ofs_fail(OFS_E_SPLIT_ACTIVE);
    if (!ofs_may_defer_together(file) ||
        (call->direction == OFS_WRITE && ofs_may_write_behind(file)))
        error = ofs_access_together(file, &data, error);
    else
        error = ofs_attempt_or_stage(file, &data, error, begin);

    int64_t bytes = split->pending == before ? ofs_access_finish(file, &own, &data, error) : 0;
    if (!error) {
        split->active = true;
        split->bytes = bytes;
        split->moved.end = file->pointer;
        split->moved.first = file->pointer - (call->place == OFS_AT_OWN_POINTER ? data.etypes : 0);
    }
    return ofs_unlock_calls(file, error);
}

ofs_error ofs_split_end(struct ofs_file *file, MPI_Status *status)
{
    struct ofs_split *split = &file->split;
    ofs_error error = OFS_OK;

    ofs_lock_calls(file);
    if (!split->active)
        return ofs_unlock_calls(file, ofs_fail(OFS_E_SPLIT_NONE));
    if (split->pending) {
        ofs_await_pending(file);
        error = split->pending->call.error;
        split->bytes = split->pending->bytes;
        free(split->pending);
    }
    /* As after a blocking call, unless the program has used the pointer since. */
    if (error && file->pointer == split->moved.end)
        file->pointer = split->moved.first;
    ofs_status_set(status, split->bytes);
    *split = (struct ofs_split){0};
    return ofs_unlock_calls(file, error);
}
