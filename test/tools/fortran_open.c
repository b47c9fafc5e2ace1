/* The C half of fortran.F90. File errors are fatal there, so no result needs a check. */
#include <mpi.h>

MPI_Fint open_in_c(const char *name);
int close_in_c(MPI_Fint handle, int position);

MPI_Fint open_in_c(const char *name)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    return MPI_File_c2f(file);
}

/* Returns 0 if Fortran left the file pointer at `position`. */
int close_in_c(MPI_Fint handle, int position)
{
    MPI_File file = MPI_File_f2c(handle);
    MPI_Offset found;

    MPI_File_get_position(file, &found);
    MPI_File_close(&file);
    return found != position;
}
