#include "data.h"
#include "../datatype/contents.h"
#include "../datatype/datatype.h"
#include "../host/device.h"
#include "handles.h"

static ofs_error check(const struct ofs_file *file, const struct ofs_call *call)
{
    if (call->count < 0)
        return ofs_fail(OFS_E_COUNT);
    if (call->type != file->flat_type && ofs_check_type(file, call->type))
        return ofs_fail(OFS_E_BAD_TYPE);
    if (call->place == OFS_AT_OFFSET && call->offset < 0)
        return ofs_fail(OFS_E_NEGATIVE);
    if (call->direction == OFS_WRITE && !ofs_writable(file))
        return ofs_fail(OFS_E_READ_ONLY);
    if (call->direction == OFS_READ && file->amode & MPI_MODE_WRONLY)
        return ofs_fail(OFS_E_WRITE_ONLY);
    if (call->place != OFS_AT_SHARED_POINTER && file->amode & MPI_MODE_SEQUENTIAL)
        return ofs_fail(OFS_E_SEQUENTIAL);
    return OFS_OK;
}

/* Most calls use a predefined type again and again, and should not pay to decode it. */
static bool is_flat(struct ofs_file *file, MPI_Datatype type)
{
    MPI_Count bytes, lower, extent;

    if (type == file->flat_type)
        return true;
    if (!ofs_type_is_basic(type) || PMPI_Type_size_x(type, &bytes) != MPI_SUCCESS ||
        PMPI_Type_get_extent_x(type, &lower, &extent) != MPI_SUCCESS || bytes != extent)
        return false;
    file->flat_type = type;
    file->flat_type_bytes = bytes;
    return true;
}

static ofs_error select_memory(struct ofs_file *file, const struct ofs_call *call,
                               struct ofs_op *op)
{
    struct ofs_pattern *memory = &op->transfer.memory;
    int64_t bytes = 0;

    if (call->count == 0 || is_flat(file, call->type)) {
        if (!ofs_scale(call->count, file->flat_type_bytes, 0, &bytes))
            return ofs_fail(OFS_E_TOO_FAR);
        ofs_pattern_flat(memory, 0, bytes);
        return OFS_OK;
    }
    enum ofs_phase outer = ofs_enter(&file->call_stats, OFS_T_DECODE);
    ofs_error error = ofs_type_is_basic(call->type)
                          ? ofs_decode(call->type, &ofs_native, &op->memory_layout)
                          : ofs_decode_cached(call->type, &op->memory_layout);
    ofs_enter(&file->call_stats, outer);
    if (error)
        return error;

    const struct ofs_node *item = op->memory_layout->root.node;
    if (item && !ofs_scale(call->count, item->bytes.value, 0, &bytes))
        return ofs_fail(OFS_E_TOO_FAR);
    return ofs_pattern_tile(memory, op->memory_layout, 0, (struct ofs_range){0, bytes});
}

/* Afterwards the transfer's memory has as many bytes as the data will in the file. */
static ofs_error represent(const struct ofs_file *file, const struct ofs_call *call,
                           struct ofs_data *data)
{
    const struct ofs_datarep *datarep = file->view.datarep;
    struct ofs_transfer *transfer = &data->op.transfer;
    int64_t bytes;

    if (call->buffer && !file->mpi_is_gpu_aware && datarep->kind == OFS_NATIVE)
        return OFS_OK;

    const char *first = ofs_address(call->buffer, ofs_pattern_offset(&transfer->memory, 0));
    /* No address lies there, so the null pointer cannot be MPI_BOTTOM. */
    if (!call->buffer && (intptr_t)first < 4 * OFS_KIB)
        return ofs_fail(OFS_E_NULL_ARGUMENT);

    bool on_device = file->mpi_is_gpu_aware && ofs_is_on_device(first);
    if (!on_device && datarep->kind == OFS_NATIVE)
        return OFS_OK;

    struct ofs_staging wanted = {*transfer, call->type, datarep,
                                 on_device ? file->calls.mpi : MPI_COMM_NULL, NULL};
    ofs_error error = ofs_stage_begin(&data->stage, &wanted, call->count, &bytes);
    if (!error)
        ofs_pattern_flat(&transfer->memory, 0, bytes);
    return error;
}

