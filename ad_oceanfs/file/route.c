#include "route.h"
#include "../twophase/tuning.h"
#include "coherence.h"

static int64_t hint_for(const struct ofs_file *file, enum ofs_direction direction)
{
    return file->hints.values[OFS_CB_READ + direction];
}

bool ofs_are_large(const struct ofs_file *file, int64_t pieces, int64_t bytes)
{
    return (double)bytes >= (double)pieces * (double)(4 * file->call_bytes);
}

static bool has_large_pieces(const struct ofs_file *file, const struct ofs_transfer *transfer)
{
    int64_t pieces = ofs_pattern_pieces(&transfer->file);

    return (pieces == 1 && transfer->direction == OFS_READ) ||
           ofs_are_large(file, pieces, transfer->file.bytes);
}

static bool has_pieces_of_blocks(const struct ofs_file *file, const struct ofs_pattern *pattern,
                                 int blocks)
{
    return pattern->bytes / ofs_pattern_pieces(pattern) >=
           blocks * file->hints.values[OFS_STRIPING_UNIT];
}

static bool may_start_alone(const struct ofs_file *file, const struct ofs_transfer *transfer)
{
    return has_large_pieces(file, transfer) &&
           !ofs_follows_collective_write(file, ofs_pattern_bounds(&transfer->file));
}

enum ofs_counter ofs_reason_to_go_alone(const struct ofs_file *file,
                                        const struct ofs_transfer *transfer, enum ofs_manner manner)
{
    int64_t hint = hint_for(file, transfer->direction);

    if (file->atomic && ofs_writable(file))
        return file->size == 1 ? OFS_N_PATH_ALONE : OFS_N_PATH_ATOMIC;
    if (!ofs_pattern_ascends(&transfer->file))
        return file->size == 1 ? OFS_N_PATH_ALONE : OFS_N_PATH_UNORDERED;
    /* The others are waiting to hear from this rank. */
    if (manner >= OFS_EXCHANGE_FIRST)
        return OFS_UNDECIDED;
    if (file->size == 1)
        return OFS_N_PATH_ALONE;
    if (hint != OFS_AUTOMATIC)
        return hint == OFS_DISABLE ? OFS_N_PATH_DISABLED : OFS_UNDECIDED;
    /* Hearing from the others would have to wait until the program is in MPI again. */
    if (manner == OFS_NONBLOCKING && !ofs_threads_exchange(file) &&
        has_pieces_of_blocks(file, &transfer->file, 1) && may_start_alone(file, transfer))
        return OFS_N_PATH_LARGE;
    /* A write must first learn whether nodes share blocks, and whether it can do without locks. */
    if (transfer->direction == OFS_WRITE && (file->comm.topology->node.count > 1 || file->holes))
        return OFS_UNDECIDED;
    return may_start_alone(file, transfer) ? OFS_N_PATH_LARGE : OFS_UNDECIDED;
}

/* Pieces further apart than this gain nothing from a collective buffer. On shared storage, two in a
 * buffer already save moving a lock. */
static double sparse_gap(const struct ofs_file *file)
{
    return (double)file->arena.buffer_bytes /
           (file->store.filesystem->caching == OFS_LOCAL ? 16 : 2);
}

static void describe_sparseness(const struct ofs_file *file, const struct ofs_pattern *pattern,
                                struct ofs_operand *operand)
{
    if ((double)(operand->range.end - operand->range.first) <
        (double)(operand->pieces - 1) * sparse_gap(file))
        return;
    int64_t middle = ofs_pattern_offset(pattern, pattern->bytes / 2);
    operand->sparse = (struct ofs_sparse){1, operand->pieces, {middle, middle}};
}

void ofs_describe_part(const struct ofs_file *file, const struct ofs_transfer *transfer,
                       struct ofs_operand *operand)
{
    const struct ofs_pattern *pattern = &transfer->file;
    int64_t block = file->hints.values[OFS_STRIPING_UNIT];

    operand->range = ofs_pattern_bounds(pattern);
    operand->block_end = ofs_round_up(operand->range.end, block);
    operand->bytes = pattern->bytes;
    operand->pieces = ofs_pattern_pieces(pattern);
    operand->grain = ofs_pattern_grain(pattern);

    bool aligned =
        operand->range.end - operand->range.first == pattern->bytes
            ? operand->range.first % block == 0 && operand->range.end == operand->block_end
            : (operand->grain & -operand->grain) % (uint64_t)block == 0;
    if (!aligned)
        operand->flags |= OFS_UNALIGNED;
    if (aligned || has_pieces_of_blocks(file, pattern, 2))
        operand->flags |= OFS_WHOLE_BLOCKS;
    if (has_large_pieces(file, transfer))
        return;
    operand->flags |= OFS_SMALL_PIECES;
    describe_sparseness(file, pattern, operand);
}

enum ofs_counter ofs_choose_path(const struct ofs_file *file, enum ofs_direction direction,
                                 const struct ofs_operand *all, enum ofs_manner manner)
{
    if (all->bytes == 0)
        return OFS_N_PATH_EMPTY;

    double span = (double)(all->range.end - all->range.first);
    int64_t hint = hint_for(file, direction);

    if (file->size == 1)
        return OFS_N_PATH_ALONE;
    if (hint != OFS_AUTOMATIC)
        return hint == OFS_ENABLE ? OFS_N_PATH_FORCED : OFS_N_PATH_DISABLED;
    if (direction == OFS_READ && !(all->flags & OFS_SMALL_PIECES))
        return OFS_N_PATH_LARGE;
    if (direction == OFS_READ)
        return span > (double)all->bytes + (double)all->pieces * (double)file->call_bytes
                   ? OFS_N_PATH_SPARSE
                   : OFS_N_PATH_SMALL;
    if (all->flags & OFS_SMALL_PIECES || manner == OFS_MERGED)
        return OFS_N_PATH_SMALL;
    if (ofs_wants_cyclic(file->store.filesystem, &file->striping, file->comm.topology))
        return OFS_N_PATH_STRIPES;
    return all->flags & OFS_SHARED_BLOCK && all->flags & OFS_UNALIGNED ? OFS_N_PATH_SHARED_BLOCKS
                                                                       : OFS_N_PATH_LARGE;
}

bool ofs_is_aggregated(enum ofs_counter path)
{
    return path >= OFS_N_PATH_SMALL && path <= OFS_N_PATH_FORCED;
}

bool ofs_sparse_ranks_go_alone(const struct ofs_file *file, enum ofs_direction direction,
                               const struct ofs_operand *all)
{
    const struct ofs_sparse *sparse = &all->sparse;

    /* Where all of a read is sparse, there is a path for that. */
    if (sparse->ranks == 0 || hint_for(file, direction) != OFS_AUTOMATIC ||
        (direction == OFS_READ && sparse->pieces > all->pieces / 2))
        return false;
    /* There, going alone costs a flush. */
    if (file->store.weak && direction == OFS_WRITE && sparse->pieces < OFS_MANY)
        return false;

    double span = (double)(all->range.end - all->range.first), gap = sparse_gap(file);
    /* Ranks with a small piece in each of a few far variables are sparse, but close to each other.
     */
    double spread = (double)(sparse->middles.end - sparse->middles.first);
    return span > 16 * (double)all->bytes && span >= (double)sparse->pieces * gap &&
           spread >= (double)(sparse->ranks - 1) * gap / 2;
}
