#include "segment.h"
#include "../util/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map(struct ofs_segment *segment, int64_t bytes, int flags, int fd)
{
    void *base = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, flags, fd, 0);

    if (base == MAP_FAILED)
        return false;
    *segment = (struct ofs_segment){base, bytes};
    return true;
}

bool ofs_segment_map(struct ofs_segment *segment, int64_t bytes, int fd)
{
    return map(segment, bytes, MAP_SHARED, fd);
}

bool ofs_segment_private(struct ofs_segment *segment, int64_t bytes)
{
    return map(segment, bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

int ofs_segment_create(int64_t bytes, struct ofs_ticket *ticket)
{
    struct rlimit limit;
    struct stat status;

    /* Growing a file past this limit would kill the process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (rlim_t)bytes) {
        errno = EFBIG;
        return -1;
    }
    int fd = memfd_create("oceanfs", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(ftruncate(fd, bytes)) != 0 || fstat(fd, &status) != 0) {
        close(fd);
        return -1;
    }
    *ticket = (struct ofs_ticket){getpid(), fd, (int64_t)status.st_dev, (int64_t)status.st_ino};
    return fd;
}

int ofs_segment_open(const struct ofs_ticket *ticket)
{
    char path[64];
    struct stat status;

    (void)snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, ticket->pid, ticket->fd);
    if (stat(path, &status) != 0)
        return -1;
    /* In another PID namespace the same path is some other file. */
    if ((int64_t)status.st_dev != ticket->device || (int64_t)status.st_ino != ticket->inode) {
        errno = ESRCH;
        return -1;
    }
    return (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CLOEXEC));
}

void ofs_segment_release(char *first, int64_t bytes)
{
    /* The first is refused for private memory. If both fail, the pages only stay. */
    if (!ofs_advise_pages(first, bytes, MADV_REMOVE))
        (void)ofs_advise_pages(first, bytes, MADV_DONTNEED);
}

void ofs_segment_free(struct ofs_segment *segment)
{
    if (segment->base)
        munmap(segment->base, (size_t)segment->bytes);
    segment->base = NULL;
}
