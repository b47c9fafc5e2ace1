/* The MPI error class of an error. */
#ifndef OFS_ERROR_CLASS_H
#define OFS_ERROR_CLASS_H

#include "../util/error.h"

int ofs_error_class(ofs_error error);

#endif
