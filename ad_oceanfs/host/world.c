#include "world.h"
#include "../util/notice.h"

/* A program that uses only sessions has no predefined communicators. */
static bool has_world(void)
{
    int initialized = false;

    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized;
}

bool ofs_is_world(MPI_Comm comm)
{
    int likeness = MPI_UNEQUAL;

    return has_world() && PMPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness) == MPI_SUCCESS &&
           likeness == MPI_CONGRUENT;
}

void ofs_at_finalize(MPI_Comm comm, MPI_Comm_delete_attr_function *last_step)
{
    int key;

    if (!has_world() ||
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_step, &key, NULL) != MPI_SUCCESS)
        return;
    PMPI_Comm_set_attr(comm, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

int ofs_world_size(int *rank)
{
    int size = *rank = 0;

    if (has_world() && PMPI_Comm_rank(MPI_COMM_WORLD, rank) == MPI_SUCCESS)
        PMPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

void ofs_warn(int rank, const char *topic, const char *text)
{
    if (rank == 0)
        ofs_notice(ofs_world_size(&(int){0}) <= 1, topic, text);
}
