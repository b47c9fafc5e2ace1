#include "stats.h"

#include <time.h>

double ofs_now(void)
{
    struct timespec now;

    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void ofs_stats_move(struct ofs_stats *to, struct ofs_stats *from)
{
    for (int i = 0; i < OFS_COUNTER_COUNT; i++)
        to->counts[i] += from->counts[i];
    for (int i = 0; i < OFS_T_NONE; i++)
        to->seconds[i] += from->seconds[i];
    to->depth = from->depth > to->depth ? from->depth : to->depth;
    *from = (struct ofs_stats){.block_bytes = from->block_bytes};
}

static bool is_strided(int64_t pieces, int64_t bytes)
{
    return pieces >= OFS_MANY && bytes >> 12 < pieces;
}

void ofs_count_call(struct ofs_stats *stats, bool collective, bool writing, int64_t pieces,
                    int64_t bytes)
{
    int kind = 2 * collective + writing;
    int row = OFS_N_PIECES;

    stats->counts[OFS_N_INDEPENDENT_READS + kind]++;
    stats->counts[OFS_N_INDEPENDENT_READ_BYTES + kind] += bytes;
    if (!collective) {
        stats->counts[OFS_N_SMALL_READS + writing] += bytes > 0 && bytes < OFS_SMALL_CALL_BYTES;
        stats->counts[OFS_N_STRIDED_READS + writing] += is_strided(pieces, bytes);
    }
    while (row < OFS_N_PIECES_256K && (bytes >>= 6) >= pieces)
        row++;
    stats->counts[row] += pieces;
}

void ofs_trace(struct ofs_stats *stats, bool joint, bool writing, struct ofs_range span,
               int64_t bytes)
{
    struct ofs_trail *trail = &stats->trails[writing];
    int64_t stride = span.first - trail->last.first;
    bool regular = stride > 0 && stride == trail->stride && stride == span.end - trail->last.end;
    bool dense = span.end - span.first - bytes <= bytes;

    trail->traits[OFS_TRANSFERS]++;
    trail->traits[OFS_JOINT] += joint;
    trail->traits[OFS_PREDICTABLE] += dense && (regular || span.first == trail->last.end);
    trail->traits[OFS_TURNS] += writing != stats->wrote_last;
    trail->extent = ofs_hull(trail->extent, span);
    trail->traits[OFS_EXTENT] = (double)(trail->extent.end - trail->extent.first);
    trail->last = span;
    trail->stride = stride;
    stats->wrote_last = writing;
}

void ofs_trace_own(struct ofs_stats *stats, bool writing, struct ofs_range span, int64_t pieces,
                   int64_t bytes)
{
    double *traits = stats->trails[writing].traits;

    if (!is_strided(pieces, bytes))
        return;
    traits[OFS_STRIDED]++;
    traits[OFS_STRIDED_BYTES] += (double)bytes;
    traits[OFS_STRIDED_PIECES] += (double)pieces;
    traits[OFS_STRIDED_SPAN] += (double)(span.end - span.first);
}
