#define _POSIX_C_SOURCE 200809L
#include "wait.h"

#include <sched.h>
#include <time.h>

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

/* A rank that has long had nothing to do is waiting for the storage. It leaves its core to the
 * workers, in naps that are short beside the time that it has waited already. */
static void rest(double idle_since)
{
    const double long_seconds = 2e-3, longest_nap = 5e-4;
    double idle = ofs_now() - idle_since;

    if (idle > long_seconds) {
        double nap = idle / 32 < longest_nap ? idle / 32 : longest_nap;
        nanosleep(&(struct timespec){.tv_nsec = (long)(nap * 1e9)}, NULL);
    }
}

void ofs_wait(struct ofs_comm *comm, bool (*poll)(void *), void *state)
{
    /* A poll of shared memory takes nanoseconds, and one of the network microseconds. */
    const int patience = ofs_all_share_memory(comm->topology) ? 2000 : 4;
    enum ofs_phase outer = ofs_enter(comm->stats, OFS_T_WAIT);
    uint64_t activity = comm->activity;
    double idle_since = 0;

    for (int polls = 0; !poll(state);) {
        if (activity != comm->activity) {
            activity = comm->activity;
            polls = 0;
        } else if (polls < patience) {
            idle_since = ++polls == patience ? ofs_now() : 0;
        } else {
            ofs_idle(comm->mpi);
            rest(idle_since);
        }
    }
    ofs_enter(comm->stats, outer);
}
