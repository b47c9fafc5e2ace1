#include "error_class.h"
#include "host.h"

#define CLASS_ROW(name, class, text) [OFS_E_##name] = MPI_ERR_##class,

static const int classes[] = {[OFS_OK] = MPI_SUCCESS, OFS_CAUSES(CLASS_ROW)};

int ofs_error_class(ofs_error error)
{
    switch (ofs_error_errno(error)) {
        case ENOSPC:
            return MPI_ERR_NO_SPACE;
        case EDQUOT:
            return MPI_ERR_QUOTA;
        case ENOENT:
            return MPI_ERR_NO_SUCH_FILE;
        case EEXIST:
            return MPI_ERR_FILE_EXISTS;
        case EACCES:
        case EPERM:
            return MPI_ERR_ACCESS;
        case EROFS:
            return MPI_ERR_READ_ONLY;
        case EBUSY:
        case ETXTBSY:
            return MPI_ERR_FILE_IN_USE;
        case EISDIR:
        case ELOOP:
        case ENAMETOOLONG:
        case ENOTDIR:
            return MPI_ERR_BAD_FILE;
        case ENOMEM:
            return MPI_ERR_NO_MEM;
        default:
            return classes[ofs_error_cause(error)];
    }
}
