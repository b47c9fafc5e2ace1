#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "bulk.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *ofs_bulk(int64_t count, size_t bytes)
{
    const size_t huge = 2 << 20;
    char *array = calloc((size_t)count + 1, bytes);
    size_t total = (size_t)count * bytes, skip = -(uintptr_t)array & (huge - 1);

    /* Only advice, so its failure changes nothing. */
    if (array && total >= 2 * huge)
        (void)madvise(array + skip, (total - skip) & -huge, MADV_HUGEPAGE);
    return array;
}

void ofs_bulk_forget(void *first, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skip = -(uintptr_t)first & (page - 1);

    if (bytes >= skip + page)
        (void)madvise((char *)first + skip, (bytes - skip) & -page, MADV_DONTNEED);
}
