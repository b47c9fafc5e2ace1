/* Open, close and hints, and the state that ROMIO must see in its own file structure. */
#include "ad_oceanfs.h"

ofs_error ADIOI_OCEANFS_Show_info(ADIO_File fd)
{
    struct ADIOI_OCEANFS_File *own = fd->fs_ptr;

    if (own->info_version == ofs_info_version(own->file))
        return OFS_OK;
    own->info_version = ofs_info_version(own->file);
    return ofs_get_info(own->file, fd->info);
}

/* ADIO_Open calls this first. It then allocates cb_buffer_size bytes, and gathers all host names
 * unless it is given a rank list. We use neither. */
static void keep_romio_small(ADIO_File fd)
{
    fd->hints->initialized = 1;
    fd->hints->cb_buffer_size = 1;
    fd->hints->cb_nodes = 1;
    fd->hints->ranklist = ADIOI_Calloc(1, sizeof(int));
}

void ADIOI_OCEANFS_SetInfo(ADIO_File fd, MPI_Info users_info, int *error_code)
{
    if (!fd->hints->initialized) {
        keep_romio_small(fd);
        *error_code = PMPI_Info_create(&fd->info);
        return;
    }
    *error_code =
        ADIOI_OCEANFS_Rejoin_romio(fd, ofs_set_info(ADIOI_OCEANFS_Leave_romio(fd), users_info));
    if (*error_code == MPI_SUCCESS && ADIOI_OCEANFS_Show_info(fd))
        *error_code = ADIOI_OCEANFS_Error(ofs_fail(OFS_E_MPI), fd->filename);
}

void ADIOI_OCEANFS_OpenColl(ADIO_File fd, int rank, int access_mode, int *error_code)
{
    struct ADIOI_OCEANFS_File *own = ADIOI_Calloc(1, sizeof *own);
    ofs_error error = ofs_open(fd->comm, fd->filename, access_mode, ADIOI_OCEANFS_Open_info(),
                               ADIOI_OCEANFS_Face(), &own->file);

    (void)rank;
    *error_code = error ? ADIOI_OCEANFS_Error(error, fd->filename) : MPI_SUCCESS;
    if (error) {
        ADIOI_Free(own);
        return;
    }
    fd->fs_ptr = own;
    fd->is_open = 1;
    fd->access_mode = access_mode & ~(MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE);
    /* ROMIO never sees the real view. This predefined type has a hole, so it hands every access to
     * a strided entry as the user made it, without taking locks or working out offsets. */
    fd->filetype = MPI_SHORT_INT;
    /* Closing drops a reference to the inherited error handler, which ROMIO has not taken. */
    PMPI_File_get_errhandler(fd, &(MPI_Errhandler){0});
    ADIOI_OCEANFS_Mark_comm(fd->comm);
    /* Failing here would leave the other ranks alone, and costs only MPI_File_get_info's keys. */
    (void)ADIOI_OCEANFS_Show_info(fd);
}

/* All ranks come here together, since none defers its open as far as ROMIO knows. */
void ADIOI_OCEANFS_Close(ADIO_File fd, int *error_code)
{
    *error_code = ADIOI_OCEANFS_Rejoin_romio(fd, ofs_close(ADIOI_OCEANFS_Leave_romio(fd)));
    ADIOI_Free(fd->fs_ptr);
    fd->fs_ptr = NULL;
    fd->is_open = 0;
}
