/* The operations table, and the entries that only pass a call on. */
#include "ad_oceanfs.h"
#include "storage/filesystem.h"

int ADIOI_OCEANFS_Is_mount(int64_t statfs_type)
{
    return ofs_is_oceanfs(statfs_type);
}

int ADIOI_OCEANFS_Error(ofs_error error, const char *filename)
{
    char message[OFS_MESSAGE_BYTES];

    ofs_error_message(error, filename, message);
    return MPIO_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, "ad_oceanfs", __LINE__,
                                ofs_error_class(error), "**io", "**io %s", message);
}

static struct ofs_call make_call(enum ofs_direction direction, bool collective, const void *buf,
                                 MPI_Count count, MPI_Datatype datatype, int file_ptr_type,
                                 ADIO_Offset offset)
{
    enum ofs_place place = offset == ADIOI_OCEANFS_SHARED ? OFS_AT_SHARED_POINTER : OFS_AT_OFFSET;

    return (struct ofs_call){direction,
                             file_ptr_type == ADIO_INDIVIDUAL ? OFS_AT_OWN_POINTER : place,
                             collective,
                             offset,
                             buf,
                             count,
                             ADIOI_OCEANFS_Users_type(datatype)};
}

static int access_file(ADIO_File fd, struct ofs_call call, ADIO_Status *status)
{
    struct ofs_file *file = ADIOI_OCEANFS_Leave_romio(fd);

    if (status != &fd->split_status)
        return ADIOI_OCEANFS_Rejoin_romio(fd, ofs_access(file, &call, status));

    /* Only the status tells the begin of a split collective apart. A hook takes its end. */
    int code = ADIOI_OCEANFS_Rejoin_romio(fd, ofs_split_begin(file, &call));
    fd->split_coll_count = code == MPI_SUCCESS;
    return code;
}

static int start(ADIO_File fd, struct ofs_call call, ADIO_Request *request)
{
    ofs_error error = ofs_start(ADIOI_OCEANFS_Leave_romio(fd), fd, &call, request);
    int code = ADIOI_OCEANFS_Rejoin_romio(fd, error);

    /* Before 5.0, MPI_File_iwrite_shared alone does not call the error handler. */
    if (error && !ADIOI_OCEANFS_IN_BINDINGS && call.place == OFS_AT_SHARED_POINTER &&
        call.direction == OFS_WRITE)
        return MPIO_Err_return_file(fd, code);
    return code;
}

/* The eight data entries differ only in these words. */
#define DATA_ENTRY(name, run, direction, collective, buffer_type, result_type)                     \
    static void ADIOI_OCEANFS_##name(ADIO_File fd, buffer_type buf, ADIOI_OCEANFS_Count count,     \
                                     MPI_Datatype datatype, int file_ptr_type, ADIO_Offset offset, \
                                     result_type result, int *error_code)                          \
    {                                                                                              \
        *error_code =                                                                              \
            run(fd, make_call(direction, collective, buf, count, datatype, file_ptr_type, offset), \
                result);                                                                           \
    }

DATA_ENTRY(ReadStrided, access_file, OFS_READ, false, void *, ADIO_Status *)
DATA_ENTRY(WriteStrided, access_file, OFS_WRITE, false, const void *, ADIO_Status *)
DATA_ENTRY(ReadStridedColl, access_file, OFS_READ, true, void *, ADIO_Status *)
DATA_ENTRY(WriteStridedColl, access_file, OFS_WRITE, true, const void *, ADIO_Status *)
DATA_ENTRY(IreadStrided, start, OFS_READ, false, void *, ADIO_Request *)
DATA_ENTRY(IwriteStrided, start, OFS_WRITE, false, const void *, ADIO_Request *)
DATA_ENTRY(IreadStridedColl, start, OFS_READ, true, void *, ADIO_Request *)
DATA_ENTRY(IwriteStridedColl, start, OFS_WRITE, true, const void *, ADIO_Request *)

/* MPI_File_get_size comes here without ROMIO's mutex, and hooks take the other requests. */
static void ADIOI_OCEANFS_Fcntl(ADIO_File fd, int flag, ADIO_Fcntl_t *fcntl_struct, int *error_code)
{
    MPI_Offset bytes = 0;
    ofs_error error = ofs_get_size(ADIOI_OCEANFS_Engine(fd), &bytes);

    (void)flag;
    fcntl_struct->fsize = bytes;
    *error_code = error ? ADIOI_OCEANFS_Error(error, fd->filename) : MPI_SUCCESS;
}

static void ADIOI_OCEANFS_Resize(ADIO_File fd, ADIO_Offset size, int *error_code)
{
    *error_code = ADIOI_OCEANFS_Rejoin_romio(fd, ofs_set_size(ADIOI_OCEANFS_Leave_romio(fd), size));
}

static void ADIOI_OCEANFS_Delete(const char *filename, int *error_code)
{
    ofs_error error = ofs_delete(filename);

    *error_code = error ? ADIOI_OCEANFS_Error(error, filename) : MPI_SUCCESS;
}

/* The engine locks, sieves and defers opens itself, so ROMIO is told to do none of that. */
static int ADIOI_OCEANFS_Feature(ADIO_File fd, int flag)
{
    (void)fd;
    return flag == ADIO_SHARED_FP || flag == ADIO_ATOMIC_MODE || flag == ADIO_SCALABLE_OPEN ||
           flag == ADIO_SCALABLE_RESIZE;
}

/* No call reaches the entries that are left out: ad_oceanfs_open.c says why for the contiguous ones
 * and for SetLock, and hooks take seeks and syncs. */
struct ADIOI_Fns_struct ADIO_OCEANFS_operations = {
    .fsname = OFS_DRIVER_NAME,
    .ADIOI_xxx_OpenColl = ADIOI_OCEANFS_OpenColl,
    .ADIOI_xxx_Close = ADIOI_OCEANFS_Close,
    .ADIOI_xxx_SetInfo = ADIOI_OCEANFS_SetInfo,
    .ADIOI_xxx_ReadStrided = ADIOI_OCEANFS_ReadStrided,
    .ADIOI_xxx_WriteStrided = ADIOI_OCEANFS_WriteStrided,
    .ADIOI_xxx_ReadStridedColl = ADIOI_OCEANFS_ReadStridedColl,
    .ADIOI_xxx_WriteStridedColl = ADIOI_OCEANFS_WriteStridedColl,
    .ADIOI_xxx_IreadStrided = ADIOI_OCEANFS_IreadStrided,
    .ADIOI_xxx_IwriteStrided = ADIOI_OCEANFS_IwriteStrided,
    .ADIOI_xxx_IreadStridedColl = ADIOI_OCEANFS_IreadStridedColl,
    .ADIOI_xxx_IwriteStridedColl = ADIOI_OCEANFS_IwriteStridedColl,
    .ADIOI_xxx_Fcntl = ADIOI_OCEANFS_Fcntl,
    .ADIOI_xxx_Resize = ADIOI_OCEANFS_Resize,
    .ADIOI_xxx_Delete = ADIOI_OCEANFS_Delete,
    .ADIOI_xxx_Feature = ADIOI_OCEANFS_Feature,
};