static ofs_error describe(struct ofs_file *file, const struct ofs_call *call, struct ofs_data *data,
                          int64_t *etypes)
{
    const struct ofs_pattern *memory = &data->op.transfer.memory;
    int64_t etype_bytes = file->view.etype_bytes;
    ofs_error error = check(file, call);

    if (!error)
        error = select_memory(file, call, &data->op);
    if (!error && memory->bytes > 0)
        error = represent(file, call, data);
    if (error || etype_bytes == 0)
        return error;
    *etypes = etype_bytes == 1 ? memory->bytes : memory->bytes / etype_bytes;
    return *etypes * etype_bytes == memory->bytes ? OFS_OK : ofs_fail(OFS_E_PARTIAL_ETYPE);
}

static ofs_error advance_shared(struct ofs_file *file, const struct ofs_op *op, int64_t etypes,
                                int64_t *position)
{
    if (op->collective)
        return ofs_shared_advance_ordered(&file->shared, &file->calls, op->error, etypes, position);
    return op->error || etypes == 0 ? op->error
                                    : ofs_shared_advance(&file->shared, etypes, position);
}

static void select_file(const struct ofs_view *view, int64_t position, struct ofs_op *op)
{
    struct ofs_transfer *transfer = &op->transfer;

    op->error = ofs_view_select(view, position, transfer->memory.bytes, &transfer->file);
    if (!op->error && transfer->direction == OFS_WRITE &&
        transfer->file.bytes < transfer->memory.bytes)
        op->error = ofs_fail(OFS_E_VIEW_EMPTY);
    if (op->error)
        ofs_pattern_flat(&transfer->file, 0, 0);
    else if (view->layout && transfer->file.bytes > 0)
        op->file_layout = ofs_layout_retain(view->layout);
}

void ofs_data_prepare(struct ofs_file *file, const struct ofs_call *call,
                      enum ofs_milestone awaited, struct ofs_data *data)
{
    struct ofs_op *op = &data->op;
    int64_t etypes = 0;

    ofs_settle_other_handles(file);
    ofs_op_init(op, call->direction, call->collective, awaited);
    op->transfer.buffer = ofs_address(call->buffer, 0);
    data->stage = NULL;
    ofs_lock(file);
    op->error = describe(file, call, data, &etypes);

    int64_t position = call->place == OFS_AT_OFFSET ? call->offset : file->pointer;
    if (call->place == OFS_AT_SHARED_POINTER) {
        ofs_unlock(file, OFS_OK);
        op->error = advance_shared(file, op, etypes, &position);
        ofs_lock(file);
    }
    if (!op->error)
        select_file(&file->view, position, op);
    data->moved.first = file->pointer;
    if (call->place == OFS_AT_OWN_POINTER && ofs_op_bytes(op) > 0)
        file->pointer += etypes;
    data->moved.end = file->pointer;
    ofs_count_call(&file->call_stats, call->collective, call->direction == OFS_WRITE,
                   ofs_pattern_pieces(&op->transfer.file), ofs_op_bytes(op));
    ofs_unlock(file, OFS_OK);
    if (call->collective && file->size == 1)
        ofs_data_go_alone(file, data);
}

void ofs_data_go_alone(struct ofs_file *file, struct ofs_data *data)
{
    struct ofs_op *op = &data->op;

    ofs_lock(file);
    file->call_stats.counts[ofs_op_bytes(op) > 0 ? OFS_N_PATH_ALONE : OFS_N_PATH_EMPTY] +=
        op->collective && !op->error;
    ofs_unlock(file, OFS_OK);
    op->collective = false;
    op->among_others &= file->size > 1;
}

int64_t ofs_data_finish(struct ofs_data *data)
{
    int64_t done = data->op.error ? 0 : data->op.done;

    if (data->stage)
        ofs_stage_end(data->stage, &done);
    data->stage = NULL;
    ofs_op_clear(&data->op);
    return done;
}

void ofs_data_retract(struct ofs_file *file, const struct ofs_data *data)
{
    ofs_lock(file);
    if (file->pointer == data->moved.end)
        file->pointer = data->moved.first;
    ofs_unlock(file, OFS_OK);
}
