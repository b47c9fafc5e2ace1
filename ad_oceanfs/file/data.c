#include "data.h"
#include "../datatype/contents.h"
#include "../datatype/converter.h"
#include "../datatype/datatype.h"
#include "../host/device.h"
#include "buffers.h"
#include "coherence.h"
#include "pointer.h"
#include "settings.h"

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
                               struct ofs_data *data)
{
    struct ofs_pattern *memory = &data->transfer.memory;
    int64_t bytes = 0;

    if (call->count == 0 || is_flat(file, call->type)) {
        if (!ofs_scale(call->count, file->flat_type_bytes, 0, &bytes))
            return ofs_fail(OFS_E_TOO_FAR);
        ofs_pattern_flat(memory, 0, bytes);
        return OFS_OK;
    }
    enum ofs_phase outer = ofs_enter(&file->call_stats, OFS_T_DECODE);
    ofs_error error = ofs_type_is_basic(call->type)
                          ? ofs_decode(call->type, &ofs_native, &data->layout)
                          : ofs_decode_cached(call->type, &data->layout);
    ofs_enter(&file->call_stats, outer);
    if (error)
        return error;

    const struct ofs_node *item = data->layout->root.node;
    if (item && !ofs_scale(call->count, item->bytes.value, 0, &bytes))
        return ofs_fail(OFS_E_TOO_FAR);
    return ofs_pattern_tile(memory, data->layout, 0, (struct ofs_range){0, bytes});
}

static bool is_on_device(const struct ofs_file *file, const void *address)
{
    return file->mpi_is_gpu_aware && ofs_is_on_device(address);
}

/* Afterwards the transfer's memory has as many bytes as the data will in the file. */
static ofs_error represent(struct ofs_file *file, const struct ofs_call *call,
                           struct ofs_data *data)
{
    const struct ofs_datarep *datarep = file->view.datarep;
    struct ofs_transfer *transfer = &data->transfer;
    const char *first = ofs_address(call->buffer, ofs_pattern_offset(&transfer->memory, 0));
    int64_t bytes;

    /* No address lies there, so the null pointer cannot be MPI_BOTTOM. */
    if (!call->buffer && (intptr_t)first < 4 * OFS_KIB)
        return ofs_fail(OFS_E_NULL_ARGUMENT);

    bool on_device = is_on_device(file, first);
    if (!on_device && datarep->kind == OFS_NATIVE)
        return OFS_OK;
    if (!on_device && datarep->kind == OFS_EXTERNAL32)
        return ofs_converter_begin(transfer, datarep, call->type, call->count);

    struct ofs_staging wanted = {*transfer, call->type, datarep,
                                 on_device ? file->calls.mpi : MPI_COMM_NULL, NULL};
    ofs_error error = ofs_stage_begin(&data->stage, &wanted, call->count, &bytes);
    if (!error)
        ofs_pattern_flat(&transfer->memory, 0, bytes);
    return error;
}

static ofs_error describe(struct ofs_file *file, const struct ofs_call *call, struct ofs_data *data)
{
    int64_t etype_bytes = file->view.etype_bytes;
    ofs_error error = check(file, call);

    if (!error)
        error = select_memory(file, call, data);
    if (!error && data->transfer.memory.bytes > 0)
        error = represent(file, call, data);
    if (error || etype_bytes == 0)
        return error;
    data->etypes = data->transfer.memory.bytes / etype_bytes;
    return data->etypes * etype_bytes == data->transfer.memory.bytes
               ? OFS_OK
               : ofs_fail(OFS_E_PARTIAL_ETYPE);
}

static int64_t position_of(const struct ofs_file *file, const struct ofs_call *call)
{
    return call->place == OFS_AT_OFFSET ? call->offset : file->pointer;
}

static void begin(const struct ofs_call *call, struct ofs_data *data)
{
    data->transfer.direction = call->direction;
    data->transfer.buffer = ofs_address(call->buffer, 0);
    data->collective = call->collective;
    data->layout = data->view = NULL;
    data->transfer.converter = NULL;
    data->stage = NULL;
    data->etypes = data->done = 0;
}

ofs_error ofs_data_prepare(struct ofs_file *file, const struct ofs_call *call,
                           struct ofs_data *data)
{
    struct ofs_transfer *transfer = &data->transfer;
    int64_t position = position_of(file, call);

    begin(call, data);
    ofs_error error = describe(file, call, data);
    if (call->place == OFS_AT_SHARED_POINTER && call->collective)
        error = ofs_shared_advance_ordered(file, error, data->etypes, &position);
    else if (call->place == OFS_AT_SHARED_POINTER && !error && data->etypes > 0)
        error = ofs_shared_advance(file, data->etypes, &position);
    if (!error)
        error = ofs_view_select(&file->view, position, transfer->memory.bytes, &transfer->file);
    if (!error && call->direction == OFS_WRITE && transfer->file.bytes < transfer->memory.bytes)
        error = ofs_fail(OFS_E_VIEW_EMPTY);
    if (error)
        ofs_pattern_flat(&transfer->file, 0, 0);
    if (transfer->file.bytes == 0)
        data->etypes = 0;
    else if (file->view.layout)
        data->view = ofs_layout_retain(file->view.layout);
    data->position = position;
    if (call->place == OFS_AT_OWN_POINTER)
        file->pointer += data->etypes;
    ofs_count_call(&file->call_stats, call->collective, call->direction == OFS_WRITE,
                   ofs_pattern_pieces(&transfer->file), transfer->file.bytes);
    return error;
}

