#include "advice.h"

#include <stdarg.h>
#include <stdio.h>

#define KIB ((double)OFS_KIB)
#define MIB ((double)OFS_MIB)

/* The reads or the writes of a file. Figures are sums over the ranks. */
struct side {
    const struct ofs_totals *totals;
    struct ofs_advice *advice;
    bool writing;
    const char *verb, *upper; /* as in a hint, and in its variable */
    const struct ofs_library *library;
    const double *traits, *most;
    double transfers, bytes, extent;
    bool joint; /* most transfers were part of a collective call */
};

__attribute__((format(printf, 3, 4))) static bool add(struct ofs_advice *advice, const char *id,
                                                      const char *format, ...)
{
    va_list arguments;

    if (advice->count == OFS_MOST_ADVICE)
        return true;
    advice->items[advice->count].id = id;
    va_start(arguments, format);
    (void)vsnprintf(advice->items[advice->count++].text, sizeof advice->items[0].text, format,
                    arguments);
    va_end(arguments);
    return true;
}

static double count(const struct side *side, enum ofs_counter counter)
{
    return (double)side->totals->figures.counts[counter];
}

/* These two take the first of a pair for reading and writing. */
static double count_of(const struct side *side, enum ofs_counter pair)
{
    return count(side, pair + side->writing);
}

static int64_t hint_of(const struct side *side, enum ofs_hint pair)
{
    return side->totals->hints->values[pair + side->writing];
}

static bool is_rare(const struct side *side, double events)
{
    return 50 * events <= side->transfers;
}

/* Whether calls could be taken together, since little comes between them that needs them done. */
static bool may_be_gathered(const struct side *side)
{
    double turns = side->traits[OFS_TURNS] - side->totals->ranks;

    /* A library syncs once or twice as it closes. */
    return is_rare(side, count(side, OFS_N_SYNCS) - 2 * side->totals->ranks) &&
           is_rare(side, turns) && is_rare(side, count(side, OFS_N_NONBLOCKING_CALLS)) &&
           side->traits[OFS_ATOMIC] == 0;
}

/* Whether there were many calls, each under `own_bytes` if independent. A collective one must be
 * under `joint_bytes` over all ranks. */
static bool has_small_calls(const struct side *side, int least_calls, double own_bytes,
                            double joint_bytes)
{
    double calls = side->most[OFS_TRANSFERS];

    return calls >= least_calls && side->bytes < own_bytes * side->transfers &&
           (!side->joint || side->bytes < joint_bytes * calls) && may_be_gathered(side);
}

static bool is_dense(const struct side *side)
{
    return 2 * side->bytes >= side->extent;
}

/* Libraries read and write their own metadata independently, whatever the program does. */
static bool is_independent(const struct side *side)
{
    return !side->joint && 2 * count_of(side, OFS_N_INDEPENDENT_READ_BYTES) >= side->bytes;
}

/* Whether most bytes were in small pieces that each rank moved by itself. */
static bool is_strided(const struct side *side)
{
    return side->traits[OFS_STRIDED] > 0 && 2 * side->traits[OFS_STRIDED_BYTES] >= side->bytes;
}

/* Whether ranks also filled each other's holes, so that two-phase I/O would have less to do. It
 * takes more ranks in a read, where holes are cheap. The page cache gains nothing. */
static bool is_interleaved(const struct side *side)
{
    if (!is_strided(side) || !side->totals->shared_storage)
        return false;

    double sharers = side->traits[OFS_EXTENT] / side->extent;
    double spread = side->traits[OFS_STRIDED_SPAN] / side->traits[OFS_STRIDED_BYTES];
    double span = side->traits[OFS_STRIDED_SPAN] / side->traits[OFS_STRIDED];
    double least = side->writing ? 1.5 : 7;

    if (side->library->opens_alone && side->totals->ranks == 1 && is_independent(side))
        sharers = side->totals->job.ranks;
    return sharers >= least && spread >= least && spread <= 1.5 * sharers &&
           (side->writing || span >= 16 * MIB);
}

static bool is_setting_unused(const struct side *side)
{
    const struct ofs_prospects *prospects = &side->totals->prospects;
    bool writes_behind =
        side->joint ? prospects->writes_behind_jointly : prospects->writes_behind_alone;

    return side->totals->shared_storage && !hint_of(side, OFS_READ_AHEAD_BYTES) &&
           (side->writing ? writes_behind : prospects->reads_ahead);
}

/* Write-behind makes one two-phase write of independent ones that fit its memory. */
static bool fits_backlog(const struct side *side)
{
    return !side->joint && is_interleaved(side) && may_be_gathered(side) &&
           side->bytes < 2 * MIB * side->transfers &&
           side->most[OFS_STRIDED_BYTES] + 16 * side->most[OFS_STRIDED_PIECES] <= 16 * MIB;
}

