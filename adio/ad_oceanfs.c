/* The driver's tables, and the entries that only pass a call on. */
#include "ad_oceanfs.h"
#include "file/calls.h"

#define OFS_COUNTS(name, ...) OFS_COUNTED(name, MPI_Count, __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
#define OFS_CALL(name, parameters, arguments, action)                                              \
    static int take_##name parameters                                                              \
    {                                                                                              \
        ADIO_File fd = MPIO_File_resolve(fh);                                                      \
        struct ofs_file *file = fd->fs_ptr;                                                        \
        return file ? ADIOI_OCEANFS_Raise(fh, fd->filename, action)                                \
                    : ADIOI_OCEANFS_Raise(MPI_FILE_NULL, fd->filename, ofs_fail(OFS_E_CLOSED));    \
    }
OFS_FILE_CALLS
#undef OFS_CALL
/* NOLINTEND(bugprone-macro-parentheses) */

/* ROMIO can use no registered representation, so all of them are ours. */
static int register_datarep(const char *name, MPI_Datarep_conversion_function *reader,
                            MPI_Datarep_conversion_function *writer,
                            MPI_Datarep_extent_function *extent, void *state)
{
    struct ofs_datarep datarep = {name, .convert = {reader, writer}, .extent = extent,
                                  .state = state};

    return ADIOI_OCEANFS_Raise(MPI_FILE_NULL, name, ofs_datarep_register(datarep));
}

static int register_datarep_c(const char *name, MPI_Datarep_conversion_function_c *reader,
                              MPI_Datarep_conversion_function_c *writer,
                              MPI_Datarep_extent_function *extent, void *state)
{
    struct ofs_datarep datarep = {name, .convert_large = {reader, writer}, .extent = extent,
                                  .state = state};

    return ADIOI_OCEANFS_Raise(MPI_FILE_NULL, name, ofs_datarep_register(datarep));
}

#define OFS_CALL(name, parameters, arguments, action) .File_##name = take_##name,

static const struct ADIO_Calls calls = {.File_open = ADIOI_OCEANFS_Open,
                                        .File_close = ADIOI_OCEANFS_Close,
                                        .File_delete = ADIOI_OCEANFS_Delete,
                                        .Register_datarep = register_datarep,
                                        .Register_datarep_c = register_datarep_c,
                                        OFS_FILE_CALLS};

/* No call gets as far as the other entries. */
struct ADIOI_Fns_struct ADIO_OCEANFS_operations = {
    .fsname = OFS_DRIVER_NAME,
    .ADIOI_xxx_Calls = &calls,
};
