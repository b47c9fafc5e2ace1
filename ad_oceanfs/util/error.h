/* Errors as plain numbers, which ranks can compare and exchange.
 *
 * An error holds a cause, an errno where a system call failed, and the rank where it happened once
 * ranks have agreed on it. Zero is success. Of two errors, the larger is the one reported. */
#ifndef OFS_ERROR_H
#define OFS_ERROR_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t ofs_error;

/* X(name, MPI error class, text). A system call's class comes from its errno where it can. */
#define OFS_CAUSES(X)                                                                              \
    X(CLOSE, IO, "cannot close")                                                                   \
    X(DELETE, IO, "cannot delete")                                                                 \
    X(SYNC, IO, "cannot sync")                                                                     \
    X(LOCK, IO, "cannot lock")                                                                     \
    X(STAT, IO, "cannot get the size")                                                             \
    X(RESIZE, IO, "cannot resize")                                                                 \
    X(PREALLOCATE, IO, "cannot preallocate")                                                       \
    X(READ, IO, "cannot read")                                                                     \
    X(WRITE, IO, "cannot write")                                                                   \
    X(TRUNCATED, IO, "the file was cut short while it was being written")                          \
    X(SHARED_POINTER, IO, "cannot keep the shared file pointer beside it")                         \
    X(GROUP, IO, "cannot join the group lock")                                                     \
    X(STRIPING, IO, "a part of the layout that was asked for is refused, and left to the default") \
    X(OPEN, IO, "cannot open")                                                                     \
    X(MEMORY, NO_MEM, "out of memory")                                                             \
    X(MPI, INTERN, "an MPI call failed inside the driver")                                         \
    X(COMMUNICATOR, OTHER, "the MPI library has no communicator to spare")                         \
    X(DEVICE, BUFFER, "the MPI library cannot copy the buffer to or from device memory")           \
    X(DATAREP_FAILED, CONVERSION, "the data representation's conversion function failed")          \
    X(DATAREP_EXTENT, CONVERSION,                                                                  \
      "the data representation's extent function failed, or gave an extent that cannot be used")   \
    X(CONVERSION, CONVERSION, "a value does not fit its external32 size")                          \
    X(NO_EXTERNAL, TYPE, "the datatype has no external32 form")                                    \
    X(BAD_TYPE, TYPE, "the datatype is null, uncommitted or of an unknown kind")                   \
    X(TOO_DEEP, TYPE, "the datatype is nested more than 1024 deep")                                \
    X(TOO_FAR, ARG, "an offset or size is past the limit of 2^62 bytes")                           \
    X(VIEW_NEGATIVE, IO, "the filetype has a negative displacement")                               \
    X(VIEW_ORDER, IO, "the filetype's displacements decrease; they must be nondecreasing")         \
    X(VIEW_OVERLAP, IO, "the filetype has overlapping regions, but the file is writable")          \
    X(VIEW_ETYPE, ARG, "the filetype is not made of whole etypes")                                 \
    X(VIEW_NULL, ARG, "the etype or filetype is null")                                             \
    X(VIEW_EMPTY, ARG, "the view selects no bytes, so there is nowhere to write")                  \
    X(DISPLACEMENT, ARG,                                                                           \
      "the displacement must not be negative, and is MPI_DISPLACEMENT_CURRENT in sequential mode " \
      "only")                                                                                      \
    X(DATAREP, UNSUPPORTED_DATAREP,                                                                \
      "the data representation is not native, internal, external32 or a registered one")           \
    X(DATAREP_NAME, ARG, "the name of a data representation is empty or too long")                 \
    X(DUP_DATAREP, DUP_DATAREP, "a data representation of this name exists")                       \
    X(PARTIAL_ETYPE, IO, "the data is not a whole number of etypes")                               \
    X(COUNT, COUNT, "the count is negative")                                                       \
    X(NEGATIVE, ARG, "the offset or size is negative")                                             \
    X(WHENCE, ARG, "whence is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END")                     \
    X(NULL_ARGUMENT, ARG, "an argument is a null pointer")                                         \
    X(INFO, INFO, "the info object is not valid")                                                  \
    X(CLOSED, FILE, "the handle is that of a closed file")                                         \
    X(HANDLER, ARG, "the error handler is null, or not one for files")                             \
    X(OTHER_DRIVER, NOT_SAME,                                                                      \
      "some ranks ask for this driver, and others for another by the name's prefix")               \
    X(VIEWS_DIFFER, NOT_SAME, "ranks passed different data representations or extents of etype")   \
    X(PREFIXED_NETCDF, FILE_EXISTS,                                                                \
      "it exists, and PnetCDF does not see that behind oceanfs:; drop the prefix and set "         \
      "OCEANFS_FILES")                                                                             \
    X(NOT_SAME, NOT_SAME, "ranks passed different arguments")                                      \
    X(AMODE, AMODE, "the access mode is not a legal combination")                                  \
    X(READ_ONLY, READ_ONLY, "the file is open read-only")                                          \
    X(WRITE_ONLY, ACCESS, "the file is open write-only")                                           \
    X(SEQUENTIAL, UNSUPPORTED_OPERATION, "the file is open in sequential mode")                    \
    X(SPLIT_ACTIVE, IO, "a split collective is already active")                                    \
    X(SPLIT_NONE, IO, "no split collective is active")                                             \
    X(HOST_LOCKS, UNSUPPORTED_OPERATION,                                                           \
      "this mount's locks do not hold across the job's hosts, and atomic mode and the shared "     \
      "pointer need them")                                                                         \
    X(ATOMIC_GROUP, UNSUPPORTED_OPERATION,                                                         \
      "atomic mode is not possible under a group lock; set oceanfs_group_lock=automatic")

#define OFS_CAUSE_NAME(name, class, text) OFS_E_##name,
enum ofs_cause {
    OFS_OK,
    OFS_CAUSES(OFS_CAUSE_NAME)
};

static inline ofs_error ofs_fail_errno(enum ofs_cause cause, int number)
{
    return (ofs_error)cause << 48 | (ofs_error)(number & 0xffff) << 32;
}

static inline ofs_error ofs_fail(enum ofs_cause cause)
{
    return ofs_fail_errno(cause, 0);
}

/* Of a system call that returns a negative number and sets errno. */
static inline ofs_error ofs_outcome(long result, enum ofs_cause cause)
{
    return result < 0 ? ofs_fail_errno(cause, errno) : OFS_OK;
}

static inline ofs_error ofs_error_on_rank(ofs_error error, int rank)
{
    return error && !(uint32_t)error ? error | (rank + 1) : error;
}

static inline enum ofs_cause ofs_error_cause(ofs_error error)
{
    return (enum ofs_cause)(error >> 48);
}

static inline int ofs_error_errno(ofs_error error)
{
    return (int)(error >> 32 & 0xffff);
}

static inline ofs_error ofs_first_error(ofs_error earlier, ofs_error later)
{
    return earlier ? earlier : later;
}

/* MPICH keeps 255 characters of a message, so a long path loses its head. */
enum {
    OFS_MESSAGE_BYTES = 240
};

void ofs_error_message(ofs_error error, const char *path, char message[OFS_MESSAGE_BYTES]);

#endif
