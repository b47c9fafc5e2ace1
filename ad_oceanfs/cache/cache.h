/* What a rank keeps of a file in its own memory, on request. Every operation passes through here on
 * its way to the scheduler. Any thread may call. */
#ifndef OFS_CACHE_H
#define OFS_CACHE_H

#include "read_ahead.h"
#include "write_behind.h"

/* Budgets of 0 keep nothing. */
struct ofs_cache_spec {
    int64_t behind_bytes, ahead_bytes;
    bool readable, writable; /* the handle */
    bool is_released;        /* before any rank communicates */
    const struct ofs_prefetch *prefetch;
};

struct ofs_cache {
    struct ofs_cache_spec spec;
    struct ofs_sched *sched;
    struct ofs_comm *comm; /* the channel of the calls */
    atomic_bool is_bypassed;
    struct ofs_write_behind behind;
    struct ofs_read_ahead ahead;
    atomic_bool client_lacks_cache;
    int64_t file_bytes; /* when read-ahead last asked */
    int64_t unserved;   /* collective reads in a row */
    _Atomic int64_t reads_served;
};

void ofs_cache_init(struct ofs_cache *cache, struct ofs_sched *sched, struct ofs_comm *comm,
                    const struct ofs_facts *facts, struct ofs_cache_spec spec);
void ofs_cache_free(struct ofs_cache *cache);

/* Whether it may keep anything. The second is for atomic mode, after a drain. */
bool ofs_cache_is_on(const struct ofs_cache *cache);
void ofs_cache_bypass(struct ofs_cache *cache, bool bypassed);

/* Whether independent writes may be kept. */
bool ofs_cache_may_gather(const struct ofs_cache *cache);

/* Returns true if the operation is over, and false if the scheduler has it. It waits for other
 * ranks only where the operation's caller would. */
bool ofs_cache_submit(struct ofs_cache *cache, struct ofs_op *op);

/* Collective. Stores all ranks' writes, drains the scheduler, and forgets what was read. */
void ofs_cache_drain(struct ofs_cache *cache);

/* Stores this rank's writes. With `forgets` it forgets what was read, and `for_good` has later
 * writes stored before they return. */
void ofs_cache_settle(struct ofs_cache *cache, bool forgets, bool for_good);

/* For ofs_release, ofs_holding and ofs_share of file/oceanfs.h. */
void ofs_cache_release(struct ofs_cache *cache);
bool ofs_cache_wants_to_share(struct ofs_cache *cache);
bool ofs_cache_may_share(const struct ofs_cache *cache);
void ofs_cache_share(struct ofs_cache *cache);

/* The size of the file, with all that this handle's calls have written. */
ofs_error ofs_cache_size(struct ofs_cache *cache, int64_t *bytes);

void ofs_cache_add_stats(struct ofs_cache *cache, struct ofs_stats *stats);

#endif
