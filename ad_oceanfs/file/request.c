#include "request.h"
#include "handles.h"

#include <stdlib.h>

/* MPI 5's standard ABI has numbers in place of Fortran handles, but not inside MPICH. */
#if defined(MPI_ABI_VERSION) && !defined(BUILD_MPI_ABI)
#define PMPI_File_c2f PMPI_File_toint
#define PMPI_File_f2c PMPI_File_fromint
#endif

typedef int start_function(MPI_Grequest_query_function *, MPI_Grequest_free_function *,
                           MPI_Grequest_cancel_function *, int (*)(void *, MPI_Status *),
                           int (*)(int, void **, double, MPI_Status *), void *, MPI_Request *);

#if defined(BUILD_MPI_ABI)
static start_function *const start_polled = NULL;
#elif defined(MPICH_VERSION)
static start_function *const start_polled = PMPIX_Grequest_start;
#else
extern start_function MPIX_Grequest_start __attribute__((weak));
static start_function *const start_polled = MPIX_Grequest_start;
#endif

struct ofs_request {
    MPI_Request handle;
    MPI_Comm comm;
    int file;                     /* this form becomes null if the program closes the file first */
    const struct ofs_file *owner; /* until it is finished */
    uint64_t owner_id;
    int (*tell_library)(int code);
    ofs_error error;
    int code;
    bool raised; /* or there is no file to raise an error on */
    int64_t bytes;
    atomic_bool finished;
    atomic_int users; /* the engine and the program, which may free it early */
};

void ofs_status_set(MPI_Status *status, int64_t bytes)
{
    if (status && status != MPI_STATUS_IGNORE)
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes);
}

static void raise_once(struct ofs_request *request)
{
    MPI_File file = request->raised ? MPI_FILE_NULL : PMPI_File_f2c(request->file);

    request->raised = true;
    if (file != MPI_FILE_NULL)
        PMPI_File_call_errhandler(file, request->code);
}

static int query(void *state, MPI_Status *status)
{
    struct ofs_request *request = state;
    bool failed = request->code != MPI_SUCCESS;

    if (failed)
        raise_once(request);
    ofs_status_set(status, request->bytes);
    PMPI_Status_set_cancelled(status, false);
    status->MPI_SOURCE = request->code;
    status->MPI_TAG = failed ? OFS_REQUEST_TAG : MPI_UNDEFINED;
    status->MPI_ERROR = failed ? request->tell_library(request->code) : MPI_SUCCESS;
    return status->MPI_ERROR;
}

static int release(void *state)
{
    struct ofs_request *request = state;

    if (atomic_fetch_sub(&request->users, 1) > 1)
        return MPI_SUCCESS;
    if (request->error && !request->raised)
        ofs_leave_unclaimed(request->owner_id, request->error);
    free(request);
    return MPI_SUCCESS;
}

/* File I/O cannot be cancelled; it just completes. */
static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static int poll_one(void *state, MPI_Status *status)
{
    struct ofs_request *request = state;

    (void)status;
    if (!request->finished)
        ofs_idle(request->comm);
    return MPI_SUCCESS;
}

static int wait_for_all(int count, void **states, double timeout, MPI_Status *status)
{
    (void)timeout;
    for (int i = 0; i < count; i++)
        while (!((struct ofs_request *)states[i])->finished)
            poll_one(states[i], status);
    return MPI_SUCCESS;
}

bool ofs_library_polls_requests(void)
{
    return start_polled != NULL;
}

ofs_error ofs_request_start(const struct ofs_file *file, MPI_File fh, struct ofs_request **request,
                            MPI_Request *handle)
{
    struct ofs_request *state = calloc(1, sizeof *state);

    if (!state)
        return ofs_fail(OFS_E_MEMORY);
    state->comm = file->calls.mpi;
    state->owner = file;
    state->owner_id = file->id;
    state->tell_library = file->face.request_failed;
    state->raised = fh == MPI_FILE_NULL;
    if (!state->raised)
        state->file = PMPI_File_c2f(fh);
    atomic_init(&state->users, 2);

    int code = start_polled
                   ? start_polled(query, release, cancel, poll_one, wait_for_all, state, handle)
                   : PMPI_Grequest_start(query, release, cancel, state, handle);
    if (code != MPI_SUCCESS) {
        free(state);
        return ofs_mpi(code);
    }
    state->handle = *handle;
    *request = state;
    return OFS_OK;
}

void ofs_request_finish(struct ofs_request *request, ofs_error error, int64_t bytes)
{
    const struct ofs_file *owner = request->owner;

    request->error = error;
    request->code = error ? owner->face.make_code(error, owner->name) : MPI_SUCCESS;
    request->bytes = bytes;
    PMPI_Grequest_complete(request->handle);
    request->finished = true;
    release(request);
}
