/* MPI-IO, as a face calls it. A face only translates handles and errors.
 *
 * Calls follow the MPI calls of like name. A collective call returns the same error on all ranks,
 * and a rank that finds an error stays in the call to say so. Any thread may call. */
#ifndef OFS_OCEANFS_H
#define OFS_OCEANFS_H

#include "../comm/wait.h"
#include "../datatype/datarep.h"
#include "../host/error_class.h"
#include "../report/version.h"

#define OFS_DRIVER_NAME                                                                            \
    "OCEANFS: block-aligned collective I/O for OceanFS and POSIX file systems, " OFS_VERSION
#define OFS_PREFIX "oceanfs:"

struct ofs_file;

enum ofs_place {
    OFS_AT_OFFSET,
    OFS_AT_OWN_POINTER,
    OFS_AT_SHARED_POINTER, /* in rank order, if the call is collective */
};

/* A read or a write. */
struct ofs_call {
    enum ofs_direction direction;
    enum ofs_place place;
    bool collective;
    MPI_Offset offset;
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
};

struct ofs_view_call {
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    const char *datarep;
    MPI_Info info;
};

/* What only a face can do. */
struct ofs_face {
    /* Whether the MPI library calls us while it waits for a request. */
    bool defers;
    /* Makes the MPI error code that a request fails with. */
    int (*make_code)(ofs_error error, const char *name);
    /* Has the library call ofs_progress in all its waits, until that finds no work. Returns whether
     * it will. */
    bool (*keep_moving)(void);
    /* A library raises a failed request on a communicator too, which by default ends the job. This
     * keeps it from that, and returns the code for the request's query function. */
    int (*request_failed)(int code);
    /* Calls on `comm` return their errors. The engine itself needs no committed type. */
    bool (*is_committed)(MPI_Datatype type, MPI_Comm comm);
    /* Whether it calls ofs_release. */
    bool releases;
    /* Whether the library allows threads, though MPI_Query_thread does not say so. */
    bool adds_threads;
};

/* The file gets a duplicate of `comm`. A rank that was given a null pointer takes part with a null
 * `name`, and one without memory for its handle with a null `opened`. */
ofs_error ofs_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, struct ofs_face face,
                   struct ofs_file **opened);
ofs_error ofs_close(struct ofs_file *file);
ofs_error ofs_delete(const char *name);

ofs_error ofs_set_info(struct ofs_file *file, MPI_Info info);
ofs_error ofs_get_info(struct ofs_file *file, MPI_Info *info);
ofs_error ofs_get_amode(const struct ofs_file *file, int *amode);
ofs_error ofs_get_group(const struct ofs_file *file, MPI_Group *group);

/* The old view stays if the new one is refused. */
ofs_error ofs_set_view(struct ofs_file *file, const struct ofs_view_call *call);
ofs_error ofs_get_view(struct ofs_file *file, MPI_Offset *displacement, MPI_Datatype *etype,
                       MPI_Datatype *filetype, char *datarep);
ofs_error ofs_get_type_extent(struct ofs_file *file, MPI_Datatype type, MPI_Aint *extent);
ofs_error ofs_get_byte_offset(struct ofs_file *file, MPI_Offset position, MPI_Offset *offset);

ofs_error ofs_seek(struct ofs_file *file, MPI_Offset offset, int whence);
ofs_error ofs_seek_shared(struct ofs_file *file, MPI_Offset offset, int whence);
ofs_error ofs_get_position(struct ofs_file *file, MPI_Offset *position);
ofs_error ofs_get_position_shared(struct ofs_file *file, MPI_Offset *position);

ofs_error ofs_sync(struct ofs_file *file);
ofs_error ofs_set_size(struct ofs_file *file, MPI_Offset bytes);
ofs_error ofs_preallocate(struct ofs_file *file, MPI_Offset bytes);
ofs_error ofs_get_size(struct ofs_file *file, MPI_Offset *bytes);
ofs_error ofs_get_atomicity(struct ofs_file *file, int *atomic);
ofs_error ofs_set_atomicity(struct ofs_file *file, bool atomic);

ofs_error ofs_access(struct ofs_file *file, const struct ofs_call *call, MPI_Status *status);
ofs_error ofs_split_begin(struct ofs_file *file, const struct ofs_call *call);
ofs_error ofs_split_end(struct ofs_file *file, MPI_Status *status);

/* A failed request's status has this tag, which no message can have, and its code as the source. */
#define OFS_REQUEST_TAG (-172)

/* Never waits for another rank. If the call fails in the background, completing the request calls
 * the error handler of `handle`. Where a rank could hold up the others, each does its own I/O. */
ofs_error ofs_start(struct ofs_file *file, MPI_File handle, const struct ofs_call *call,
                    MPI_Request *request);

/* Before the program communicates: stores the independent writes that another rank could miss.
 * `comm` is the call's, or null, and tells the engine's own messages apart. */
void ofs_release(MPI_Comm comm);
bool ofs_needs_release(void);

struct ofs_holding {
    int64_t id; /* the same on all ranks; 0 if the file has nothing to share, ever */
    int64_t collectives;
    bool wants_to_share;
};

struct ofs_holding ofs_holding(struct ofs_file *file);

/* Collective, after equally many `collectives` on all ranks. Makes a two-phase write of what needs
 * release. After a failure it still does need it. */
void ofs_share(struct ofs_file *file);

/* Before MPI_Abort. */
void ofs_linger(void);

/* Before MPI_Finalize, in which MPICH stops taking its locks before it calls anyone back. */
void ofs_before_finalize(void);

#endif