static bool on_waiting(const struct side *side)
{
    bool small = has_small_calls(side, side->writing ? 20 : OFS_MANY,
                                 side->writing ? MIB : 256 * KIB, MIB * side->totals->nodes);

    /* Reads that found the client's cache filled did not wait. */
    if (!is_setting_unused(side) ||
        (!side->writing && 2 * count(side, OFS_N_PREFETCH_BYTES) > side->bytes))
        return false;
    if (side->writing)
        return (small || fits_backlog(side)) &&
               add(side->advice, "write_behind",
                   "%.0f writes of %.0f bytes in the mean each waited for the storage. "
                   "OCEANFS_WRITE_BEHIND=enable gathers them, but a killed process loses what "
                   "it holds.",
                   side->transfers, side->bytes / side->transfers);
    return small && side->traits[OFS_PREDICTABLE] >= 0.9 * side->transfers &&
           add(side->advice, "read_ahead",
               "%.0f reads of %.0f bytes in the mean went forward in step, and each waited for the "
               "storage. OCEANFS_READ_AHEAD=enable serves them from large requests.",
               side->transfers, side->bytes / side->transfers);
}

static bool on_interleaving(const struct side *side)
{
    double pieces = side->traits[OFS_STRIDED_PIECES];

    if (!is_interleaved(side))
        return false;
    if (side->traits[OFS_ATOMIC] > 0)
        return side->joint && side->writing &&
               add(side->advice, "atomic_mode",
                   "In atomic mode ranks took turns to write %.0f small pieces. Switch it off "
                   "unless their accesses overlap.",
                   pieces);
    if (side->joint)
        return hint_of(side, OFS_CB_READ) == OFS_DISABLE &&
               add(side->advice, "aggregation_disabled",
                   "romio_cb_%s is disabled, but ranks interleave %.0f small pieces. Set "
                   "OCEANFS_CB_%s=automatic.",
                   side->verb, pieces, side->upper);
    return hint_of(side, OFS_CB_READ) != OFS_DISABLE &&
           add(side->advice,
               side->writing ? "strided_independent_writes" : "strided_independent_reads",
               "In %.0f independent %ss ranks interleave %.0f small pieces. %s",
               side->traits[OFS_STRIDED], side->verb, pieces,
               side->library->go_collective[side->writing]);
}

/* The driver would sieve only where the holes are small. */
static bool on_piecewise_reads(const struct side *side)
{
    double pieces = side->traits[OFS_STRIDED_PIECES];

    return !side->writing && hint_of(side, OFS_DS_READ) == OFS_DISABLE && is_strided(side) &&
           side->traits[OFS_STRIDED_SPAN] < 2 * KIB * pieces &&
           2 * count(side, OFS_N_PREADS) >= pieces &&
           add(side->advice, "piecewise_reads",
               "romio_ds_read is disabled, so %.0f close pieces took a system call each. Set "
               "OCEANFS_DS_READ=automatic.",
               pieces);
}

static bool on_piecewise_writes(const struct side *side)
{
    const struct ofs_totals *totals = side->totals;
    double calls = count(side, OFS_N_PWRITES);
    bool is_close = is_strided(side) ? side->traits[OFS_STRIDED_SPAN] <
                                           2 * KIB * side->traits[OFS_STRIDED_PIECES]
                                     : side->extent < 4 * KIB * calls;

    if (!side->writing || !is_close || calls < OFS_MANY || calls < 16 * side->transfers ||
        side->bytes > 4 * KIB * calls)
        return false;
    if (hint_of(side, OFS_DS_READ) == OFS_DISABLE && totals->prospects.maps)
        return add(side->advice, "piecewise_writes",
                   "romio_ds_write is disabled, so %.0f close pieces took a system call each. Set "
                   "OCEANFS_DS_WRITE=automatic.",
                   calls);
    return totals->prospects.sieves_writes &&
           (totals->grouped || hint_of(side, OFS_DS_READ) != OFS_ENABLE) &&
           add(side->advice, "piecewise_writes",
               "%.0f close pieces took a system call each, to leave the holes alone. If no other "
               "handle or program writes to the file meanwhile, set OCEANFS_DS_WRITE=enable%s.",
               calls, totals->grouped ? " and OCEANFS_GROUP_LOCK=disable" : "");
}

