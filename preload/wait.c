/* An MPI library raises the error of a generalized request on a communicator, and MPICH turns it
 * into MPI_ERR_OTHER. These wrappers keep ours from it, and return the true code. They also poll,
 * which MPI_Request_get_status does not. */
#undef PMPI_Test
#undef PMPI_Testall
#undef PMPI_Wait
#include "face.h"

/* Where a request's failure goes while this thread is in one of the wrappers. */
static _Thread_local int *caught;

int face_request_failed(int code)
{
    if (!caught)
        return code;
    *caught = code;
    return MPI_SUCCESS;
}

/* One of `count` completed requests has failed, and the host has returned `code` for the others. */
static int put_in_statuses(int code, int count, MPI_Status *statuses)
{
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; i++) {
        if (code == MPI_SUCCESS)
            statuses[i].MPI_ERROR = MPI_SUCCESS;
        if (statuses[i].MPI_ERROR == MPI_SUCCESS && statuses[i].MPI_TAG == OFS_REQUEST_TAG) {
            statuses[i].MPI_ERROR = statuses[i].MPI_SOURCE;
            /* A send leaves the tag as it finds it, and the program may use this status again. */
            statuses[i].MPI_TAG = MPI_UNDEFINED;
        }
    }
    return code == MPI_SUCCESS ? MPI_ERR_IN_STATUS : code;
}

/* `result` may use `code`, the host's, and `failure`, that of our request. */
#define WRAP(name, parameters, result, ...)                                                        \
    FACE_WRAPS(name)                                                                               \
    int P##name parameters                                                                         \
    {                                                                                              \
        int failure = MPI_SUCCESS, *outer = caught;                                                \
        ofs_progress();                                                                            \
        caught = &failure;                                                                         \
        int code = host_P##name()(__VA_ARGS__);                                                    \
        caught = outer;                                                                            \
        return failure == MPI_SUCCESS ? code : (result);                                           \
    }

#define ONE(name, parameters, ...) WRAP(name, parameters, failure, __VA_ARGS__, status)
#define MANY(name, parameters, completed, ...)                                                     \
    WRAP(name, parameters, (completed) > 0 ? put_in_statuses(code, completed, statuses) : code,    \
         __VA_ARGS__, statuses)

/* clang-format off */
ONE(MPI_Wait, (MPI_Request *request, MPI_Status *status), request)
ONE(MPI_Test, (MPI_Request *request, int *flag, MPI_Status *status), request, flag)
ONE(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status), request, flag)
ONE(MPI_Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status), count, requests, index)
ONE(MPI_Testany, (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status),
    count, requests, index, flag)
MANY(MPI_Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]), count, count, requests)
MANY(MPI_Testall, (int count, MPI_Request requests[], int *flag, MPI_Status statuses[]),
     *flag || code != MPI_SUCCESS ? count : 0, count, requests, flag)
MANY(MPI_Waitsome, (int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]),
     *done, count, requests, done, indices)
MANY(MPI_Testsome, (int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]),
     *done, count, requests, done, indices)
/* clang-format on */

/* The engine is compiled with these names for the three that it calls. It waits in the middle of
 * its own turns, where no other may start. */
__typeof__(PMPI_Test) face_test;
__typeof__(PMPI_Testall) face_testall;
__typeof__(PMPI_Wait) face_wait;

int face_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return host_PMPI_Test()(request, flag, status);
}

int face_testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[])
{
    return host_PMPI_Testall()(count, requests, flag, statuses);
}

int face_wait(MPI_Request *request, MPI_Status *status)
{
    return host_PMPI_Wait()(request, status);
}
