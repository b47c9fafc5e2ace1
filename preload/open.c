/* The calls that take a name or end a handle. */
#define _GNU_SOURCE
#include "face.h"
#include "file/selection.h"

#include <pthread.h>
#include <stdlib.h>

FACE_WRAPS(MPI_File_open)
FACE_WRAPS(MPI_File_close)
FACE_WRAPS(MPI_File_delete)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int hiders;

/* A host whose ROMIO lacks the driver fails every open while the variable names it. So it names
 * one of the host's for as long as any thread is in such a call; removing it could upset another
 * thread's getenv. Returns whether to call unhide_force. */
static bool hide_force(const char *name)
{
    const char *driver = ofs_other_prefix(name);

    pthread_mutex_lock(&mutex);
    bool hidden = hiders > 0 || (ofs_force() == OFS_FORCED_OURS &&
                                 !setenv(OFS_FORCE, driver ? driver : "ufs:", 1));
    hiders += hidden;
    pthread_mutex_unlock(&mutex);
    return hidden;
}

static int unhide_force(bool hidden, int code)
{
    pthread_mutex_lock(&mutex);
    if (hidden && --hiders == 0 && setenv(OFS_FORCE, OFS_PREFIX, 1) != 0)
        hiders = 1; /* so that it still counts as set */
    pthread_mutex_unlock(&mutex);
    return code;
}

static struct ofs_rules rules(void)
{
    pthread_mutex_lock(&mutex);
    enum ofs_force force = hiders > 0 ? OFS_FORCED_OURS : ofs_force();
    pthread_mutex_unlock(&mutex);
    return (struct ofs_rules){.force = force};
}

int face_host_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *fh)
{
    bool hidden = hide_force(name);

    return unhide_force(hidden, host_PMPI_File_open()(comm, name, amode, info, fh));
}

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct ofs_selection selected = ofs_select(comm, filename, rules());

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
    return face_raise_on_null(selected.path, error);
}

int PMPI_File_close(MPI_File *fh)
{
    if (!fh || !face_owns(*fh))
        return host_PMPI_File_close()(fh);

    struct handle *handle = face_find(*fh);
    if (!handle || !handle->file)
        return face_raise_closed();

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
    struct ofs_selection selected = ofs_select_alone(filename, rules());

    if (selected.ours)
        return face_raise_on_null(selected.path,
                                  selected.error ? selected.error : ofs_delete(selected.path));

    bool hidden = hide_force(filename);
    return unhide_force(hidden, host_PMPI_File_delete()(filename, info));
}
