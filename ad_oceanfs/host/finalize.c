#include "finalize.h"

void ofs_at_finalize(MPI_Comm_delete_attr_function *last_step)
{
    int key, initialized = 0;

    /* A program that uses only sessions has no MPI_COMM_SELF. */
    if (PMPI_Initialized(&initialized) != MPI_SUCCESS || !initialized ||
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_step, &key, NULL) != MPI_SUCCESS)
        return;
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}
