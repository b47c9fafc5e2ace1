#include "pages.h"

#include <sys/mman.h>
#include <unistd.h>

int64_t ofs_page_bytes(void)
{
    return sysconf(_SC_PAGESIZE);
}

bool ofs_advise_pages(void *first, int64_t bytes, int advice)
{
    int64_t page = ofs_page_bytes(), head = (int64_t)(-(uintptr_t)first & (uintptr_t)(page - 1));

    bytes = (bytes - head) & -page;
    return bytes <= 0 || madvise((char *)first + head, (size_t)bytes, advice) == 0;
}

void *ofs_bulk(int64_t count, size_t bytes)
{
    char *array = calloc((size_t)count + 1, bytes);

    /* Faulting in small pages would take a third of a call with millions of pieces. */
    if (array && count * (int64_t)bytes >= OFS_HUGE_BYTES)
        (void)ofs_advise_pages(array, count * (int64_t)bytes, MADV_HUGEPAGE);
    return array;
}
