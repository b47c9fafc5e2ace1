/* Collective calls on a file's communicator.
 *
 * After a few blocking ones, MPICH gives a communicator buffers in /dev/shm for as long as it
 * lives. A container may have little room there, and MPICH crashes if a rank has no descriptor to
 * spare for them. It does not count nonblocking ones. */
#ifndef OFS_COLLECTIVES_H
#define OFS_COLLECTIVES_H

#include "host.h"

static inline int ofs_finish_request(int code, MPI_Request *request)
{
    return code == MPI_SUCCESS ? PMPI_Wait(request, MPI_STATUS_IGNORE) : code;
}

static inline int ofs_broadcast_from(int root, void *data, int bytes, MPI_Comm comm)
{
    MPI_Request request;

    return ofs_finish_request(PMPI_Ibcast(data, bytes, MPI_BYTE, root, comm, &request), &request);
}

/* From rank 0. */
static inline ofs_error ofs_broadcast(void *data, int bytes, MPI_Comm comm)
{
    return ofs_mpi(ofs_broadcast_from(0, data, bytes, comm));
}

static inline int ofs_reduce_words(void *words, int count, MPI_Op operation, MPI_Comm comm)
{
    MPI_Request request;

    return ofs_finish_request(
        PMPI_Iallreduce(MPI_IN_PLACE, words, count, MPI_INT64_T, operation, comm, &request),
        &request);
}

static inline int ofs_reduce_in_place(int64_t *value, MPI_Op operation, MPI_Comm comm)
{
    return ofs_reduce_words(value, 1, operation, comm);
}

/* False if MPI fails. */
static inline bool ofs_true_on_all(bool value, MPI_Comm comm)
{
    int64_t least = value;

    return ofs_reduce_in_place(&least, MPI_MIN, comm) == MPI_SUCCESS && least;
}

/* A file's copy of the program's communicator. Its calls return their errors, and so does this one,
 * since running out of communicators is for the file's handler to judge. */
static inline ofs_error ofs_duplicate(MPI_Comm comm, MPI_Comm *copy)
{
    MPI_Errhandler usual;
    int code = PMPI_Comm_get_errhandler(comm, &usual);

    if (code == MPI_SUCCESS) {
        if (usual != MPI_ERRORS_RETURN)
            PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
        code = PMPI_Comm_dup(comm, copy);
        /* What we found may be only another thread's doing, and must not outlast it. */
        if (usual != MPI_ERRORS_RETURN)
            PMPI_Comm_set_errhandler(comm, usual);
        PMPI_Errhandler_free(&usual);
    }
    if (code == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN);
    if (ofs_true_on_all(code == MPI_SUCCESS, comm))
        return OFS_OK;
    if (code == MPI_SUCCESS)
        PMPI_Comm_free(copy);
    return ofs_fail(OFS_E_COMMUNICATOR);
}

#endif
