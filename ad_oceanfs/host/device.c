#include "device.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each message costs a trip to the device. */
enum {
    RUNS_A_MESSAGE = 1024
};

/* NOLINTBEGIN(readability-redundant-declaration): each library has only some of them */
extern int MPIX_Query_cuda_support(void) __attribute__((weak));
extern int MPIX_Query_hip_support(void) __attribute__((weak));
extern int MPIX_Query_rocm_support(void) __attribute__((weak));
extern int MPIX_Query_ze_support(void) __attribute__((weak));
/* NOLINTEND(readability-redundant-declaration) */

static bool says_yes(int (*query)(void))
{
    return query && query() != 0;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value && strcmp(value, "0") != 0;
}

/* MPICH and Open MPI can be asked. Cray MPICH, Intel MPI and MVAPICH are told by a variable. */
bool ofs_mpi_is_gpu_aware(void)
{
    return says_yes(MPIX_Query_cuda_support) || says_yes(MPIX_Query_hip_support) ||
           says_yes(MPIX_Query_rocm_support) || says_yes(MPIX_Query_ze_support) ||
           is_set("MPICH_GPU_SUPPORT_ENABLED") || is_set("I_MPI_OFFLOAD") ||
           is_set("MV2_USE_CUDA") || is_set("MV2_USE_ROCM");
}

/* The kernel reads the 8 bytes of a signal mask before it refuses an unknown operation on it. */
bool ofs_is_on_device(const void *address)
{
    const long unknown_operation = -1, mask_bytes = 8;

    return syscall(SYS_rt_sigprocmask, unknown_operation, (uintptr_t)address & ~(uintptr_t)7, NULL,
                   mask_bytes) < 0 &&
           errno == EFAULT;
}

/* Displacements count from the first run, since a library finds the device by the address. */
static int describe(const struct ofs_run *runs, int count, MPI_Datatype *type)
{
    MPI_Datatype members[RUNS_A_MESSAGE];
    MPI_Aint displacements[RUNS_A_MESSAGE];
    int lengths[RUNS_A_MESSAGE], code = MPI_SUCCESS, made = 0;

    for (; made < count && code == MPI_SUCCESS; made++) {
        const struct ofs_run *run = &runs[made];
        displacements[made] = run->offset - runs->offset;
        lengths[made] = run->count == 1 ? (int)run->bytes : 1;
        members[made] = MPI_BYTE;
        if (run->count > 1)
            code = PMPI_Type_create_hvector((int)run->count, (int)run->bytes, run->stride, MPI_BYTE,
                                            &members[made]);
    }
    if (code == MPI_SUCCESS)
        code = PMPI_Type_create_struct(count, lengths, displacements, members, type);
    if (code == MPI_SUCCESS)
        code = PMPI_Type_commit(type);
    while (made-- > 0)
        if (members[made] != MPI_BYTE && members[made] != MPI_DATATYPE_NULL)
            PMPI_Type_free(&members[made]);
    return code;
}

struct side {
    void *address;
    int count;
    MPI_Datatype type;
};

static int send_to_self(struct side from, struct side to, MPI_Comm comm)
{
    int rank, code = PMPI_Comm_rank(comm, &rank);

    if (code != MPI_SUCCESS)
        return code;
    return PMPI_Sendrecv(from.address, from.count, from.type, rank, OFS_TAG_DEVICE, to.address,
                         to.count, to.type, rank, OFS_TAG_DEVICE, comm, MPI_STATUS_IGNORE);
}

ofs_error ofs_device_copy(const struct ofs_transfer *transfer, struct ofs_range stream,
                          char *packed, MPI_Comm comm)
{
    struct ofs_run runs[RUNS_A_MESSAGE];
    int code = MPI_SUCCESS;

    while (!ofs_is_empty(stream) && code == MPI_SUCCESS) {
        int64_t first = stream.first;
        int count = ofs_pattern_walk(&transfer->memory, &stream, runs, RUNS_A_MESSAGE);
        struct side host = {packed, (int)(stream.first - first), MPI_BYTE};
        struct side device = {ofs_address(transfer->buffer, runs->offset), host.count, MPI_BYTE};

        if (runs->bytes < host.count) {
            device.count = 1;
            code = describe(runs, count, &device.type);
        }
        if (code == MPI_SUCCESS)
            code = transfer->direction == OFS_WRITE ? send_to_self(device, host, comm)
                                                    : send_to_self(host, device, comm);
        if (device.type != MPI_BYTE && device.type != MPI_DATATYPE_NULL)
            PMPI_Type_free(&device.type);
        packed += host.count;
    }
    return code == MPI_SUCCESS ? OFS_OK : ofs_fail(OFS_E_DEVICE);
}
