/* The MPI calls that the driver takes over whole, and the two that it answers in part. */
#include "ad_oceanfs.h"

/* Hooks start at the top of a call, so what ROMIO has done by then depends on its version. */
static ADIO_File enter(MPI_File fh)
{
    if (!ADIOI_OCEANFS_IN_BINDINGS)
        MPIR_Ext_cs_enter();
    return MPIO_File_resolve(fh);
}

static int leave(MPI_File fh, int code)
{
    if (ADIOI_OCEANFS_IN_BINDINGS)
        return code;
    MPIR_Ext_cs_exit();
    return code == MPI_SUCCESS ? code : MPIO_Err_return_file(fh, code);
}

static struct ofs_file *begin(MPI_File fh)
{
    if (ADIOI_OCEANFS_IN_BINDINGS)
        MPIR_Ext_cs_exit();
    return ADIOI_OCEANFS_Engine(MPIO_File_resolve(fh));
}

static int end(MPI_File fh, ofs_error error)
{
    return leave(fh, ADIOI_OCEANFS_Rejoin_romio(MPIO_File_resolve(fh), error));
}

/* ROMIO's own close drops the error handler first, and so would keep a lost write quiet. */
int ADIOI_OCEANFS_File_close(MPI_File *fh)
{
    ADIO_File fd = enter(*fh);
    int code, unused;

    ADIOI_OCEANFS_Close(fd, &code);
    if (code != MPI_SUCCESS)
        code = MPIO_Err_return_file(*fh, code);
    PMPI_File_set_errhandler(*fh, MPI_ERRORS_RETURN);
    ADIOI_Free(fd->shared_fp_fname);
    ADIO_Close(fd, &unused);
    MPIO_File_free(fh);
    leave(MPI_FILE_NULL, MPI_SUCCESS);
    return code;
}

static ofs_error check_committed(MPI_Datatype type)
{
    return type == MPI_DATATYPE_NULL || MPIR_Ext_datatype_iscommitted(type) != MPI_SUCCESS
               ? ofs_fail(OFS_E_BAD_TYPE)
               : OFS_OK;
}

int ADIOI_OCEANFS_File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype,
                                MPI_Datatype filetype, const char *datarep, MPI_Info info)
{
    struct ofs_view_call call = {
        disp,
        ADIOI_OCEANFS_Users_type(etype),
        ADIOI_OCEANFS_Users_type(filetype),
        datarep,
        info,
        ofs_first_error(check_committed(etype), check_committed(filetype))};
    ofs_error error = ofs_set_view(begin(fh), &call);

    return end(fh, error ? error : ADIOI_OCEANFS_Show_info(MPIO_File_resolve(fh)));
}

int ADIOI_OCEANFS_File_get_view(MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype,
                                MPI_Datatype *filetype, char *datarep)
{
    return end(fh, ofs_get_view(begin(fh), disp, etype, filetype, datarep));
}

int ADIOI_OCEANFS_File_get_type_extent(MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent)
{
    return end(fh, ofs_get_type_extent(begin(fh), ADIOI_OCEANFS_Users_type(datatype), extent));
}

int ADIOI_OCEANFS_File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    return end(fh, ofs_get_byte_offset(begin(fh), offset, disp));
}

int ADIOI_OCEANFS_File_get_position_shared(MPI_File fh, MPI_Offset *offset)
{
    return end(fh, ofs_get_position_shared(begin(fh), offset));
}

int ADIOI_OCEANFS_File_seek(MPI_File fh, MPI_Offset offset, int whence)
{
    return end(fh, ofs_seek(begin(fh), offset, whence));
}

int ADIOI_OCEANFS_File_seek_shared(MPI_File fh, MPI_Offset offset, int whence)
{
    return end(fh, ofs_seek_shared(begin(fh), offset, whence));
}

int ADIOI_OCEANFS_File_preallocate(MPI_File fh, MPI_Offset size)
{
    return end(fh, ofs_preallocate(begin(fh), size));
}

/* ROMIO would let some ranks in and keep others out, if they passed different flags. */
int ADIOI_OCEANFS_File_set_atomicity(MPI_File fh, int flag)
{
    ADIO_File fd = MPIO_File_resolve(fh);
    ofs_error error = ofs_set_atomicity(begin(fh), flag);

    if (!error)
        fd->atomicity = flag != 0;
    return end(fh, error ? error : ADIOI_OCEANFS_Show_info(fd));
}

/* ROMIO would refuse a read-only file, whose reader needs a sync to see other handles' writes. */
int ADIOI_OCEANFS_File_sync(MPI_File fh)
{
    return end(fh, ofs_sync(begin(fh)));
}

int ADIOI_OCEANFS_File_split_end(MPI_File fh, MPI_Status *status)
{
    ofs_error error = ofs_split_end(begin(fh), status);

    MPIO_File_resolve(fh)->split_coll_count = 0;
    return end(fh, error);
}

void ADIOI_OCEANFS_Get_position(ADIO_File fd, ADIO_Offset *offset)
{
    MPI_Offset position = 0;

    if (fd->file_system != ADIO_OCEANFS) {
        ADIOI_Get_position(fd, offset);
        return;
    }
    /* ROMIO has refused sequential mode, the only way for this to fail. */
    (void)ofs_get_position(ADIOI_OCEANFS_Engine(fd), &position);
    *offset = position;
}

/* ROMIO aborts or hangs if this fails, so the pointer moves later, in the data entry. */
void ADIOI_OCEANFS_Get_shared_fp(ADIO_File fd, ADIO_Offset incr, ADIO_Offset *shared_fp,
                                 int *error_code)
{
    if (fd->file_system != ADIO_OCEANFS) {
        ADIO_Get_shared_fp(fd, incr, shared_fp, error_code);
        return;
    }
    *shared_fp = ADIOI_OCEANFS_SHARED;
    *error_code = MPI_SUCCESS;
}
