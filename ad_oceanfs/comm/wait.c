#include "wait.h"
#include "../util/thread.h"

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
        if (ofs_progress())
            ofs_give_way();
    return code;
}

/* A rank that has long had nothing to do is waiting for the storage. It leaves its core to the
 * workers, in naps that are short beside the time that it has waited already. */
static void rest(double idle_since)
{
    const double long_seconds = 2e-3, longest_nap = 5e-4;
    double idle = ofs_now() - idle_since;

    if (idle > long_seconds)
        ofs_sleep(idle / 32 < longest_nap ? idle / 32 : longest_nap);
}

void ofs_wait(MPI_Comm comm, bool in_memory, enum ofs_poll (*poll)(void *), void *state)
{
    /* A poll of shared memory takes nanoseconds, and one of the network microseconds. */
    const int patience = in_memory ? 2000 : 4;
    double idle_since = 0;
    int polls = 0;

    for (enum ofs_poll found; (found = poll(state)) != OFS_DONE;) {
        if (found == OFS_MOVED) {
            polls = 0;
        } else if (polls < patience) {
            idle_since = ++polls == patience ? ofs_now() : 0;
        } else {
            ofs_idle(comm);
            rest(idle_since);
        }
    }
}
