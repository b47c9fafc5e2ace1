#include "exposure.h"
#include "../host/collectives.h"
#include "../host/world.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

struct ofs_exposure {
    struct ofs_count count;
    MPI_Win window;
    LIST_ENTRY(ofs_exposure) link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ofs_exposure) opened; /* the newest first */

/* Only a file of all ranks that finds it free on each may use this one. */
static struct ofs_exposure kept = {.window = MPI_WIN_NULL};
static atomic_bool is_taken;

static void destroy(struct ofs_exposure *exposure)
{
    pthread_mutex_lock(&mutex);
    LIST_REMOVE(exposure, link);
    pthread_mutex_unlock(&mutex);
    PMPI_Win_free(&exposure->window);
}

/* MPICH fails in MPI_Finalize if a window is left. */
static int close_all(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    while (!LIST_EMPTY(&opened))
        destroy(LIST_FIRST(&opened));
    return MPI_SUCCESS;
}

static void watch_finalize(void)
{
    ofs_at_finalize(MPI_COMM_SELF, close_all);
}

static bool create(struct ofs_exposure *exposure, MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    MPI_Win window;

    if (PMPI_Win_create(&exposure->count, sizeof exposure->count, 1, MPI_INFO_NULL, comm,
                        &window) != MPI_SUCCESS)
        return false;
    PMPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    pthread_once(&once, watch_finalize);
    pthread_mutex_lock(&mutex);
    exposure->window = window;
    LIST_INSERT_HEAD(&opened, exposure, link);
    pthread_mutex_unlock(&mutex);
    return true;
}

struct ofs_exposure *ofs_exposure_open(MPI_Comm comm)
{
    bool took = ofs_is_world(comm) && !atomic_exchange(&is_taken, true);

    if (ofs_true_on_all(took, comm) && (kept.window != MPI_WIN_NULL || create(&kept, comm)))
        return &kept;
    if (took)
        is_taken = false;

    struct ofs_exposure *exposure = calloc(1, sizeof *exposure);
    if (ofs_true_on_all(exposure != NULL, comm) && exposure && create(exposure, comm))
        return exposure;
    free(exposure);
    return NULL;
}

void ofs_exposure_close(struct ofs_exposure *exposure)
{
    if (exposure == &kept) {
        is_taken = false;
    } else if (exposure) {
        if (exposure->window != MPI_WIN_NULL)
            destroy(exposure);
        free(exposure);
    }
}

ofs_error ofs_exposure_advance(const struct ofs_exposure *exposure, struct ofs_step *step)
{
    struct ofs_count count;
    MPI_Win window = exposure->window;
    const int bytes = sizeof count;

    if (PMPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window) != MPI_SUCCESS)
        return ofs_fail(OFS_E_MPI);

    ofs_error error = ofs_mpi(PMPI_Get(&count, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, window));
    if (!error && !(error = ofs_mpi(PMPI_Win_flush(0, window))) &&
        !(error = ofs_count_advance(&count, step)))
        error = ofs_mpi(PMPI_Put(&count, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, window));
    return ofs_first_error(error, ofs_mpi(PMPI_Win_unlock(0, window)));
}
