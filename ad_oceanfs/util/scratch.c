#include "scratch.h"
#include "arith.h"
#include "budget.h"
#include "pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

static pthread_mutex_t overdraft = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t process_bytes;
static _Thread_local bool is_worker, overdraws;

char *ofs_scratch_get(struct ofs_scratch *scratch, int64_t bytes)
{
    if (bytes <= scratch->bytes)
        return scratch->data;
    ofs_scratch_free(scratch);
    bytes = ofs_round_up(bytes, ofs_page_bytes());

    bool fits = atomic_fetch_add(&process_bytes, bytes) + bytes <= ofs_fair_bytes() &&
                ofs_reserve(OFS_NODE_BYTES, &scratch->bytes, bytes, false);
    if (!fits && is_worker && !overdraws) {
        process_bytes -= bytes;
        pthread_mutex_lock(&overdraft);
        overdraws = true;
        process_bytes += bytes;
    }
    ofs_reserve(OFS_NODE_BYTES, &scratch->bytes, bytes, true);
    if (!(scratch->data = aligned_alloc((size_t)ofs_page_bytes(), (size_t)bytes)))
        ofs_scratch_free(scratch);
    return scratch->data;
}

void ofs_scratch_free(struct ofs_scratch *scratch)
{
    /* The C library would keep the pages for this process, and another may take our share. */
    if (scratch->data)
        (void)ofs_advise_pages(scratch->data, scratch->bytes, MADV_DONTNEED);
    free(scratch->data);
    scratch->data = NULL;
    process_bytes -= scratch->bytes;
    ofs_reserve(OFS_NODE_BYTES, &scratch->bytes, 0, true);
}

void ofs_scratch_be_worker(void)
{
    is_worker = true;
}

bool ofs_scratch_has_overdrawn(void)
{
    return overdraws;
}

void ofs_scratch_end_overdraft(void)
{
    overdraws = false;
    pthread_mutex_unlock(&overdraft);
}
