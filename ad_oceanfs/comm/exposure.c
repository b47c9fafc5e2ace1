#include "exposure.h"
#include "../host/world.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_exposure *opened; /* the newest first */

/* Programs do leave files open, and MPICH fails in MPI_Finalize if a window is left. */
static int close_all(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    while (opened)
        ofs_exposure_close(opened);
    return MPI_SUCCESS;
}

static void watch_finalize(void)
{
    ofs_at_finalize(MPI_COMM_SELF, close_all);
}

void ofs_exposure_open(struct ofs_exposure *exposure, void *memory, int bytes, MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    MPI_Errhandler usual;
    MPI_Win window;

    if (PMPI_Comm_get_errhandler(comm, &usual) != MPI_SUCCESS)
        return;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int code = PMPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, comm, &window);
    PMPI_Comm_set_errhandler(comm, usual);
    PMPI_Errhandler_free(&usual);
    if (code != MPI_SUCCESS)
        return;
    PMPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    pthread_once(&once, watch_finalize);
    pthread_mutex_lock(&mutex);
    *exposure = (struct ofs_exposure){window, opened};
    opened = exposure;
    pthread_mutex_unlock(&mutex);
}

void ofs_exposure_close(struct ofs_exposure *exposure)
{
    if (exposure->window == MPI_WIN_NULL)
        return;
    pthread_mutex_lock(&mutex);
    struct ofs_exposure **link = &opened;
    while (*link != exposure)
        link = &(*link)->next;
    *link = exposure->next;
    pthread_mutex_unlock(&mutex);
    PMPI_Win_free(&exposure->window);
    exposure->window = MPI_WIN_NULL;
}

ofs_error ofs_exposure_get(const struct ofs_exposure *exposure, void *copy, int bytes)
{
    MPI_Win window = exposure->window;

    if (PMPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window) != MPI_SUCCESS)
        return ofs_fail(OFS_E_MPI);
    if (PMPI_Get(copy, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, window) == MPI_SUCCESS &&
        PMPI_Win_flush(0, window) == MPI_SUCCESS)
        return OFS_OK;
    PMPI_Win_unlock(0, window);
    return ofs_fail(OFS_E_MPI);
}

ofs_error ofs_exposure_put(const struct ofs_exposure *exposure, const void *copy, int bytes)
{
    int code = PMPI_Put(copy, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, exposure->window);

    return ofs_mpi(code | PMPI_Win_unlock(0, exposure->window));
}
