/* Reads ahead into the client's own cache, where the file system keeps the data coherent.
 *
 * Workers read what a run of reads will most likely ask for next, and throw it away. No call waits
 * for them. How far they go grows with the run, and they rest if the client turns out not to cache,
 * or to read ahead by itself. All of this is for the store's owner. */
#ifndef OFS_PREFETCH_H
#define OFS_PREFETCH_H

#include "queue.h"

/* Pieces of `bytes` that start at `origin` and at every `stride` from there. */
struct ofs_strides {
    int64_t origin, bytes, stride;
};

/* Whether reading ahead makes reads faster. */
enum ofs_verdict {
    OFS_UNTRIED,
    OFS_TRYING,
    OFS_HELPS,
    OFS_USELESS,
};

struct ofs_prefetch {
    struct ofs_queue queue; /* its own, so that no call queues behind a guess */
    struct ofs_batch batch;
    struct ofs_stats stats;
    struct ofs_guess {
        struct ofs_task task; /* its slices are ranges of the file */
        struct ofs_strides pieces;
        struct ofs_prefetch *prefetch;
        atomic_bool is_withdrawn;
        const struct ofs_read_run *run;
    } guesses[8];
    unsigned made;

    /* Of small reads, of other reads by this rank, and of aggregated ones. */
    struct ofs_read_run {
        struct ofs_range last, fetched;
        int64_t step, margin, ahead;
    } runs[3];

    /* Around scattered small reads. */
    int64_t regions[32];
    int next_region, credit;

    atomic_int verdict;
    atomic_bool was_useless; /* so nothing is fetched until the next trial is over */
    int64_t rest, next_rest; /* in reads */
};

void ofs_prefetch_init(struct ofs_prefetch *prefetch, struct ofs_store *store);
void ofs_prefetch_free(struct ofs_prefetch *prefetch);

/* Before a read by this rank alone, which one of `sharers` on the node makes. */
void ofs_prefetch_own(struct ofs_prefetch *prefetch, struct ofs_range range, int sharers);

/* Before an aggregated read of `range`, of which this rank has the `blocks`. Returns whether it is
 * likely to come from the cache. */
bool ofs_prefetch_blocks(struct ofs_prefetch *prefetch, struct ofs_range range,
                         struct ofs_strides blocks, int sharers);

/* Any thread may ask. */
static inline bool ofs_prefetch_is_useless(const struct ofs_prefetch *prefetch)
{
    return prefetch->verdict == OFS_USELESS;
}

/* Waits until no worker uses the store, and adds what they have read to its figures. */
void ofs_prefetch_stop(struct ofs_prefetch *prefetch);

#endif
