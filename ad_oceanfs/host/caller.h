/* For the faults of libraries above us, which nothing in a call's arguments shows. */
#ifndef OFS_CALLER_H
#define OFS_CALLER_H

#include <stdbool.h>

/* Whether the current MPI call came through a shared library with this in its path. */
bool ofs_called_from(const char *library);

#endif
