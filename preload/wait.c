/* MPICH turns the error of every generalized request into MPI_ERR_OTHER. Ours carry their true code
 * in their status, and these wrappers put it back. They also poll, which MPI_Request_get_status
 * does not. */
#include "face.h"

#ifdef MPICH_VERSION
static int true_code(int code, const MPI_Status *status)
{
    return code != MPI_SUCCESS && status->MPI_TAG == OFS_REQUEST_TAG ? status->MPI_SOURCE : code;
}

static int mend_all(int code, const int *count, MPI_Status *statuses)
{
    int class = MPI_SUCCESS;

    if (code != MPI_SUCCESS && statuses != MPI_STATUSES_IGNORE)
        PMPI_Error_class(code, &class);
    for (int i = 0; class == MPI_ERR_IN_STATUS && i < *count; i++)
        if (statuses[i].MPI_ERROR != MPI_ERR_PENDING)
            statuses[i].MPI_ERROR = true_code(statuses[i].MPI_ERROR, &statuses[i]);
    return code;
}

#define ONE(name, parameters, ...)                                                                 \
    FACE_HOST(name)                                                                                \
    int name parameters                                                                            \
    {                                                                                              \
        MPI_Status spare = {0};                                                                    \
        MPI_Status *used = status == MPI_STATUS_IGNORE ? &spare : status;                          \
        ofs_progress();                                                                            \
        int code = host_##name()(__VA_ARGS__, used);                                               \
        return used ? true_code(code, used) : code;                                                \
    }

#define MANY(name, parameters, filled, ...)                                                        \
    FACE_HOST(name)                                                                                \
    int name parameters                                                                            \
    {                                                                                              \
        return mend_all(host_##name()(__VA_ARGS__, statuses), filled, statuses);                   \
    }

/* clang-format off */
ONE(MPI_Wait, (MPI_Request *request, MPI_Status *status), request)
ONE(MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status), request, flag)
ONE(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status), request, flag)
ONE(MPI_Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status), count, requests, index)
ONE(MPI_Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status),
    count, requests, index, flag)
MANY(MPI_Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]), &count, count, requests)
MANY(MPI_Testall, (int count, MPI_Request requests[], int *flag, MPI_Status statuses[]),
     &count, count, requests, flag)
MANY(MPI_Waitsome, (int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]),
     done, count, requests, done, indices)
MANY(MPI_Testsome, (int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]),
     done, count, requests, done, indices)
/* clang-format on */
#endif
