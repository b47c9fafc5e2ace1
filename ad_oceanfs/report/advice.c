#include "advice.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 4))) static void add(struct ofs_advice *advice, const char *id,
                                                      const char *format, ...)
{
    va_list arguments;

    if (advice->count == OFS_MOST_ADVICE)
        return;
    advice->items[advice->count].id = id;
    va_start(arguments, format);
    (void)vsnprintf(advice->items[advice->count++].text, sizeof advice->items[0].text, format,
                    arguments);
    va_end(arguments);
}

static void on_independent_calls(const struct ofs_summary *summary, struct ofs_advice *advice,
                                 int writing)
{
    const int64_t *counts = summary->counts + writing;
    const char *verb = writing ? "write" : "read";
    char collective[96] = "";

    if (summary->ranks > 1)
        (void)snprintf(collective, sizeof collective,
                       " Make them collective (MPI_File_%s_all; H5FD_MPIO_COLLECTIVE in HDF5).",
                       verb);
    if (counts[OFS_N_SMALL_READS] >= OFS_MANY)
        add(advice, writing ? "small_independent_writes" : "small_independent_reads",
            "%" PRId64 " small independent %ss moved under 64 KiB each.%s Fewer and larger calls "
            "cost less.",
            counts[OFS_N_SMALL_READS], verb, collective);
    else if (counts[OFS_N_STRIDED_READS] > 0 && summary->ranks > 1)
        add(advice, writing ? "strided_independent_writes" : "strided_independent_reads",
            "%" PRId64 " independent %ss had many small pieces each.%s",
            counts[OFS_N_STRIDED_READS], verb, collective);
}

/* Each small call waits for the storage. The hints change nothing in atomic mode, and little if the
 * program syncs often. */
static void on_waiting(const struct ofs_summary *summary, struct ofs_advice *advice, int writing)
{
    const int64_t *counts = summary->counts + writing;
    int64_t calls = counts[OFS_N_INDEPENDENT_READS] + counts[OFS_N_COLLECTIVE_READS];
    int64_t bytes = counts[OFS_N_INDEPENDENT_READ_BYTES] + counts[OFS_N_COLLECTIVE_READ_BYTES];

    if (!summary->shared_storage || summary->hints->values[OFS_READ_AHEAD_BYTES + writing] ||
        calls < (int64_t)OFS_MANY * summary->ranks || bytes / calls >= 256 * OFS_KIB ||
        summary->counts[OFS_N_PATH_ATOMIC] > 0 || 10 * summary->counts[OFS_N_SYNCS] > calls)
        return;
    add(advice, writing ? "write_behind" : "read_ahead",
        "%" PRId64 " %s of %" PRId64 " bytes in the mean each waited for the storage. %s", calls,
        writing ? "writes" : "reads", bytes / calls,
        writing ? "OCEANFS_WRITE_BEHIND=enable gathers them. Other ranks may then need a sync to "
                  "see them."
                : "If they go forward or keep a stride, OCEANFS_READ_AHEAD=enable serves them from "
                  "large requests.");
}

static void on_calls(const struct ofs_summary *summary, struct ofs_advice *advice, int writing)
{
    const int64_t *counts = summary->counts + writing;
    const char *verb = writing ? "write" : "read";
    int64_t calls = counts[OFS_N_COLLECTIVE_READS] / summary->ranks;
    int64_t bytes = counts[OFS_N_COLLECTIVE_READ_BYTES];

    on_waiting(summary, advice, writing);
    on_independent_calls(summary, advice, writing);
    if (calls >= OFS_MANY && bytes >= calls && bytes / calls < OFS_SMALL_CALL_BYTES)
        add(advice, writing ? "small_collective_writes" : "small_collective_reads",
            "%" PRId64 " collective %ss moved %" PRId64 " bytes each over all ranks. Describe "
            "more of the data in one view, and make fewer calls.",
            calls, verb, bytes / calls);

    calls = counts[OFS_N_INDEPENDENT_READS] + counts[OFS_N_COLLECTIVE_READS];
    if (calls > 0 && counts[OFS_N_PREADS] >= OFS_MANY * calls &&
        counts[OFS_N_PREAD_BYTES] / counts[OFS_N_PREADS] < 4 * OFS_KIB)
        add(advice, writing ? "piecewise_writes" : "piecewise_reads",
            "%" PRId64 " system calls to %s moved %" PRId64 " bytes each. Leave romio_ds_%s at "
            "automatic, or cover the holes in one collective call.%s",
            counts[OFS_N_PREADS], verb, counts[OFS_N_PREAD_BYTES] / counts[OFS_N_PREADS], verb,
            writing ? " Writing across holes also needs working locks, and no group lock." : "");
}

static void on_paths(const struct ofs_summary *summary, struct ofs_advice *advice)
{
    const int64_t *counts = summary->counts, *hints = summary->hints->values;
    int64_t small_pieces = counts[OFS_N_PIECES] + counts[OFS_N_PIECES_64];

    if (counts[OFS_N_PATH_DISABLED] > 0 && small_pieces >= OFS_MANY)
        add(advice, "aggregation_disabled",
            "Aggregation is switched off, but %" PRId64 " pieces were under 4 KiB. Leave "
            "romio_cb_read and romio_cb_write at automatic.",
            small_pieces);
    if (counts[OFS_N_PATH_ATOMIC] > 0 && small_pieces >= OFS_MANY)
        add(advice, "atomic_mode",
            "Atomic mode made ranks take turns. Switch it off unless their accesses overlap.");
    if (counts[OFS_N_PATH_SHARED_BLOCKS] > 0)
        add(advice, "unaligned",
            "Large pieces were aggregated only because nodes share blocks. Align them to %" PRId64
            " bytes (H5Pset_alignment; nc_var_align_size), and ranks write them directly.",
            hints[OFS_STRIPING_UNIT]);
    if (counts[OFS_N_MERGES] >= OFS_MANY / 10 && 4 * counts[OFS_N_MERGES] >= counts[OFS_N_PWRITES])
        add(advice, "holes",
            "%" PRId64 " of %" PRId64 " writes had to read first, because of holes. If other "
            "calls or ranks fill those holes, write all of it in one collective call.",
            counts[OFS_N_MERGES], counts[OFS_N_PWRITES]);
    if (counts[OFS_N_ROUNDS] >= OFS_MANY && hints[OFS_WINDOW_SIZE] < 256 * OFS_KIB)
        add(advice, "small_window",
            "%" PRId64 " rounds used a buffer of only %" PRId64 " bytes. Raise cb_buffer_size and "
            "oceanfs_window_size to 1M, or leave them unset.",
            counts[OFS_N_ROUNDS], hints[OFS_WINDOW_SIZE]);
}

void ofs_advise(const struct ofs_summary *summary, struct ofs_advice *advice)
{
    int64_t syncs = summary->counts[OFS_N_SYNCS] / summary->ranks;

    advice->count = 0;
    on_calls(summary, advice, 1);
    on_calls(summary, advice, 0);
    on_paths(summary, advice);
    if (syncs >= OFS_MANY / 10 && summary->total[OFS_T_SYNC] > summary->total[OFS_T_WRITE])
        add(advice, "many_syncs",
            "%" PRId64 " syncs took longer than the writes. Sync only at checkpoints.", syncs);
    if (!summary->shared_memory)
        add(advice, "no_shared_memory",
            "Ranks could not share memory, so all data went by message. Ranks of a node need "
            "memfd_create and a view of each other in /proc.");
}
