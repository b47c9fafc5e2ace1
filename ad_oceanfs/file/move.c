#include "move.h"
#include "collective.h"
#include "order.h"

ofs_error ofs_move_alone(struct ofs_file *file, struct ofs_data *data)
{
    ofs_error error = ofs_store_backlog_before(file, &data->transfer);

    if (error)
        return error;
    ofs_take_io(file);
    error = ofs_data_move(file, data, OFS_BY_ITSELF);
    ofs_release_io(file);
    return error;
}

ofs_error ofs_move_together(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    struct ofs_collective call;

    ofs_take_io_together(file);
    ofs_collective_init(&call, file, data, ofs_first_error(error, file->late_error), OFS_BLOCKING);
    ofs_wait(&file->comm, ofs_collective_poll, &call);
    ofs_release_io(file);
    data->done = call.data.done;
    return call.error;
}
