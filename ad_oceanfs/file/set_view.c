/* The calls that set a view and ask about it. */
#include "../datatype/contents.h"
#include "../datatype/datatype.h"
#include "../datatype/signature.h"
#include "../util/text.h"
#include "settings.h"

#include <stdio.h>
#include <string.h>

/* Duplicating a large type costs as much as decoding it, and so does a type of one such item in
 * Open MPI. A type of none keeps it alive for nothing. */
static ofs_error hold(MPI_Datatype type, MPI_Datatype *held)
{
    if (!ofs_type_is_basic(type))
        return ofs_mpi(PMPI_Type_contiguous(0, type, held));
    *held = type;
    return OFS_OK;
}

static ofs_error hand_out(MPI_Datatype held, MPI_Datatype *type)
{
    struct ofs_contents contents;
    ofs_error error = ofs_contents_get(held, &contents);

    *type = held;
    if (!error && contents.type_count > 0) {
        *type = contents.types[0];
        contents.types[0] = MPI_DATATYPE_NULL;
        error = ofs_mpi(PMPI_Type_commit(type));
    }
    ofs_contents_free(&contents);
    return error;
}

static ofs_error check_call(const struct ofs_file *file, const struct ofs_view_call *call)
{
    bool current = call->displacement == MPI_DISPLACEMENT_CURRENT;

    if (current != !!(file->amode & MPI_MODE_SEQUENTIAL) || (!current && call->displacement < 0))
        return ofs_fail(OFS_E_DISPLACEMENT);
    if (call->etype == MPI_DATATYPE_NULL || call->filetype == MPI_DATATYPE_NULL)
        return ofs_fail(OFS_E_VIEW_NULL);
    if (!ofs_datarep_find(call->datarep))
        return ofs_fail(OFS_E_DATAREP);
    return ofs_first_error(ofs_check_type(file, call->etype), ofs_check_type(file, call->filetype));
}

static ofs_error check_filetype(const struct ofs_file *file, struct ofs_view *view)
{
    struct ofs_shape root = view->layout->root;
    int64_t end;

    if (!root.node)
        return OFS_OK;
    if (root.origin + root.node->span.first < 0)
        return ofs_fail(OFS_E_VIEW_NEGATIVE);
    if (root.node->order == OFS_SHUFFLED)
        return ofs_fail(OFS_E_VIEW_ORDER);
    if (root.node->order == OFS_OVERLAPPING && ofs_writable(file))
        return ofs_fail(OFS_E_VIEW_OVERLAP);
    if (view->etype_bytes > 0 && root.node->bytes.value % view->etype_bytes != 0)
        return ofs_fail(OFS_E_VIEW_ETYPE);
    if (!ofs_scale(1, view->displacement, root.origin, &view->origin) ||
        !ofs_scale(1, view->origin, root.node->span.end, &end))
        return ofs_fail(OFS_E_TOO_FAR);
    if (root.node->kind == OFS_PIECE && root.node->bytes.value == view->layout->extent) {
        ofs_layout_release(view->layout);
        view->layout = NULL;
    }
    return OFS_OK;
}

static ofs_error build(const struct ofs_file *file, const struct ofs_view_call *call,
                       struct ofs_view *view)
{
    MPI_Count bytes = 0;
    ofs_error error = ofs_mpi(PMPI_Type_size_x(call->etype, &bytes));

    view->datarep = ofs_datarep_find(call->datarep);
    view->etype_bytes = bytes;
    if (!error && view->datarep->kind != OFS_NATIVE)
        error = ofs_external_bytes(call->etype, view->datarep, &view->etype_bytes);
    if (!error)
        error = ofs_decode(call->filetype, view->datarep, &view->layout);
    if (!error)
        error = check_filetype(file, view);
    if (!error)
        error = hold(call->etype, &view->etype);
    return error ? error : hold(call->filetype, &view->filetype);
}

static ofs_error extent_in(const struct ofs_datarep *datarep, MPI_Datatype type, MPI_Aint *extent)
{
    struct ofs_layout *layout;

    if (datarep->kind == OFS_NATIVE)
        return ofs_mpi(PMPI_Type_get_extent(type, &(MPI_Aint){0}, extent));

    ofs_error error = ofs_decode(type, datarep, &layout);
    if (!error)
        *extent = layout->extent;
    ofs_layout_release(layout);
    return error;
}

static ofs_error describe(const struct ofs_view *view, MPI_Datatype etype,
                          struct ofs_view_news *news)
{
    news->datarep = ofs_hash(0, view->datarep->name, strlen(view->datarep->name));
    if (ofs_view_is_empty(view))
        return OFS_OK;
    news->holes = view->layout != NULL;
    return extent_in(view->datarep, etype, &news->etype_extent);
}

ofs_error ofs_set_view(struct ofs_file *file, const struct ofs_view_call *call)
{
    ofs_error error = check_call(file, call);
    struct ofs_view view;
    struct ofs_view_news news = {0};
    int64_t position = 0;

    ofs_view_init(&view);
    view.displacement = call->displacement;
    if (file->amode & MPI_MODE_SEQUENTIAL &&
        !(error = ofs_shared_advance_ordered(&file->shared, &file->calls, error, 0, &position)))
        error = ofs_view_offset(&file->view, position, &view.displacement);

    enum ofs_phase outer = ofs_enter(&file->meeting_stats, OFS_T_DECODE);
    if (!error)
        error = build(file, call, &view);
    if (!error)
        error = describe(&view, call->etype, &news);
    ofs_enter(&file->meeting_stats, outer);
    if (!(error = ofs_reconsider(file, error, call->info, news))) {
        ofs_lock(file);
        struct ofs_view old = file->view;
        file->view = view;
        file->pointer = 0;
        ofs_unlock(file, OFS_OK);
        view = old;
        ofs_shared_reset(&file->shared, 0);
        file->meeting_stats.counts[OFS_N_VIEWS]++;
    }
    ofs_view_free(&view);
    return error;
}

ofs_error ofs_get_view(struct ofs_file *file, MPI_Offset *displacement, MPI_Datatype *etype,
                       MPI_Datatype *filetype, char *datarep)
{
    if (!displacement || !etype || !filetype || !datarep)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    *displacement = file->view.displacement;
    (void)snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", file->view.datarep->name);

    ofs_error error = hand_out(file->view.etype, etype);
    if (!error && (error = hand_out(file->view.filetype, filetype)))
        ofs_type_drop(etype);
    return ofs_unlock(file, error);
}

ofs_error ofs_get_type_extent(struct ofs_file *file, MPI_Datatype type, MPI_Aint *extent)
{
    if (type == MPI_DATATYPE_NULL || !extent)
        return ofs_fail(extent ? OFS_E_BAD_TYPE : OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    const struct ofs_datarep *datarep = file->view.datarep;
    ofs_unlock(file, OFS_OK);
    return extent_in(datarep, type, extent);
}

ofs_error ofs_get_byte_offset(struct ofs_file *file, MPI_Offset position, MPI_Offset *offset)
{
    int64_t found;

    if (position < 0 || !offset)
        return ofs_fail(offset ? OFS_E_NEGATIVE : OFS_E_NULL_ARGUMENT);
    ofs_lock(file);
    ofs_error error = ofs_view_offset(&file->view, position, &found);
    *offset = found;
    return ofs_unlock(file, error);
}
