/* What one rank did with one file, for the report. Counters always run; clocks only on request. */
#ifndef OFS_STATS_H
#define OFS_STATS_H

#include "arith.h"

/* X(name, section, field): the last two name the counter in the report. Rows that come in read and
 * write pairs are in that order, so that a direction can be added to the first. */
#define OFS_COUNTERS(X)                                                                            \
    X(INDEPENDENT_READS, "calls", "independent_read")                                              \
    X(INDEPENDENT_WRITES, "calls", "independent_write")                                            \
    X(COLLECTIVE_READS, "calls", "collective_read")                                                \
    X(COLLECTIVE_WRITES, "calls", "collective_write")                                              \
    X(SMALL_READS, "calls", "small_independent_read")                                              \
    X(SMALL_WRITES, "calls", "small_independent_write")                                            \
    X(STRIDED_READS, "calls", "strided_independent_read")                                          \
    X(STRIDED_WRITES, "calls", "strided_independent_write")                                        \
    X(NONBLOCKING_CALLS, "calls", "nonblocking")                                                   \
    X(READ_AHEAD, "calls", "read_ahead")                                                           \
    X(WRITTEN_BEHIND, "calls", "written_behind")                                                   \
    X(VIEWS, "calls", "set_view")                                                                  \
    X(SYNCS, "calls", "sync")                                                                      \
    X(INDEPENDENT_READ_BYTES, "bytes", "independent_read")                                         \
    X(INDEPENDENT_WRITE_BYTES, "bytes", "independent_write")                                       \
    X(COLLECTIVE_READ_BYTES, "bytes", "collective_read")                                           \
    X(COLLECTIVE_WRITE_BYTES, "bytes", "collective_write")                                         \
    X(PIECES, "pieces", "under_64")                                                                \
    X(PIECES_64, "pieces", "under_4096")                                                           \
    X(PIECES_4K, "pieces", "under_262144")                                                         \
    X(PIECES_256K, "pieces", "larger")                                                             \
    X(PATH_SMALL, "paths", "aggregated_small_pieces")                                              \
    X(PATH_SHARED_BLOCKS, "paths", "aggregated_shared_blocks")                                     \
    X(PATH_STRIPES, "paths", "aggregated_by_layout")                                               \
    X(PATH_FORCED, "paths", "aggregated_by_hint")                                                  \
    X(PATH_BROADCAST, "paths", "broadcast")                                                        \
    X(PATH_LARGE, "paths", "direct_large_pieces")                                                  \
    X(PATH_SPARSE, "paths", "direct_sparse")                                                       \
    X(PATH_DISABLED, "paths", "direct_by_hint")                                                    \
    X(PATH_ATOMIC, "paths", "direct_atomic")                                                       \
    X(PATH_UNORDERED, "paths", "direct_overlapping_view")                                          \
    X(PATH_ALONE, "paths", "direct_alone")                                                         \
    X(PATH_EMPTY, "paths", "no_data")                                                              \
    X(ROUNDS, "exchange", "rounds")                                                                \
    X(ALLREDUCES, "exchange", "allreduces")                                                        \
    X(MESSAGES, "exchange", "messages")                                                            \
    X(MESSAGE_BYTES, "exchange", "message_bytes")                                                  \
    X(PREADS, "system_calls", "read")                                                              \
    X(PWRITES, "system_calls", "write")                                                            \
    X(PREAD_BYTES, "system_calls", "read_bytes")                                                   \
    X(PWRITE_BYTES, "system_calls", "write_bytes")                                                 \
    X(ALIGNED_PREADS, "system_calls", "aligned_read")                                              \
    X(ALIGNED_PWRITES, "system_calls", "aligned_write")                                            \
    X(DIRECT_CALLS, "system_calls", "direct")                                                      \
    X(MERGES, "system_calls", "read_modify_write")                                                 \
    X(MAPPED_WRITES, "system_calls", "mapped_write")                                               \
    X(PREFETCH_BYTES, "system_calls", "prefetch_bytes")                                            \
    X(VIEW_READS, "system_calls", "view_read")                                                     \
    X(LOCKS, "system_calls", "lock")                                                               \
    X(FSYNCS, "system_calls", "fsync")

