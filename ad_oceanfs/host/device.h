/* Buffers in a GPU's memory, which only the MPI library knows how to reach. */
#ifndef OFS_DEVICE_H
#define OFS_DEVICE_H

#include "../layout/copy.h"
#include "host.h"

bool ofs_mpi_is_gpu_aware(void);

/* Whether the processor cannot read an address. Takes one system call. */
bool ofs_is_on_device(const void *address);

/* ofs_copy_packed, by messages from this rank to itself. The part is less than 2 GiB. */
ofs_error ofs_device_copy(const struct ofs_transfer *transfer, struct ofs_range stream,
                          char *packed, MPI_Comm comm);

#endif
