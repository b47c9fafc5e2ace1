#define _POSIX_C_SOURCE 200809L
#include "wait.h"

#include <sched.h>

static bool (*_Atomic background)(void);

void ofs_set_background(bool (*advance)(void))
{
    background = advance;
}

bool ofs_progress(void)
{
    bool (*advance)(void) = background;

    return advance && advance();
}

void ofs_idle(MPI_Comm comm)
{
    int found;

    /* Another rank may be held up by a message of the program's that we have yet to move. */
    PMPI_Iprobe(MPI_ANY_SOURCE, OFS_TAG_REPORT, comm, &found, MPI_STATUS_IGNORE);
    sched_yield();
    ofs_progress();
}

int ofs_await(MPI_Request *request)
{
    int done = false, code;

    while ((code = PMPI_Test(request, &done, MPI_STATUS_IGNORE)) == MPI_SUCCESS && !done)
        ofs_progress();
    return code;
}

void ofs_wait(struct ofs_comm *comm, bool (*poll)(void *), void *state)
{
    /* A poll of shared memory takes nanoseconds, and one of the network microseconds. */
    const int patience = comm->topology->node.count == 1 ? 2000 : 4;
    enum ofs_phase outer = ofs_enter(comm->stats, OFS_T_WAIT);
    uint64_t allreduces = comm->topology->allreduces;

    for (int polls = 0; !poll(state);) {
        if (allreduces != comm->topology->allreduces) {
            allreduces = comm->topology->allreduces;
            polls = 0;
        } else if (polls < patience) {
            polls++;
        } else {
            ofs_idle(comm->mpi);
        }
    }
    ofs_enter(comm->stats, outer);
}
