#include "storage/prefetch.h"
#include "unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_BYTES (1024 * OFS_MIB)

static struct ofs_stats stats;
static struct ofs_store store;
static struct ofs_prefetch prefetch;

static void begin(enum ofs_verdict verdict)
{
    stats = (struct ofs_stats){0};
    ofs_store_init(&store, O_RDONLY, &stats);
    store.fd = memfd_create("unit", 0);
    EXPECT(ftruncate(store.fd, FILE_BYTES), 0);
    ofs_store_set_filesystem(&store, ofs_filesystem(0, 0x47504653 /* GPFS */));
    ofs_prefetch_init(&prefetch, &store);
    prefetch.verdict = verdict;
}

/* So that no guess is dropped for want of room. */
static void let_workers_finish(void)
{
    for (struct ofs_task *task; (task = ofs_reap(&prefetch.queue, &prefetch.batch, true));)
        task->run = NULL;
}

static void read_at(int64_t offset, int64_t bytes)
{
    ofs_prefetch_own(&prefetch, (struct ofs_range){offset, offset + bytes}, 1);
    let_workers_finish();
}

/* Returns the bytes that were read ahead. */
static int64_t end(void)
{
    ofs_prefetch_stop(&prefetch);
    ofs_prefetch_free(&prefetch);
    close(store.fd);
    return stats.counts[OFS_N_PREFETCH_BYTES];
}

static void strided_trial(void)
{
    int64_t bytes = between(5000, 300000), stride = bytes * between(2, 8), calls = between(3, 12);

    begin(OFS_HELPS);
    for (int call = 0; call < calls; call++)
        read_at(777 + call * stride, bytes);

    int64_t fetched = end();
    /* All after the third read, only the rank's own pieces, and no more than 16 MiB further. */
    EXPECT(fetched % bytes == 0 || fetched > 8 * OFS_MIB, true);
    EXPECT(fetched >= (calls - 1) * bytes, true);
    EXPECT(fetched <= (calls + 1) * bytes + 16 * OFS_MIB, true);
}

static void strided_reads(void)
{
    for_seeds(20, strided_trial);
}

static void aggregated_reads(void)
{
    const int64_t block = OFS_MIB, call_bytes = 300000, calls = 100;
    int hits = 0;

    begin(OFS_HELPS);
    for (int64_t at = 0; at < calls * call_bytes; at += call_bytes, let_workers_finish())
        hits += ofs_prefetch_blocks(&prefetch, (struct ofs_range){at, at + call_bytes},
                                    (struct ofs_strides){block, block, 4 * block}, 1);

    int64_t fetched = end();
    EXPECT(hits, calls - 2);
    EXPECT(fetched >= calls * call_bytes / 4 && fetched <= calls * call_bytes / 4 + 17 * OFS_MIB,
           true);
}

static void scattered_trial(void)
{
    begin(OFS_HELPS);
    for (int call = 0; call < 500; call++)
        read_at(between(0, FILE_BYTES / 2), between(5000, 100000));
    EXPECT(end(), 0);

    begin(OFS_HELPS);
    for (int call = 0; call < 640; call++)
        read_at(between(0, FILE_BYTES / 2), 512);
    EXPECT(end() <= 24 * (256 * OFS_KIB), true);

    begin(OFS_HELPS);
    for (int call = 0; call < 200; call++)
        read_at(between(0, 4 * OFS_MIB - 512), 512);
    EXPECT(end(), 4 * OFS_MIB);
}

static void scattered_reads(void)
{
    for_seeds(3, scattered_trial);
}

static void useless_cache(void)
{
    begin(OFS_USELESS);
    for (int call = 0; call < 7; call++)
        read_at(call * OFS_MIB, 10000);
    EXPECT(end(), 0);
}

CU_TestInfo prefetch_tests[] = {
    {"a strided run has its own pieces read, within bounds", strided_reads},
    {"an aggregator has its own blocks read before they are asked for", aggregated_reads},
    {"scattered reads cost little, unless they are small and close", scattered_reads},
    {"nothing is read for a while after a cache has proved useless", useless_cache},
    CU_TEST_INFO_NULL,
};
