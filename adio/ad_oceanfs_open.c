/* The calls that take a name or end a handle. */
#include "ad_oceanfs.h"
#include "adio_extern.h"
#include "file/selection.h"

static struct ofs_rules rules(void)
{
    /* As for ROMIO's other drivers. */
    return (struct ofs_rules){ofs_force(), .force_beats_prefix = MPICH_NUMVERSION < 40100000};
}

static void free_handle(ADIO_File fd)
{
    if (!fd)
        return;
    MPIR_Ext_cs_enter();
    if (fd->fortran_handle > 0)
        ADIOI_Ftable[fd->fortran_handle] = MPI_FILE_NULL;
    MPIR_Ext_cs_exit();
    PMPI_Errhandler_free(&fd->err_handler);
    fd->cookie = 0;
    free(fd);
}

/* Has just what the calls that stay with ROMIO read. Its own allocators would abort on failure. */
static ADIO_File new_handle(const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    ADIO_File fd = calloc(1, sizeof *fd + path_bytes);

    if (!fd || PMPI_File_get_errhandler(MPI_FILE_NULL, &fd->err_handler) != MPI_SUCCESS) {
        free(fd);
        return NULL;
    }
    fd->cookie = ADIOI_FILE_COOKIE;
    fd->fns = &ADIO_OCEANFS_operations;
    fd->file_system = ADIO_OCEANFS;
    fd->filename = memcpy(fd + 1, path, path_bytes);
    fd->comm = MPI_COMM_WORLD; /* to abort on */
    fd->fortran_handle = -1;
    /* Requests use this form, and making it later would race with other threads. */
    MPIR_Ext_cs_enter();
    MPIO_File_c2f(fd);
    MPIR_Ext_cs_exit();
    return fd;
}

int ADIOI_OCEANFS_Open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct ofs_selection selected = ofs_select(comm, filename, amode, rules());
    struct ofs_file *file = NULL;

    *ADIO_Amode_is_checked() = selected.same_mode;
    if (!selected.ours)
        return ADIO_DECLINED;

    ADIO_File fd = new_handle(selected.path ? selected.path : "");
    ofs_error error = selected.error ? selected.error
                                     : ofs_open(comm, fh ? selected.path : NULL, amode, info,
                                                ADIOI_OCEANFS_Face(), fd ? &file : NULL);
    if (fh)
        *fh = error ? MPI_FILE_NULL : fd;
    if (fd && !error)
        fd->fs_ptr = file;
    else
        free_handle(fd);
    return ADIOI_OCEANFS_Raise(MPI_FILE_NULL, selected.path, error);
}

int ADIOI_OCEANFS_Close(MPI_File *fh)
{
    ADIO_File fd = MPIO_File_resolve(*fh);

    if (!fd->fs_ptr)
        return ADIOI_OCEANFS_Raise(MPI_FILE_NULL, fd->filename, ofs_fail(OFS_E_CLOSED));

    ofs_error error = ofs_close(fd->fs_ptr);
    /* The error handler may still make calls with the handle. */
    fd->fs_ptr = NULL;

    int code = ADIOI_OCEANFS_Raise(*fh, fd->filename, error);
    free_handle(fd);
    *fh = MPI_FILE_NULL;
    return code;
}

int ADIOI_OCEANFS_Delete(const char *filename, MPI_Info info)
{
    struct ofs_selection selected = ofs_select_alone(filename, rules());

    (void)info;
    if (!selected.ours)
        return ADIO_DECLINED;
    return ADIOI_OCEANFS_Raise(MPI_FILE_NULL, selected.path,
                               selected.error ? selected.error : ofs_delete(selected.path));
}
