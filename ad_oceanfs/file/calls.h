/* Every MPI_File_ call that takes an open file and leaves it open, as one row each.
 *
 * A face expands OFS_FILE_CALLS, having defined:
 *
 *   OFS_CALL(name, parameters, arguments, action)  `action` gives an ofs_error, from `fh` and
 * `file` OFS_COUNTS(name, ...)  OFS_COUNTED(name, type, ...) for each type of count that it takes
 */
#ifndef OFS_CALLS_H
#define OFS_CALLS_H

#include "oceanfs.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
/* clang-format off */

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

#define OFS_WAITS_PARAMETER , MPI_Status *status
#define OFS_WAITS_ARGUMENT , status
#define OFS_WAITS_ACTION(call) ofs_access(file, &call, status)
#define OFS_STARTS_PARAMETER , MPI_Request *request
#define OFS_STARTS_ARGUMENT , request
#define OFS_STARTS_ACTION(call) ofs_start(file, fh, &call, request)
#define OFS_BEGINS_PARAMETER
#define OFS_BEGINS_ARGUMENT
#define OFS_BEGINS_ACTION(call) ofs_split_begin(file, &call)

#define OFS_COUNTED(name, count_type, kind, direction, place, collective)                          \
    OFS_CALL(name,                                                                                 \
             (place##_PARAMETERS, direction##_BUFFER, count_type count, MPI_Datatype datatype kind##_PARAMETER), \
             (place##_ARGUMENTS, buf, count, datatype kind##_ARGUMENT),                            \
             kind##_ACTION(((struct ofs_call){direction, place, collective, place##_VALUE, buf, count, datatype})))

#define OFS_END(name, direction)                                                                   \
    OFS_CALL(name, (MPI_File fh, direction##_BUFFER, MPI_Status *status), (fh, buf, status),       \
             ((void)buf, ofs_split_end(file, status)))

#define OFS_DATA_CALLS(verb, direction)                                                            \
    OFS_COUNTS(verb,                 OFS_WAITS,  direction, OFS_AT_OWN_POINTER,    false)          \
    OFS_COUNTS(verb##_at,            OFS_WAITS,  direction, OFS_AT_OFFSET,         false)          \
    OFS_COUNTS(verb##_shared,        OFS_WAITS,  direction, OFS_AT_SHARED_POINTER, false)          \
    OFS_COUNTS(verb##_all,           OFS_WAITS,  direction, OFS_AT_OWN_POINTER,    true)           \
    OFS_COUNTS(verb##_at_all,        OFS_WAITS,  direction, OFS_AT_OFFSET,         true)           \
    OFS_COUNTS(verb##_ordered,       OFS_WAITS,  direction, OFS_AT_SHARED_POINTER, true)           \
    OFS_COUNTS(i##verb,              OFS_STARTS, direction, OFS_AT_OWN_POINTER,    false)          \
    OFS_COUNTS(i##verb##_at,         OFS_STARTS, direction, OFS_AT_OFFSET,         false)          \
    OFS_COUNTS(i##verb##_shared,     OFS_STARTS, direction, OFS_AT_SHARED_POINTER, false)          \
    OFS_COUNTS(i##verb##_all,        OFS_STARTS, direction, OFS_AT_OWN_POINTER,    true)           \
    OFS_COUNTS(i##verb##_at_all,     OFS_STARTS, direction, OFS_AT_OFFSET,         true)           \
    OFS_COUNTS(verb##_all_begin,     OFS_BEGINS, direction, OFS_AT_OWN_POINTER,    true)           \
    OFS_COUNTS(verb##_at_all_begin,  OFS_BEGINS, direction, OFS_AT_OFFSET,         true)           \
    OFS_COUNTS(verb##_ordered_begin, OFS_BEGINS, direction, OFS_AT_SHARED_POINTER, true)           \
    OFS_END(verb##_all_end, direction)                                                             \
    OFS_END(verb##_at_all_end, direction)                                                          \
    OFS_END(verb##_ordered_end, direction)

#if MPI_VERSION >= 4
_Static_assert(sizeof(MPI_Count) == sizeof(MPI_Aint), "an extent is returned as either");
#define OFS_LARGE_EXTENT_CALL                                                                      \
    OFS_CALL(get_type_extent_c, (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent),           \
             (fh, datatype, extent), ofs_get_type_extent(file, datatype, (MPI_Aint *)extent))
#else
#define OFS_LARGE_EXTENT_CALL
#endif

/* A call whose one other argument goes to the engine's function of the same name. */
#define OFS_PLAIN(name, type, argument)                                                            \
    OFS_CALL(name, (MPI_File fh, type argument), (fh, argument), ofs_##name(file, argument))

#define OFS_FILE_CALLS                                                                             \
    OFS_PLAIN(get_amode, int *, amode)                                                             \
    OFS_PLAIN(get_group, MPI_Group *, group)                                                       \
    OFS_PLAIN(get_info, MPI_Info *, info_used)                                                     \
    OFS_PLAIN(set_info, MPI_Info, info)                                                            \
    OFS_PLAIN(get_size, MPI_Offset *, size)                                                        \
    OFS_PLAIN(set_size, MPI_Offset, size)                                                          \
    OFS_PLAIN(preallocate, MPI_Offset, size)                                                       \
    OFS_PLAIN(get_atomicity, int *, flag)                                                          \
    OFS_PLAIN(set_atomicity, int, flag)                                                            \
    OFS_PLAIN(get_position, MPI_Offset *, offset)                                                  \
    OFS_PLAIN(get_position_shared, MPI_Offset *, offset)                                           \
    OFS_CALL(sync, (MPI_File fh), (fh), ofs_sync(file))                                            \
    OFS_CALL(seek, (MPI_File fh, MPI_Offset offset, int whence), (fh, offset, whence),             \
             ofs_seek(file, offset, whence))                                                       \
    OFS_CALL(seek_shared, (MPI_File fh, MPI_Offset offset, int whence), (fh, offset, whence),      \
             ofs_seek_shared(file, offset, whence))                                                \
    OFS_CALL(set_view,                                                                             \
             (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, MPI_Info info), \
             (fh, disp, etype, filetype, datarep, info),                                           \
             ofs_set_view(file, &(struct ofs_view_call){disp, etype, filetype, datarep, info}))    \
    OFS_CALL(get_view,                                                                             \
             (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep), \
             (fh, disp, etype, filetype, datarep), ofs_get_view(file, disp, etype, filetype, datarep)) \
    OFS_CALL(get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp),                  \
             (fh, offset, disp), ofs_get_byte_offset(file, offset, disp))                          \
    OFS_CALL(get_type_extent, (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent),              \
             (fh, datatype, extent), ofs_get_type_extent(file, datatype, extent))                  \
    OFS_LARGE_EXTENT_CALL                                                                          \
    OFS_DATA_CALLS(read, OFS_READ)                                                                 \
    OFS_DATA_CALLS(write, OFS_WRITE)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
