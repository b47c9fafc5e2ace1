#include "new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int ofs_new_file_open(const struct ofs_new_file *file, int more_flags)
{
    return (int)TEMP_FAILURE_RETRY(
        openat(file->directory, file->name, file->flags | more_flags, file->mode));
}

int ofs_new_file_reopen(const struct ofs_new_file *file)
{
    /* O_CREAT gets past a client that remembers the name as missing. */
    int fd = ofs_new_file_open(file, O_CREAT), number = errno;

    if (fd < 0)
        (void)TEMP_FAILURE_RETRY(unlinkat(file->directory, file->name, 0));
    errno = number;
    return fd;
}

int ofs_open_directory(int directory, const char *name)
{
    return (int)TEMP_FAILURE_RETRY(openat(directory, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0));
}

void ofs_close_unwritten(int fd)
{
    int number = errno;

    if (fd >= 0)
        (void)close(fd);
    errno = number;
}
