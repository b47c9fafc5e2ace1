#include "finalize.h"

static void when_freed(MPI_Comm comm, MPI_Comm_delete_attr_function *last_step)
{
    int key, initialized = 0;

    /* A program that uses only sessions has no predefined communicators. */
    if (PMPI_Initialized(&initialized) != MPI_SUCCESS || !initialized ||
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_step, &key, NULL) != MPI_SUCCESS)
        return;
    PMPI_Comm_set_attr(comm, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

void ofs_at_finalize(MPI_Comm_delete_attr_function *last_step)
{
    when_freed(MPI_COMM_SELF, last_step);
}

void ofs_late_in_finalize(MPI_Comm_delete_attr_function *last_step)
{
    when_freed(MPI_COMM_WORLD, last_step);
}
