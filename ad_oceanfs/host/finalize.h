/* The end of a program, which may have left files open. */
#ifndef OFS_FINALIZE_H
#define OFS_FINALIZE_H

#include "host.h"

/* Has MPI_Finalize call `last_step` while MPI still works. */
void ofs_at_finalize(MPI_Comm_delete_attr_function *last_step);

/* Has it call `last_step` after all such steps, those of other libraries too. MPI may no longer
 * work then, and does not promise the call: MPICH makes it, and Open MPI 4 does not. */
void ofs_late_in_finalize(MPI_Comm_delete_attr_function *last_step);

#endif
