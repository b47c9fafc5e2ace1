#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "segment.h"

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

bool ofs_segment_private(struct ofs_segment *segment, int64_t bytes)
{
    return map(segment, bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

bool ofs_segment_create(struct ofs_segment *segment, int64_t bytes, struct ofs_ticket *ticket)
{
    struct rlimit limit;
    struct stat status;

    *ticket = (struct ofs_ticket){.fd = -1};
    /* Growing a file past this limit would kill the process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (rlim_t)bytes)
        return false;
    int fd = memfd_create("oceanfs", MFD_CLOEXEC);
    if (fd < 0)
        return false;
    if (TEMP_FAILURE_RETRY(ftruncate(fd, bytes)) != 0 || fstat(fd, &status) != 0 ||
        !map(segment, bytes, MAP_SHARED, fd)) {
        close(fd);
        return false;
    }
    *ticket = (struct ofs_ticket){getpid(), fd, (int64_t)status.st_dev, (int64_t)status.st_ino};
    return true;
}

bool ofs_segment_attach(struct ofs_segment *segment, int64_t bytes, const struct ofs_ticket *ticket)
{
    char path[64];
    struct stat status;

    (void)snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, ticket->pid, ticket->fd);
    /* In another PID namespace the same path is some other file. */
    if (stat(path, &status) != 0 || (int64_t)status.st_dev != ticket->device ||
        (int64_t)status.st_ino != ticket->inode)
        return false;
    int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CLOEXEC));
    if (fd < 0)
        return false;
    bool mapped = map(segment, bytes, MAP_SHARED, fd);
    close(fd);
    return mapped;
}

void ofs_ticket_withdraw(struct ofs_ticket *ticket)
{
    if (ticket->fd >= 0)
        close((int)ticket->fd);
    ticket->fd = -1;
}

void ofs_segment_release(char *first, int64_t bytes)
{
    int64_t page = sysconf(_SC_PAGESIZE),
            head = (int64_t)(-(uintptr_t)first & (uintptr_t)(page - 1));

    bytes = (bytes - head) & -page;
    /* The first is refused for private memory. If both fail, the pages only stay. */
    if (bytes > 0 && madvise(first + head, (size_t)bytes, MADV_REMOVE) != 0)
        (void)madvise(first + head, (size_t)bytes, MADV_DONTNEED);
}

void ofs_segment_free(struct ofs_segment *segment)
{
    if (segment->base)
        munmap(segment->base, (size_t)segment->bytes);
    segment->base = NULL;
}
