/* What MPICH's Fortran bindings leave undone. */
#ifndef OFS_FORTRAN_H
#define OFS_FORTRAN_H

#include <stdbool.h>

/* Whether the current MPI call came through them. They give MPI_Register_datarep the program's
 * Fortran procedures as if those were C functions, since ROMIO never calls one. */
bool ofs_called_from_mpich_fortran(void);

#endif
