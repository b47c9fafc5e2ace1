#include "bulk.h"
#include "pages.h"

#include <stdlib.h>
#include <sys/mman.h>

void *ofs_bulk(int64_t count, size_t bytes)
{
    return calloc((size_t)count + 1, bytes);
}

void ofs_bulk_forget(void *first, size_t bytes)
{
    (void)ofs_advise_pages(first, (int64_t)bytes, MADV_DONTNEED);
}
