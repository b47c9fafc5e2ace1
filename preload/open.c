/* The calls that take a name or end a handle. */
#include "face.h"
#include "util/notice.h"

FACE_ALIAS(MPI_File_open)
FACE_WRAPS(MPI_File_close)
FACE_ALIAS(MPI_File_delete)

#define PATIENCE_SECONDS 25

/* A rank without liboceanfs never votes. MPI gives no way to tell it from one that is only late. */
static void suspect_absence(double seconds)
{
    if (seconds > PATIENCE_SECONDS)
        ofs_notice(false, NULL,
                   "MPI_File_open is still waiting for other ranks. If they are only late, it goes "
                   "on when they come. "
                   "If one lacks liboceanfs it never will; start every program of the job with "
                   "oceanfs-run");
}

static bool is_whole_job(MPI_Comm comm)
{
    int initialized = false, likeness = MPI_UNEQUAL;

    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized &&
           PMPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness) == MPI_SUCCESS &&
           likeness != MPI_UNEQUAL;
}

/* Once all the job's ranks have voted, waiting for one of them is no cause for a warning. */
static struct ofs_selection select_together(MPI_Comm comm, const char *name, int amode)
{
    static atomic_int known_ranks;
    struct ofs_rules rules = face_rules();
    int size = 0;

    if (comm == MPI_COMM_NULL || PMPI_Comm_size(comm, &size) != MPI_SUCCESS)
        return (struct ofs_selection){0};
    /* A larger communicator has ranks that were spawned or connected. */
    rules.had_prefix = face_had_prefix(name);
    rules.waiting = size > known_ranks ? suspect_absence : NULL;

    struct ofs_selection selected = ofs_select(comm, name, amode, rules);
    if (!known_ranks && is_whole_job(comm))
        known_ranks = size;
    return selected;
}

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct ofs_selection selected = select_together(comm, filename, amode);

    if (!selected.ours)
        return face_host_open(comm, filename, amode, info, fh);

    struct handle *handle = face_new_handle(selected.path ? selected.path : "");
    ofs_error error = selected.error ? selected.error
                                     : ofs_open(comm, fh ? selected.path : NULL, amode, info,
                                                face_abilities(), handle ? &handle->file : NULL);
    if (fh)
        *fh = handle && !error ? handle->fh : MPI_FILE_NULL;
    if (error)
        face_free_handle(handle);
    else
        face_invite(handle, comm);
    return face_raise_on_null(selected.path, error);
}

int PMPI_File_close(MPI_File *fh)
{
    if (!fh || !face_owns(*fh))
        return host_PMPI_File_close()(fh);

    struct handle *handle = face_find(*fh);
    if (!handle || !handle->file)
        return face_raise_closed();
    face_dismiss(handle);

    ofs_error error = ofs_close(handle->file);
    /* The error handler may still make calls with the handle. */
    handle->file = NULL;

    int code = face_raise(handle, error);
    face_free_handle(handle);
    *fh = MPI_FILE_NULL;
    return code;
}

int PMPI_File_delete(const char *filename, MPI_Info info)
{
    struct ofs_selection selected = ofs_select_alone(filename, face_rules());

    if (selected.ours)
        return face_raise_on_null(selected.path,
                                  selected.error ? selected.error : ofs_delete(selected.path));
    return face_host_delete(filename, info);
}
