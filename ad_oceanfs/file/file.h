/* An open file: the handle's own state, and the parts that its operations go through.
 *
 * No mutex is held while a rank waits for another. */
#ifndef OFS_FILE_H
#define OFS_FILE_H

#include "../cache/cache.h"
#include "../datatype/stage.h"
#include "../hints/hints.h"
#include "oceanfs.h"
#include "pointer.h"
#include "view.h"

/* A call's data, made ready to move: checked, decoded and placed in the view. */
struct ofs_data {
    struct ofs_op op;
    struct ofs_staging *stage; /* if there is one, the operation only says where the data lies */
    struct ofs_range moved;    /* the individual pointer, by this call */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order follows who may use what */
struct ofs_file {
    /* Set at open. */
    int rank, size, amode;
    char *name;
    uint64_t id, inode;
    int directory; /* held only if something will need it; else -1 */
    int doomed;    /* on rank 0, an O_PATH descriptor of a file to delete on close; else -1 */
    struct ofs_face face;
    bool mpi_is_gpu_aware;
    const struct ofs_filesystem *filesystem; /* the most careful that any host sees */
    struct ofs_striping striping;
    int64_t preferred_bytes;

    /* For collective calls, which the program makes one at a time. */
    struct ofs_comm calls;
    struct ofs_stats meeting_stats;
    unsigned hints_version;
    bool grouped, holes; /* the second if any rank's view has had some */
    enum {
        OFS_LOCKS_UNTRIED,
        OFS_LOCKS_FAIL,
        OFS_LOCKS_HOLD,
    } locks;
    char signature[4]; /* the first bytes, for the report */
    struct ofs_split {
        bool active;
        struct ofs_data data;
    } split;

    /* Collective calls may read these without the mutex, but for the last four. */
    pthread_mutex_t mutex;
    struct ofs_hints hints;
    struct ofs_view view;
    atomic_bool atomic, is_visible_at_once;
    int64_t pointer;        /* in etypes, like the shared one */
    MPI_Datatype flat_type; /* the last predefined type used in memory, and its size */
    int64_t flat_type_bytes;
    struct ofs_stats call_stats;

    /* These guard themselves. */
    struct ofs_shared_pointer shared;
    struct ofs_cache cache;
    struct ofs_sched sched;

    /* For whoever has the scheduler's turn. */
    struct ofs_facts facts;
    struct ofs_comm io;
    struct ofs_coherence coherence;
    struct ofs_prefetch prefetch;
    struct ofs_queue queue;
    struct ofs_store store;
    struct ofs_stats stats;

    struct ofs_handle { /* see handles.h */
        LIST_ENTRY(ofs_file) link;
        int visitors;
        atomic_bool has_others;
        _Atomic ofs_error unclaimed;
    } handle;
};

static inline bool ofs_writable(const struct ofs_file *file)
{
    return !(file->amode & MPI_MODE_RDONLY);
}

static inline ofs_error ofs_check_type(const struct ofs_file *file, MPI_Datatype type)
{
    /* Zero is a handle that was never set, for which the library would call another handler. */
    return !type || type == MPI_DATATYPE_NULL || !file->face.is_committed(type, file->calls.mpi)
               ? ofs_fail(OFS_E_BAD_TYPE)
               : OFS_OK;
}

static inline void ofs_lock(struct ofs_file *file)
{
    pthread_mutex_lock(&file->mutex);
}

/* Passes `result` on. */
static inline ofs_error ofs_unlock(struct ofs_file *file, ofs_error result)
{
    pthread_mutex_unlock(&file->mutex);
    return result;
}

#endif
