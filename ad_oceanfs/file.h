/* An open file, and what the engine's parts share about it. */
#ifndef OFS_FILE_H
#define OFS_FILE_H

#include "counter.h"
#include "hints.h"
#include "oceanfs.h"
#include "team.h"
#include "warm.h"

#include <pthread.h>

struct ofs_view {
    int64_t displacement;
    int64_t etype_bytes;       /* in the file */
    struct ofs_layout *layout; /* NULL if the view is all bytes from `origin` on */
    int64_t origin;
    bool external;
    MPI_Datatype etype, filetype; /* predefined, or wrappers that keep the user's types alive */
};

/* What rank 0 did at open for the trial of locks. */
struct ofs_trial {
    struct ofs_range held;     /* empty if it holds no lock */
    enum ofs_lock_reach known; /* to it, from an earlier file */
};

/* Where writes may lie that other hosts cannot see yet; see coherence.h. */
struct ofs_unflushed {
    struct ofs_range own;        /* by this rank itself */
    struct ofs_range collective; /* by all ranks together */
    bool aggregated;             /* some of those were */
    struct ofs_domains domains;  /* zero unless all were, with each byte on one aggregator */
    bool deferred;               /* their writers may still hold the lock of flusher.h */
};

struct ofs_file {
    MPI_Comm comm;
    int rank, size, amode;
    char *name;
    int directory; /* held only if something will need it; else -1 */
    int doomed;    /* on rank 0, an O_PATH descriptor of a file to delete on close; else -1 */
    pthread_mutex_t mutex;

    struct ofs_hints hints;
    unsigned hints_version;
    struct ofs_defaults defaults;
    int64_t call_bytes; /* what one system call is worth, in bytes moved */
    struct ofs_team *team;

    struct ofs_store store;
    struct ofs_scratch scratch;
    struct ofs_warmer warmer;
    bool grouped, view_read_refused;
    bool stalls; /* see stall.h */
    bool atomic;
    bool holes; /* in any rank's view */
    struct ofs_trial trial;
    enum ofs_lock_reach locks;
    bool second_writer; /* another handle may read, modify and write, so every write locks */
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
    return file->amode & MPI_MODE_UNIQUE_OPEN && !file->team->spans_hosts;
}

static inline bool ofs_writes_behind(const struct ofs_file *file)
{
    return file->store.filesystem->caching == OFS_WRITE_BEHIND && !ofs_is_alone_on_one_host(file);
}

static inline void ofs_lock(struct ofs_file *file)
{
    pthread_mutex_lock(&file->mutex);
}

static inline ofs_error ofs_unlock(struct ofs_file *file, ofs_error result)
{
    pthread_mutex_unlock(&file->mutex);
    return result;
}

/* pending.c */

/* Finishes the file's nonblocking collectives, then locks it. */
void ofs_lock_collective(struct ofs_file *file);

/* Polls until done, keeping MPI and other files moving. */
void ofs_wait(struct ofs_file *file, bool (*poll)(void *), void *state);

/* Replace a rank's tally or error with the whole team's. */
ofs_error ofs_vote(struct ofs_file *file, struct ofs_tally *tally);
ofs_error ofs_agree(struct ofs_file *file, ofs_error error);

/* settings.c */

ofs_error ofs_hints_from_info(struct ofs_hints *hints, MPI_Info info,
                              struct ofs_complaints *complaints);

/* Collective. Gives the file the team that `hints` call for, and makes them its hints. Rank 0 may
 * offer a team from the pool, whose id all pass. Nothing changes on an error. */
ofs_error ofs_adopt_hints(struct ofs_file *file, const struct ofs_hints *hints,
                          struct ofs_team *offered, uint64_t offered_id);

/* Collective. Votes, with any change of hints that `info` asks for as part of it. */
ofs_error ofs_vote_with_info(struct ofs_file *file, struct ofs_tally *tally, MPI_Info info);

/* These speak on rank 0 only. */
void ofs_voice_complaints(const struct ofs_file *file, const struct ofs_complaints *complaints);
void ofs_warn(const struct ofs_file *file, const char *topic, const char *text);
void ofs_warn_of_tally(const struct ofs_file *file, const struct ofs_tally *tally);

struct ofs_policy ofs_policy(const struct ofs_file *file, enum ofs_direction direction);

/* view.c */

void ofs_view_init(struct ofs_view *view);
void ofs_view_free(struct ofs_view *view);

/* Selects `bytes` of data from a position in etypes. */
ofs_error ofs_view_select(const struct ofs_view *view, int64_t position, int64_t bytes,
                          struct ofs_pattern *pattern);
ofs_error ofs_view_offset(const struct ofs_view *view, int64_t position, int64_t *offset);

/* The position of the first etype that starts at or after an offset. */
int64_t ofs_view_position(const struct ofs_view *view, int64_t offset);

/* pointer.c */

void ofs_shared_reset(struct ofs_file *file, int64_t position);

/* Moves the shared pointer on and gives where this rank's part starts. The ordered form is
 * collective, and moves nothing if any rank brings an error. */
ofs_error ofs_shared_advance(struct ofs_file *file, int64_t etypes, int64_t *position);
ofs_error ofs_shared_advance_ordered(struct ofs_file *file, ofs_error error, int64_t etypes,
                                     int64_t *position);

/* report.c: collective */
void ofs_report(struct ofs_file *file);

#endif
