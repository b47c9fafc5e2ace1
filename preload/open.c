/* The calls that take a name or end a handle. */
#include "face.h"

FACE_ALIAS(MPI_File_open)
FACE_WRAPS(MPI_File_close)
FACE_ALIAS(MPI_File_delete)

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct ofs_selection selected = ofs_select(comm, filename, face_rules());

    if (!selected.ours)
        return face_host_open(comm, filename, amode, info, fh);

    struct handle *handle = face_new_handle(selected.path ? selected.path : "");
    ofs_error error = selected.error ? selected.error
                                     : ofs_open(comm, fh ? selected.path : NULL, amode, info,
                                                face_abilities(), handle ? &handle->file : NULL);
    if (fh)
        *fh = handle && !error ? handle->fh : MPI_FILE_NULL;
    if (error)
        face_free_handle(handle);
    else
        face_invite(handle, comm);
    return face_raise_on_null(selected.path, error);
}

int PMPI_File_close(MPI_File *fh)
{
    if (!fh || !face_owns(*fh))
        return host_PMPI_File_close()(fh);

    struct handle *handle = face_find(*fh);
    if (!handle || !handle->file)
        return face_raise_closed();
    face_dismiss(handle);

    ofs_error error = ofs_close(handle->file);
    /* The error handler may still make calls with the handle. */
    handle->file = NULL;

    int code = face_raise(handle, error);
    face_free_handle(handle);
    *fh = MPI_FILE_NULL;
    return code;
}

int PMPI_File_delete(const char *filename, MPI_Info info)
{
    struct ofs_selection selected = ofs_select_alone(filename, face_rules());

    if (selected.ours)
        return face_raise_on_null(selected.path,
                                  selected.error ? selected.error : ofs_delete(selected.path));
    return face_host_delete(filename, info);
}
