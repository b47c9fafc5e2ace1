/* MPICH stops taking its locks before it calls any of its callbacks for finalizing. That is too
 * late for a driver with threads that call MPI. */
#ifndef MPIR_BEFORE_FINALIZE_H_INCLUDED
#define MPIR_BEFORE_FINALIZE_H_INCLUDED

/* Unless it is NULL, this is called while threads may still call MPI. */
extern void (*MPIR_Before_finalize)(void);

#endif
