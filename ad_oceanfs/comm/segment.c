#include "segment.h"
#include "../util/pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int ofs_segment_create(int64_t bytes)
{
    struct rlimit limit;

    /* Growing a file past this limit would kill the process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (rlim_t)bytes) {
        errno = EFBIG;
        return -1;
    }
    int fd = memfd_create("oceanfs", MFD_CLOEXEC);
    if (fd < 0 || TEMP_FAILURE_RETRY(ftruncate(fd, bytes)) == 0)
        return fd;
    close(fd);
    return -1;
}

bool ofs_segment_map(struct ofs_segment *segment, int64_t bytes, int fd)
{
    void *base = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                      fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

    if (base == MAP_FAILED)
        return false;
    *segment = (struct ofs_segment){base, bytes, bytes};
    return true;
}

struct ofs_segment ofs_segment_split(struct ofs_segment *segment, int64_t bytes)
{
    struct ofs_segment rest = {segment->base + bytes, segment->bytes - bytes,
                               segment->bytes - bytes};

    segment->bytes = segment->mapped_bytes = bytes;
    ofs_segment_close(&rest);
    return rest;
}

/* The page that stays mapped leads to the rest, so this needs no descriptor. */
bool ofs_segment_open(struct ofs_segment *segment)
{
    if (segment->mapped_bytes == segment->bytes)
        return true;

    void *base = mremap(segment->base, (size_t)segment->mapped_bytes, (size_t)segment->bytes,
                        MREMAP_MAYMOVE);
    if (base != MAP_FAILED)
        *segment = (struct ofs_segment){base, segment->bytes, segment->bytes};
    return base != MAP_FAILED;
}

void ofs_segment_close(struct ofs_segment *segment)
{
    int64_t page = ofs_page_bytes();

    if (segment->mapped_bytes > page &&
        munmap(segment->base + page, (size_t)(segment->mapped_bytes - page)) == 0)
        segment->mapped_bytes = page;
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
        munmap(segment->base, (size_t)segment->mapped_bytes);
    segment->base = NULL;
}
