/* A failed I/O request is raised on its file, not on a communicator.
 *
 * MPICH cannot tell that a generalized request belongs to a file. So a query function that has
 * called the file's error handler says so here, and returns the code. The call that completes the
 * request then keeps the code's class, and calls no other handler. */
#ifndef MPIR_ERR_RAISED_H_INCLUDED
#define MPIR_ERR_RAISED_H_INCLUDED

/* Holds for the calling thread, until its MPI call returns. Returns `errcode`. */
int MPIR_Err_set_raised(int errcode);

int MPIR_Err_is_raised(int errcode);

#endif