#define OFS_PHASES(X)                                                                              \
    X(OPEN, "open")                                                                                \
    X(DECODE, "decode")                                                                            \
    X(COPY, "copy")                                                                                \
    X(WAIT, "exchange_and_wait")                                                                   \
    X(READ, "read")                                                                                \
    X(WRITE, "write")                                                                              \
    X(LOCK, "lock")                                                                                \
    X(SYNC, "sync")

#define OFS_COUNTER_NAME(name, section, field) OFS_N_##name,
enum ofs_counter {
    OFS_COUNTERS(OFS_COUNTER_NAME) OFS_COUNTER_COUNT
};

/* Time outside every phase is the application's, or too short to name. */
#define OFS_PHASE_NAME(name, field) OFS_T_##name,
enum ofs_phase {
    OFS_PHASES(OFS_PHASE_NAME) OFS_T_NONE
};

/* A call is small below these bytes. It is strided if it has many pieces, under 4 KiB in the mean.
 */
enum {
    OFS_SMALL_CALL_BYTES = 64 * 1024,
    OFS_MANY = 100,
};

/* Where a rank's transfers lay, which tells what advice would help. A transfer is a call with data,
 * as it reaches the file. */
enum ofs_trait {
    OFS_TRANSFERS,
    OFS_JOINT,       /* those of a collective call on several ranks */
    OFS_PREDICTABLE, /* that followed on from the last, or kept its size and stride */
    OFS_TURNS,       /* that came after one in the other direction */
    OFS_ATOMIC,
    OFS_STRIDED, /* that were strided, and that the rank moved by itself */
    OFS_STRIDED_PIECES,
    OFS_STRIDED_BYTES,
    OFS_STRIDED_SPAN, /* their bytes with the holes */
    OFS_EXTENT,       /* the length of the range that all transfers lay in */
    OFS_TRAIT_COUNT
};

/* Of one direction. Kept only on request, and by the thread that holds the file's I/O. */
struct ofs_trail {
    double traits[OFS_TRAIT_COUNT]; /* a sum of spans could overflow an integer */
    struct ofs_range extent, last;
    int64_t stride;
};

struct ofs_stats {
    int64_t counts[OFS_COUNTER_COUNT];
    double seconds[OFS_T_NONE + 1];
    int depth;           /* the most requests that were in flight at once */
    double idle_seconds; /* in which an aggregator had none */
    struct ofs_trail trails[2];
    int64_t block_bytes; /* to count aligned calls by, or 0 */
    bool timing, wrote_last;
    enum ofs_phase phase;
    double since;
};

double ofs_now(void);

/* Charges time to `phase` from now on, and returns the phase to go back to. */
static inline enum ofs_phase ofs_enter(struct ofs_stats *stats, enum ofs_phase phase)
{
    enum ofs_phase outer = stats->phase;

    if (stats->timing) {
        double now = ofs_now();
        stats->seconds[outer] += now - stats->since;
        stats->since = now;
    }
    stats->phase = phase;
    return outer;
}

/* For a caller that has the figures only now and then. It resumes `phase` as of the time that the
 * last pause gave, or as of now for 0. */
static inline void ofs_resume(struct ofs_stats *stats, enum ofs_phase phase, double paused_at)
{
    if (stats->timing)
        stats->since = paused_at > 0 ? paused_at : ofs_now();
    stats->phase = phase;
}

static inline double ofs_pause(struct ofs_stats *stats)
{
    ofs_enter(stats, OFS_T_NONE);
    return stats->since;
}

/* Adds one thread's figures to another's, and clears them. */
void ofs_stats_move(struct ofs_stats *to, struct ofs_stats *from);

/* A call's pieces count under their mean size. */
void ofs_count_call(struct ofs_stats *stats, bool collective, bool writing, int64_t pieces,
                    int64_t bytes);

/* `span` goes from the transfer's first byte to its last. */
void ofs_trace(struct ofs_stats *stats, bool joint, bool writing, struct ofs_range span,
               int64_t bytes);

/* For what a rank moves by itself, be the call collective or not. */
void ofs_trace_own(struct ofs_stats *stats, bool writing, struct ofs_range span, int64_t pieces,
                   int64_t bytes);

#endif
