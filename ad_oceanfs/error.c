#define _POSIX_C_SOURCE 200809L
#include "host.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define CAUSE_ROW(name, class, text) [OFS_E_##name] = {MPI_ERR_##class, text},

static const struct {
    int class;
    const char *text;
} causes[] = {[OFS_OK] = {MPI_SUCCESS, "no error"}, OFS_CAUSES(CAUSE_ROW)};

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
            return causes[ofs_error_cause(error)].class;
    }
}

void ofs_error_message(ofs_error error, const char *path, char message[OFS_MESSAGE_BYTES])
{
    char rank[32] = "";
    char cause[OFS_MESSAGE_BYTES - 64];
    int number = ofs_error_errno(error);

    if ((uint32_t)error)
        (void)snprintf(rank, sizeof rank, " (rank %u)", (uint32_t)error - 1);
    (void)snprintf(cause, sizeof cause, "%s%s%s%s", causes[ofs_error_cause(error)].text,
                   number ? ": " : "", number ? strerror(number) : "", rank);

    size_t room = OFS_MESSAGE_BYTES - sizeof "...: " - strlen(cause);
    size_t cut = strlen(path) > room ? strlen(path) - room : 0;
    (void)snprintf(message, OFS_MESSAGE_BYTES, "%s%s: %s", cut ? "..." : "", path + cut, cause);
}