/* A call costs a request on shared storage, and only a system call in the page cache. */
static bool on_small_calls(const struct side *side)
{
    const struct ofs_totals *totals = side->totals;
    bool joins = side->joint && side->library->joins_variables;
    bool small = totals->shared_storage
                     ? has_small_calls(side, joins ? 20 : OFS_MANY, joins ? MIB : 64 * KIB,
                                       MIB * totals->nodes)
                     : has_small_calls(side, OFS_MANY, 256, 16 * KIB);

    if (!small || !is_dense(side) || !(side->joint || is_independent(side) || totals->ranks == 1))
        return false;
    if (side->joint)
        return add(side->advice,
                   side->writing ? "small_collective_writes" : "small_collective_reads",
                   "%.0f collective %ss moved %.0f bytes each over all ranks. %s",
                   side->most[OFS_TRANSFERS], side->verb, side->bytes / side->most[OFS_TRANSFERS],
                   side->library->join_calls[side->writing]);
    bool by_rows = side->library->makes_calls_by_rows && totals->ranks > 1;
    return add(side->advice, side->writing ? "small_independent_writes" : "small_independent_reads",
               "%.0f independent %ss moved %.0f bytes in the mean. %s", side->transfers, side->verb,
               side->bytes / side->transfers,
               (by_rows ? side->library->go_collective : side->library->join_calls)[side->writing]);
}

/* Each such write waits for another node to give up its lock. */
static bool on_shared_blocks(const struct side *side)
{
    double block = (double)side->totals->hints->values[OFS_STRIPING_UNIT];

    return side->writing && side->totals->locks_move && is_independent(side) && is_dense(side) &&
           side->traits[OFS_EXTENT] >= 1.5 * side->extent && side->most[OFS_TRANSFERS] >= 10 &&
           side->bytes < block * side->transfers && may_be_gathered(side) &&
           add(side->advice, "shared_blocks",
               "In %.0f independent writes of %.0f bytes in the mean, nodes took the same blocks' "
               "locks from each other. %s",
               side->transfers, side->bytes / side->transfers, side->library->go_collective[1]);
}

/* Holes that stay empty cost a read too, but no other order of calls would spare it. */
static bool on_holes(const struct side *side)
{
    double passes = count(side, OFS_N_PWRITE_BYTES) / side->extent;

    return side->writing && side->joint && side->most[OFS_JOINT] > 1 && passes >= 1.9 &&
           2 * count(side, OFS_N_MERGES) >= count(side, OFS_N_PWRITES) &&
           side->bytes >= 0.9 * side->extent && side->bytes <= 1.1 * side->extent &&
           add(side->advice, "holes",
               "%.0f collective writes filled each other's holes, so the file was read and written "
               "%.0f times over. Write what they interleave in one collective call.",
               side->most[OFS_JOINT], passes);
}

static void on_side(const struct ofs_totals *totals, struct ofs_advice *advice, bool writing)
{
    const struct ofs_figures *figures = &totals->figures;
    const double *traits = figures->traits[writing];
    struct side side = {.totals = totals,
                        .advice = advice,
                        .library = ofs_library(totals),
                        .writing = writing,
                        .verb = writing ? "write" : "read",
                        .upper = writing ? "WRITE" : "READ",
                        .traits = traits,
                        .most = figures->most_traits[writing],
                        .transfers = traits[OFS_TRANSFERS],
                        .extent = (double)(figures->end[writing] - figures->first[writing]),
                        .joint = 2 * traits[OFS_JOINT] > traits[OFS_TRANSFERS]};

    side.bytes = count_of(&side, OFS_N_INDEPENDENT_READ_BYTES) +
                 count_of(&side, OFS_N_COLLECTIVE_READ_BYTES);
    if (side.transfers <= 0 || side.extent <= 0)
        return;
    /* A library's own remedy takes a line or two and holds no data, so it comes beside a switch. */
    if (on_waiting(&side) && side.library->is_mpi_io)
        return;
    /* Following one changes the figures that the others go by, so the first is enough. */
    (void)(on_interleaving(&side) || on_piecewise_reads(&side) || on_piecewise_writes(&side) ||
           on_small_calls(&side) || on_shared_blocks(&side) || on_holes(&side));
}

/* After large writes, one sync would take as long as all of them did. */
static void on_syncs(const struct ofs_totals *totals, struct ofs_advice *advice)
{
    const struct ofs_figures *figures = &totals->figures;
    int64_t syncs = figures->counts[OFS_N_SYNCS];
    int64_t bytes = figures->counts[OFS_N_INDEPENDENT_WRITE_BYTES] +
                    figures->counts[OFS_N_COLLECTIVE_WRITE_BYTES];
    double all = 0;

    for (int i = 0; i < OFS_T_NONE; i++)
        all += i == OFS_T_WAIT ? 0 : figures->total[i];
    if (syncs >= 10 * (int64_t)totals->ranks && bytes / syncs < 256 * OFS_KIB &&
        3 * figures->total[OFS_T_SYNC] > all)
        add(advice, "many_syncs",
            "%.0f syncs, each after little data, took %.0f%% of the time. Sync only at "
            "checkpoints.",
            (double)syncs / totals->ranks, 100 * figures->total[OFS_T_SYNC] / all);
}

void ofs_advise(const struct ofs_totals *totals, struct ofs_advice *advice)
{
    advice->count = 0;
    if (totals->figures.ranks < totals->ranks)
        return;
    on_side(totals, advice, true);
    on_side(totals, advice, false);
    on_syncs(totals, advice);
}
