/* The calls on an open file, and on data representations. Those on a file of the host's go on to
 * the host. */
#include "file/calls.h"
#include "face.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
#define OFS_CALL(name, parameters, arguments, action)                                              \
    FACE_WRAPS(MPI_File_##name)                                                                    \
    int PMPI_File_##name parameters                                                                \
    {                                                                                              \
        if (!face_owns(fh = face_resolve(fh)))                                                     \
            return host_PMPI_File_##name() arguments;                                              \
        struct handle *handle = face_find(fh);                                                     \
        struct ofs_file *file = handle ? handle->file : NULL;                                      \
        if (file && handle->guest.venue)                                                           \
            face_note_thread(handle);                                                              \
        return file ? face_raise(handle, action) : face_raise_closed();                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#if MPI_VERSION >= 4
#define OFS_COUNTS(name, ...)                                                                      \
    OFS_COUNTED(name, int, __VA_ARGS__) OFS_COUNTED(name##_c, MPI_Count, __VA_ARGS__)
#else
#define OFS_COUNTS(name, ...) OFS_COUNTED(name, int, __VA_ARGS__)
#endif

OFS_FILE_CALLS

/* No host can use a registered representation in a view, so all of them are ours. */
/* NOLINTBEGIN(bugprone-macro-parentheses): as above */
#define REGISTER(call, conversion, member)                                                         \
    FACE_ALIAS(call)                                                                               \
    int P##call(const char *name, conversion *reader, conversion *writer,                          \
                MPI_Datarep_extent_function *extent, void *state)                                  \
    {                                                                                              \
        struct ofs_datarep datarep = {name, .member = {reader, writer}, .extent = extent,          \
                                      .state = state};                                             \
        return face_raise_on_null(name, ofs_datarep_register(datarep));                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

REGISTER(MPI_Register_datarep, MPI_Datarep_conversion_function, convert)
#if MPI_VERSION >= 4
REGISTER(MPI_Register_datarep_c, MPI_Datarep_conversion_function_c, convert_large)
#endif
