#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "bulk.h"
#include "pages.h"

#include <stdlib.h>
#include <sys/mman.h>

void *ofs_bulk(int64_t count, size_t bytes)
{
    /* A huge page is what one page of 8-byte table entries maps: 2 MiB with pages of 4 KiB. */
    int64_t page = ofs_page_bytes(), huge = page / 8 * page;
    char *array = calloc((size_t)count + 1, bytes);

    /* Only advice, so its failure changes nothing. */
    if (array && count * (int64_t)bytes >= 2 * huge)
        (void)ofs_advise_pages(array, count * (int64_t)bytes, MADV_HUGEPAGE);
    return array;
}

void ofs_bulk_forget(void *first, size_t bytes)
{
    (void)ofs_advise_pages(first, (int64_t)bytes, MADV_DONTNEED);
}
