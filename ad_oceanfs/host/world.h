/* What is done once for the job, through the predefined communicators. */
#ifndef OFS_WORLD_H
#define OFS_WORLD_H

#include "host.h"

#include <stdbool.h>

/* Has MPI_Finalize call `last_step`. For MPI_COMM_SELF it does so while MPI still works. For
 * MPI_COMM_WORLD it does so after all such steps, those of other libraries too. MPI may no longer
 * work then, and does not promise the call: MPICH makes it, and Open MPI 4 does not. */
void ofs_at_finalize(MPI_Comm comm, MPI_Comm_delete_attr_function *last_step);

/* Gives this process's rank too. Both are 0 in a program that uses only sessions. */
int ofs_world_size(int *rank);

/* A warning of a file, which only its rank 0 gives. `topic` is as for ofs_notice. */
void ofs_warn(int rank, const char *topic, const char *text);

/* Whether a communicator of our own has all of the job's ranks, in their order. */
bool ofs_is_world(MPI_Comm comm);

#endif
