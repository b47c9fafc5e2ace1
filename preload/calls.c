/* Every MPI_File_ call that takes a handle, as one row each. */
#include "face.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */

/* `action` gives an ofs_error, and may use `own`, the handle. */
#define CALL(name, parameters, arguments, action)                                                  \
    FACE_HOST(PMPI_File_##name)                                                                    \
    int PMPI_File_##name parameters                                                                \
    {                                                                                              \
        const struct handle *own = face_find(fh);                                                  \
        return own ? face_raise(own, action) : host_PMPI_File_##name() arguments;                  \
    }                                                                                              \
    __typeof__(PMPI_File_##name) MPI_File_##name __attribute__((alias("PMPI_File_" #name)));

static ofs_error get_info(const struct handle *own, MPI_Info *info)
{
    if (!info)
        return ofs_fail(OFS_E_NULL_ARGUMENT);

    ofs_error error = ofs_mpi(PMPI_Info_create(info));
    if (!error && (error = ofs_get_info(own->file, *info)))
        PMPI_Info_free(info);
    return error;
}

static ofs_error get_amode(const struct handle *own, int *amode)
{
    if (!amode)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    *amode = own->amode;
    return OFS_OK;
}

static ofs_error set_view(const struct handle *own, MPI_Offset disp, MPI_Datatype etype,
                          MPI_Datatype filetype, const char *datarep, MPI_Info info)
{
    return ofs_set_view(own->file,
                        &(struct ofs_view_call){disp, etype, filetype, datarep, info, OFS_OK});
}

static ofs_error blocking(const struct handle *own, struct ofs_call call, MPI_Status *status)
{
    return ofs_access(own->file, &call, status);
}

static ofs_error nonblocking(const struct handle *own, struct ofs_call call, MPI_Request *request)
{
    return ofs_start(own->file, own->fh, &call, request);
}

static ofs_error split(const struct handle *own, struct ofs_call call)
{
    return ofs_split_begin(own->file, &call);
}

/* clang-format off */
CALL(get_amode, (MPI_File fh, int *amode), (fh, amode), get_amode(own, amode))
CALL(get_group, (MPI_File fh, MPI_Group *group), (fh, group), ofs_mpi(PMPI_Comm_group(own->comm, group)))
CALL(get_info, (MPI_File fh, MPI_Info *info_used), (fh, info_used), get_info(own, info_used))
CALL(set_info, (MPI_File fh, MPI_Info info), (fh, info), ofs_set_info(own->file, info))
CALL(get_size, (MPI_File fh, MPI_Offset *size), (fh, size), ofs_get_size(own->file, size))
CALL(set_size, (MPI_File fh, MPI_Offset size), (fh, size), ofs_set_size(own->file, size))
CALL(preallocate, (MPI_File fh, MPI_Offset size), (fh, size), ofs_preallocate(own->file, size))
CALL(sync, (MPI_File fh), (fh), ofs_sync(own->file))
CALL(get_atomicity, (MPI_File fh, int *flag), (fh, flag), ofs_get_atomicity(own->file, flag))
CALL(set_atomicity, (MPI_File fh, int flag), (fh, flag), ofs_set_atomicity(own->file, flag))

CALL(set_view,
     (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, MPI_Info info),
     (fh, disp, etype, filetype, datarep, info), set_view(own, disp, etype, filetype, datarep, info))
CALL(get_view, (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep),
     (fh, disp, etype, filetype, datarep), ofs_get_view(own->file, disp, etype, filetype, datarep))
CALL(get_type_extent, (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent), (fh, datatype, extent),
     ofs_get_type_extent(own->file, datatype, extent))
CALL(get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp), (fh, offset, disp),
     ofs_get_byte_offset(own->file, offset, disp))

CALL(seek, (MPI_File fh, MPI_Offset offset, int whence), (fh, offset, whence),
     ofs_seek(own->file, offset, whence))
CALL(seek_shared, (MPI_File fh, MPI_Offset offset, int whence), (fh, offset, whence),
     ofs_seek_shared(own->file, offset, whence))
CALL(get_position, (MPI_File fh, MPI_Offset *offset), (fh, offset), ofs_get_position(own->file, offset))
CALL(get_position_shared, (MPI_File fh, MPI_Offset *offset), (fh, offset),
     ofs_get_position_shared(own->file, offset))

/* A data call has a buffer, a count and a datatype. An offset may come before them, and a status or
 * a request after. Each part below is a parameter, an argument and a value for the engine. */
#define OFS_READ_BUFFER void *buf
#define OFS_WRITE_BUFFER const void *buf

#define OFS_AT_OFFSET_PARAMETERS MPI_File fh, MPI_Offset offset
#define OFS_AT_OFFSET_ARGUMENTS fh, offset
#define OFS_AT_OFFSET_VALUE offset
#define OFS_AT_OWN_POINTER_PARAMETERS MPI_File fh
#define OFS_AT_OWN_POINTER_ARGUMENTS fh
#define OFS_AT_OWN_POINTER_VALUE 0
#define OFS_AT_SHARED_POINTER_PARAMETERS MPI_File fh
#define OFS_AT_SHARED_POINTER_ARGUMENTS fh
#define OFS_AT_SHARED_POINTER_VALUE 0

#define blocking_PARAMETER , MPI_Status *status
#define blocking_ARGUMENT , status
#define nonblocking_PARAMETER , MPI_Request *request
#define nonblocking_ARGUMENT , request
#define split_PARAMETER
#define split_ARGUMENT

#define COUNTED(name, count_type, run, direction, place, collective)                               \
    CALL(name,                                                                                     \
         (place##_PARAMETERS, direction##_BUFFER, count_type count, MPI_Datatype datatype run##_PARAMETER), \
         (place##_ARGUMENTS, buf, count, datatype run##_ARGUMENT),                                 \
         run(own, ((struct ofs_call){direction, place, collective, place##_VALUE, buf, count, datatype}) run##_ARGUMENT))

#if MPI_VERSION >= 4
#define DATA(name, ...) COUNTED(name, int, __VA_ARGS__) COUNTED(name##_c, MPI_Count, __VA_ARGS__)
CALL(get_type_extent_c, (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent), (fh, datatype, extent),
     ofs_get_type_extent(own->file, datatype, (MPI_Aint *)extent))
_Static_assert(sizeof(MPI_Count) == sizeof(MPI_Aint), "an extent is returned as either");
#else
#define DATA(name, ...) COUNTED(name, int, __VA_ARGS__)
#endif

#define END(name, direction)                                                                       \
    CALL(name, (MPI_File fh, direction##_BUFFER, MPI_Status *status), (fh, buf, status),           \
         ofs_split_end(own->file, status))

#define DATA_CALLS(verb, direction)                                                                \
    DATA(verb,                 blocking,    direction, OFS_AT_OWN_POINTER,    false)               \
    DATA(verb##_at,            blocking,    direction, OFS_AT_OFFSET,         false)               \
    DATA(verb##_shared,        blocking,    direction, OFS_AT_SHARED_POINTER, false)               \
    DATA(verb##_all,           blocking,    direction, OFS_AT_OWN_POINTER,    true)                \
    DATA(verb##_at_all,        blocking,    direction, OFS_AT_OFFSET,         true)                \
    DATA(verb##_ordered,       blocking,    direction, OFS_AT_SHARED_POINTER, true)                \
    DATA(i##verb,              nonblocking, direction, OFS_AT_OWN_POINTER,    false)               \
    DATA(i##verb##_at,         nonblocking, direction, OFS_AT_OFFSET,         false)               \
    DATA(i##verb##_shared,     nonblocking, direction, OFS_AT_SHARED_POINTER, false)               \
    DATA(i##verb##_all,        nonblocking, direction, OFS_AT_OWN_POINTER,    true)                \
    DATA(i##verb##_at_all,     nonblocking, direction, OFS_AT_OFFSET,         true)                \
    DATA(verb##_all_begin,     split,       direction, OFS_AT_OWN_POINTER,    true)                \
    DATA(verb##_at_all_begin,  split,       direction, OFS_AT_OFFSET,         true)                \
    DATA(verb##_ordered_begin, split,       direction, OFS_AT_SHARED_POINTER, true)                \
    END(verb##_all_end, direction)                                                                 \
    END(verb##_at_all_end, direction)                                                              \
    END(verb##_ordered_end, direction)

DATA_CALLS(read, OFS_READ)
DATA_CALLS(write, OFS_WRITE)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
