/* An open file, and what the modules of this folder share about it. */
#ifndef OFS_FILE_H
#define OFS_FILE_H

#include "../comm/allreduce.h"
#include "../hints/hints.h"
#include "../storage/independent.h"
#include "../twophase/arena.h"
#include "counter.h"
#include "oceanfs.h"
#include "series.h"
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

struct ofs_pending_queue {
    struct ofs_pending *first, *last;
    atomic_long length;
    long added, removed;
};

struct ofs_split {
    bool active;
    struct ofs_pending *pending; /* or NULL if `begin` did it all */
    int64_t bytes;
    struct ofs_range moved; /* the individual pointer, by `begin` */
};

/* A file has two mutexes, so that a call which only starts something need not wait for the I/O of
 * another. The one for calls is taken first. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order follows the mutexes */
struct ofs_file {
    /* These change only under both, if at all. */
    int rank, size, amode;
    char *name;
    uint64_t inode;
    int directory; /* held only if something will need it; else -1 */
    int doomed;    /* on rank 0, an O_PATH descriptor of a file to delete on close; else -1 */
    struct ofs_face face;
    uint64_t limits; /* of any rank, on work in the background */
    bool mpi_is_gpu_aware, mpi_allows_threads, holds_thread, serves_hdf5;
    struct ofs_hints hints;
    unsigned hints_version;
    struct ofs_defaults defaults;
    int64_t call_bytes; /* what one system call is worth, in bytes moved */
    struct ofs_striping striping;
    bool grouped, atomic;
    bool holes;                  /* in any rank's view */
    struct ofs_backlog *backlog; /* NULL without write-behind */

    pthread_mutex_t call_mutex;
    struct ofs_comm calls;
    struct ofs_stats call_stats;
    struct ofs_view view;
    int64_t pointer; /* in etypes, like the shared one */
    struct ofs_shared_pointer shared;
    MPI_Datatype flat_type; /* the last predefined type used in memory, and its size */
    int64_t flat_type_bytes;
    struct ofs_split split;
    struct ofs_range unstored; /* where the backlogs may have writes, as far as this rank knows */
    struct ofs_read_ahead *ahead; /* NULL without read-ahead */

    pthread_mutex_t io_mutex;
    struct ofs_comm comm;
    struct ofs_stats stats;
    struct ofs_store store;
    struct ofs_queue queue;
    struct ofs_arena arena;
    struct ofs_domains widest; /* of the aggregated calls */
    struct ofs_series series;
    int64_t buffered_bytes; /* no more than this has gone through the buffers in one call */
    enum ofs_lock_reach locks;
    struct ofs_unflushed unflushed;
    bool view_read_refused, holds_trial_lock;
    bool announced_by_first; /* rank 0 did that at open, for all */
    bool has_waited, flushes_at_once, wants_trial;
    bool in_background; /* a collective call is under way there */
    bool wants_thread;  /* the last turn left I/O for one */

    /* Between the two. */
    struct ofs_work work;
    pthread_mutex_t queues_mutex;
    struct ofs_pending_queue independents, collectives, finished;
    _Atomic ofs_error late_error; /* of a write that has returned; kept until a sync reports it */

    /* See handles.h. */
    struct ofs_file *next, **link;
    atomic_bool has_other_handles;
};

static inline bool ofs_writable(const struct ofs_file *file)
{
    return !(file->amode & MPI_MODE_RDONLY);
}

static inline ofs_error ofs_check_type(const struct ofs_file *file, MPI_Datatype type)
{
    /* Zero is a handle that was never set, for which the library would call another handler. */
    return !type || type == MPI_DATATYPE_NULL ||
                   (file->face.is_committed && !file->face.is_committed(type))
               ? ofs_fail(OFS_E_BAD_TYPE)
               : OFS_OK;
}

/* Only the program can promise that no other host has the file open. */
static inline bool ofs_is_alone_on_one_host(const struct ofs_file *file)
{
    return file->amode & MPI_MODE_UNIQUE_OPEN && !file->comm.topology->spans_hosts;
}

static inline bool ofs_client_writes_behind(const struct ofs_file *file)
{
    return file->store.filesystem->caching == OFS_WRITE_BEHIND && !ofs_is_alone_on_one_host(file);
}

/* Whether the driver's threads can do the exchange, on all ranks. */
static inline bool ofs_threads_exchange(const struct ofs_file *file)
{
    return ofs_all_share_memory(file->comm.topology) || !(file->limits & OFS_ONE_MPI_THREAD);
}

static inline void ofs_release_io(struct ofs_file *file)
{
    pthread_mutex_unlock(&file->io_mutex);
}

#endif
