#include "warn.h"
#include "../util/notice.h"
#include "host.h"

void ofs_warn(int rank, const char *topic, const char *text)
{
    int initialized = false, job_size = 0;

    if (rank != 0)
        return;
    /* A program that uses only sessions has no MPI_COMM_WORLD. */
    if (PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized)
        PMPI_Comm_size(MPI_COMM_WORLD, &job_size);
    ofs_notice(job_size <= 1, topic, text);
}
