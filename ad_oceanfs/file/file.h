/* An open file, and what the modules of this folder share about it. */
#ifndef OFS_FILE_H
#define OFS_FILE_H

#include "../comm/allreduce.h"
#include "../hints/hints.h"
#include "../storage/independent.h"
#include "../twophase/arena.h"
#include "counter.h"
#include "oceanfs.h"
#include "view.h"

#include <pthread.h>

/* Where writes may lie that other hosts cannot see yet; see coherence.h. */
struct ofs_unflushed {
    struct ofs_range own;        /* by this rank itself */
    struct ofs_range collective; /* by all ranks together */
    bool aggregated;             /* some of those writes were */
    struct ofs_domains domains;  /* zero unless all were, with each byte on one aggregator */
    bool deferred;               /* their writers may still hold the lock of flusher.h */
};

struct ofs_file {
    struct ofs_comm comm;
    int rank, size, amode;
    char *name;
    int directory; /* held only if something will need it; else -1 */
    int doomed;    /* on rank 0, an O_PATH descriptor of a file to delete on close; else -1 */
    pthread_mutex_t mutex;

    struct ofs_hints hints;
    unsigned hints_version;
    struct ofs_defaults defaults;
    int64_t call_bytes; /* what one system call is worth, in bytes moved */

    struct ofs_store store;
    struct ofs_striping striping;
    struct ofs_queue queue;
    struct ofs_arena arena;
    bool grouped, view_read_refused;
    bool atomic;
    bool holes; /* in any rank's view */
    enum ofs_lock_reach locks;
    bool holds_trial_lock;
    bool announced_by_first; /* rank 0 did that at open, for all */
    struct ofs_unflushed unflushed;
    bool has_waited, flushes_at_once, wants_trial;

    struct ofs_view view;
    int64_t pointer; /* in etypes, like the shared one */
    struct ofs_shared_pointer shared;
    MPI_Datatype flat_type; /* the last predefined type used in memory, and its size */
    int64_t flat_type_bytes;

    bool split_active;
    int64_t split_bytes;
    _Atomic uint64_t started, finished; /* nonblocking collectives, which run in order */

    struct ofs_stats stats;
    struct ofs_domains widest; /* of the aggregated calls */
};

static inline bool ofs_writable(const struct ofs_file *file)
{
    return !(file->amode & MPI_MODE_RDONLY);
}

/* Only the program can promise that no other host has the file open. */
static inline bool ofs_is_alone_on_one_host(const struct ofs_file *file)
{
    return file->amode & MPI_MODE_UNIQUE_OPEN && !file->comm.topology->spans_hosts;
}

static inline bool ofs_writes_behind(const struct ofs_file *file)
{
    return file->store.filesystem->caching == OFS_WRITE_BEHIND && !ofs_is_alone_on_one_host(file);
}

static inline void ofs_lock(struct ofs_file *file)
{
    pthread_mutex_lock(&file->mutex);
}

/* Finishes the file's nonblocking collectives first. */
static inline void ofs_lock_collective(struct ofs_file *file)
{
    while (file->finished != file->started)
        ofs_idle(file->comm.mpi);
    ofs_lock(file);
}

static inline ofs_error ofs_unlock(struct ofs_file *file, ofs_error result)
{
    pthread_mutex_unlock(&file->mutex);
    return result;
}

#endif