void ofs_data_of_packed(struct ofs_data *data, enum ofs_direction direction,
                        const struct ofs_pattern *pattern, char *packed)
{
    *data = (struct ofs_data){.transfer = {.direction = direction, .file = *pattern}};
    data->transfer.buffer = packed;
    ofs_pattern_flat(&data->transfer.memory, 0, pattern->bytes);
}

void ofs_data_of_nothing(struct ofs_data *data, const struct ofs_data *model)
{
    struct ofs_pattern empty;

    ofs_pattern_flat(&empty, 0, 0);
    ofs_data_of_packed(data, model->transfer.direction, &empty, NULL);
    data->collective = model->collective;
}

static ofs_error move(struct ofs_file *file, struct ofs_data *data, enum ofs_company company)
{
    const struct ofs_transfer *transfer = &data->transfer;
    struct ofs_policy policy = ofs_policy(file, transfer->direction);
    bool view_read = policy.view_read;
    ofs_error error = OFS_OK;

    if (company == OFS_IN_STEP && policy.lock) {
        policy.lock = false;
        policy.gap_bytes = 0;
    }
    /* Each request of scattered data takes a buffer, so even a lone rank keeps to its share. */
    bool flat = transfer->file.top.kind == OFS_PIECE && transfer->memory.top.kind == OFS_PIECE;
    file->queue.sharers = flat && !data->collective ? 1 : file->comm.topology->node_size;
    policy.among_others = data->collective && file->size > 1;
    if (transfer->direction == OFS_WRITE && !policy.lock && !policy.atomic)
        error = ofs_store_announce(&file->store);
    if (!error)
        error = ofs_independent(&file->queue, &policy, transfer, &data->done);
    if (file->queue.scratch.data)
        ofs_buffers_note_use(file, 0);
    error = ofs_first_error(error, ofs_conversion_error(transfer));
    file->view_read_refused |= view_read && !policy.view_read;
    return error;
}

ofs_error ofs_data_move(struct ofs_file *file, struct ofs_data *data, enum ofs_company company)
{
    enum ofs_direction direction = data->transfer.direction;

    if (data->transfer.file.bytes == 0)
        return OFS_OK;
    if (!file->store.weak || company != OFS_BY_ITSELF)
        return move(file, data, company);

    struct ofs_range bounds = ofs_pattern_bounds(&data->transfer.file);
    ofs_error error = ofs_before_own_access(file, direction, bounds);
    if (error)
        return error;
    error = move(file, data, company);
    if (direction == OFS_READ)
        return error;
    /* What a failed write left in this host's cache would land later, on top of another's retry. */
    if (error)
        (void)ofs_store_flush(&file->store);
    return ofs_first_error(error, ofs_after_own_write(file, bounds));
}

static bool needs_care(const struct ofs_file *file, enum ofs_direction direction)
{
    const struct ofs_store *store = &file->store;
    bool may_write = store->filesystem->caching == OFS_LOCAL || store->standing == OFS_ANNOUNCED;

    return file->view.layout || file->view.datarep->kind != OFS_NATIVE || file->atomic ||
           store->weak || (direction == OFS_WRITE && (file->holes || !may_write));
}

bool ofs_is_one_piece(const struct ofs_file *file, const struct ofs_call *call,
                      struct ofs_range *range)
{
    const struct ofs_view *view = &file->view;
    int64_t bytes;

    if (call->place == OFS_AT_SHARED_POINTER || call->type != file->flat_type || !call->buffer ||
        needs_care(file, call->direction) || check(file, call) ||
        (view->etype_bytes != 1 && view->etype_bytes != file->flat_type_bytes))
        return false;
    return ofs_scale(call->count, file->flat_type_bytes, 0, &bytes) && bytes > 0 &&
           bytes < OFS_SMALL_CALL_BYTES &&
           ofs_scale(position_of(file, call), view->etype_bytes, view->origin, &range->first) &&
           ofs_scale(1, range->first, bytes, &range->end) && !is_on_device(file, call->buffer);
}

int64_t ofs_data_finish(struct ofs_data *data, ofs_error error)
{
    if (error)
        data->done = 0;
    if (data->transfer.converter)
        ofs_converter_end(&data->transfer, &data->done);
    if (data->stage)
        ofs_stage_end(data->stage, &data->done);
    ofs_layout_release(data->layout);
    ofs_layout_release(data->view);
    return data->done;
}
