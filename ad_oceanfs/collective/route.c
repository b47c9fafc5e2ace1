#include "route.h"

/* Under a group lock no lock moves, and an aggregated write must be flushed at once. So one piece a
 * rank gains nothing from the others, unless it is tiny. */
static bool is_better_alone(const struct ofs_facts *facts, int64_t pieces, int64_t bytes)
{
    return facts->grouped && bytes >= pieces * 16 * OFS_KIB;
}

static bool has_large_pieces(const struct ofs_transfer *transfer, const struct ofs_facts *facts)
{
    int64_t pieces = ofs_pattern_pieces(&transfer->file);

    return (pieces == 1 &&
            (transfer->direction == OFS_READ || is_better_alone(facts, 1, transfer->file.bytes))) ||
           ofs_are_large(facts, pieces, transfer->file.bytes);
}

static bool has_pieces_of(const struct ofs_pattern *pattern, int64_t bytes)
{
    return pattern->bytes / ofs_pattern_pieces(pattern) >= bytes;
}

/* Whether the call returns once the ranks have met, and so must not wait for the storage first. */
static bool returns_midway(const struct ofs_op *op)
{
    return op->awaited == OFS_AGREED || op->awaited == OFS_RELEASED;
}

/* Whether it is worth finding out if all ranks read the same bytes. */
static bool may_broadcast(const struct ofs_op *op, const struct ofs_facts *facts)
{
    return op->transfer.direction == OFS_READ && op->awaited == OFS_STORED && facts->nodes > 1 &&
           !facts->local;
}

static enum ofs_counter reason_to_go_alone(const struct ofs_op *op, const struct ofs_facts *facts)
{
    const struct ofs_transfer *transfer = &op->transfer;
    enum ofs_switch hint = facts->aggregates[transfer->direction];

    if (facts->atomic)
        return OFS_N_PATH_ATOMIC;
    if (!ofs_pattern_ascends(&transfer->file))
        return OFS_N_PATH_UNORDERED;
    if (returns_midway(op) || hint == OFS_ENABLE)
        return OFS_UNDECIDED;
    if (hint == OFS_DISABLE)
        return OFS_N_PATH_DISABLED;
    if (!has_large_pieces(transfer, facts) ||
        (may_broadcast(op, facts) && ofs_is_one_piece(transfer)))
        return OFS_UNDECIDED;
    /* Hearing from the others would have to wait until the program is in MPI again. */
    if (op->awaited == OFS_QUEUED && !facts->threads_exchange &&
        has_pieces_of(&transfer->file, facts->domains.block_bytes))
        return OFS_N_PATH_LARGE;
    /* A write must first learn whether nodes share blocks. */
    return transfer->direction == OFS_WRITE && facts->nodes > 1 ? OFS_UNDECIDED : OFS_N_PATH_LARGE;
}

struct ofs_route ofs_first_route(const struct ofs_op *op, const struct ofs_facts *facts)
{
    enum ofs_counter path =
        op->error || ofs_op_bytes(op) == 0 ? OFS_UNDECIDED : reason_to_go_alone(op, facts);

    return (struct ofs_route){.path = path,
                              .direct = path == OFS_UNDECIDED ? OFS_NO_PART : OFS_WHOLE_PART,
                              .then = OFS_SUMMARISE};
}

/* Pieces further apart than this gain nothing from a collective buffer. On shared storage, two in a
 * buffer already save moving a lock. */
static double sparse_gap(const struct ofs_facts *facts)
{
    return (double)facts->buffer_bytes / (facts->local ? 16 : 2);
}

struct ofs_summary ofs_summarise(const struct ofs_transfer *transfer, const struct ofs_facts *facts)
{
    const struct ofs_pattern *pattern = &transfer->file;
    struct ofs_summary own = ofs_no_data();
    int64_t block = facts->domains.block_bytes;

    if (pattern->bytes == 0)
        return own;
    own.range = ofs_pattern_bounds(pattern);
    own.block_end = ofs_round_up(own.range.end, block);
    own.bytes = pattern->bytes;
    own.pieces = ofs_pattern_pieces(pattern);
    own.grain = ofs_pattern_grain(pattern);

    int64_t span = own.range.end - own.range.first;
    bool aligned = span == own.bytes
                       ? own.range.first % block == 0 && own.range.end == own.block_end
                       : (own.grain & -own.grain) % (uint64_t)block == 0;
    own.flags = (aligned ? 0 : OFS_UNALIGNED) |
                (aligned || has_pieces_of(pattern, 2 * block) ? OFS_WHOLE_BLOCKS : 0);
    own.flags |= ofs_is_one_piece(transfer) ? 0 : OFS_SCATTERED;
    if (has_large_pieces(transfer, facts))
        return own;
    own.flags |= OFS_SMALL_PIECES;
    if ((double)span >= (double)(own.pieces - 1) * sparse_gap(facts)) {
        own.sparse_ranks = 1;
        own.sparse_pieces = own.pieces;
        own.middles.first = own.middles.end = ofs_pattern_offset(pattern, own.bytes / 2);
    }
    return own;
}

/* Since no rank has more bytes than the range, each then has them all. */
static bool is_same_on_all(const struct ofs_summary *all, const struct ofs_facts *facts)
{
    int64_t span = all->range.end - all->range.first;

    return !(all->flags & OFS_SCATTERED) && span <= INT32_MAX && all->bytes == span * facts->ranks;
}

static enum ofs_counter choose_path(const struct ofs_summary *all, const struct ofs_op *op,
                                    const struct ofs_facts *facts)
{
    enum ofs_direction direction = op->transfer.direction;
    enum ofs_switch hint = facts->aggregates[direction];

    if (all->flags & OFS_NO_BUFFERS)
        return OFS_N_PATH_DISABLED;
    if (hint != OFS_AUTOMATIC)
        return hint == OFS_ENABLE ? OFS_N_PATH_FORCED : OFS_N_PATH_DISABLED;
    if (may_broadcast(op, facts) && is_same_on_all(all, facts))
        return OFS_N_PATH_BROADCAST;
    if (direction == OFS_READ && !(all->flags & OFS_SMALL_PIECES))
        return OFS_N_PATH_LARGE;
    if (direction == OFS_READ)
        return ofs_is_dense(facts, all->pieces, all->range, all->bytes) ? OFS_N_PATH_SMALL
                                                                        : OFS_N_PATH_SPARSE;
    /* Only aggregators can tell whether the ranks of a merged write overlap. */
    if (all->flags & OFS_SMALL_PIECES || op->calls > 1)
        return OFS_N_PATH_SMALL;
    if (ofs_is_cyclic(&facts->domains))
        return OFS_N_PATH_STRIPES;
    if (all->pieces <= facts->ranks && is_better_alone(facts, all->pieces, all->bytes))
        return OFS_N_PATH_LARGE;
    return all->flags & OFS_SHARED_BLOCK && all->flags & OFS_UNALIGNED ? OFS_N_PATH_SHARED_BLOCKS
                                                                       : OFS_N_PATH_LARGE;
}

/* Whether the ranks that called themselves sparse would each have a collective buffer to itself.
 * They had better do their own I/O, and leave the file domains to the others. */
static bool sparse_ranks_go_alone(const struct ofs_summary *all, enum ofs_direction direction,
                                  const struct ofs_facts *facts)
{
    /* Where all of a read is sparse, there is a path for that. */
    if (all->sparse_ranks == 0 || facts->aggregates[direction] != OFS_AUTOMATIC ||
        (direction == OFS_READ && all->sparse_pieces > all->pieces / 2))
        return false;

    double span = (double)(all->range.end - all->range.first), gap = sparse_gap(facts);
    /* Ranks with a small piece in each of a few far variables are sparse, but close to each other.
     */
    double spread = (double)(all->middles.end - all->middles.first);
    return span > 16 * (double)all->bytes && span >= (double)all->sparse_pieces * gap &&
           spread >= (double)(all->sparse_ranks - 1) * gap / 2;
}

/* Unflushed writes may pile up for as long as each byte stays with one host. */
static bool must_flush(const struct ofs_summary *all, bool may_aggregate,
                       const struct ofs_facts *facts)
{
    if (!may_aggregate)
        return all->flags & OFS_MEETS_COLLECTIVE && all->flags & OFS_REACHES_OVERLAP;
    return all->flags &
           (OFS_MEETS_OWN | OFS_MEETS_COLLECTIVE | (ofs_sieves_writes(facts) ? OFS_UNFLUSHED : 0));
}

static enum ofs_use use_of(const struct ofs_summary *all, const struct ofs_op *op)
{
    if (op->transfer.direction == OFS_READ)
        return OFS_READING;
    return all->bytes < all->range.end - all->range.first ? OFS_LEAVING_HOLES : OFS_FILLING;
}

struct ofs_route ofs_route(const struct ofs_summary *all, const struct ofs_summary *own,
                           bool is_rest, const struct ofs_op *op, const struct ofs_facts *facts)
{
    if (all->bytes == 0)
        return (struct ofs_route){.path = OFS_N_PATH_EMPTY, .then = is_rest ? OFS_AGREE : OFS_END};

    struct ofs_route route = {.path = choose_path(all, op, facts), .then = OFS_SUMMARISE};
    bool may_divide = !is_rest && op->calls <= 1;

    if (may_divide && sparse_ranks_go_alone(all, op->transfer.direction, facts)) {
        route.path = own->sparse_ranks ? OFS_N_PATH_SPARSE : OFS_UNDECIDED;
        route.direct = own->sparse_ranks ? OFS_WHOLE_PART : OFS_NO_PART;
    } else if (may_divide && route.path == OFS_N_PATH_SHARED_BLOCKS &&
               all->flags & OFS_WHOLE_BLOCKS && !returns_midway(op)) {
        route.direct = OFS_BLOCKS_PART;
    } else if (route.path >= OFS_N_PATH_SMALL && route.path <= OFS_N_PATH_FORCED) {
        route.then = OFS_EXCHANGE;
        ofs_choose_domains(&route.domains, all->range, use_of(all, op), &facts->domains);
    } else if (route.path == OFS_N_PATH_BROADCAST) {
        route.direct = facts->rank == 0 ? OFS_WHOLE_PART : OFS_NO_PART;
        route.then = OFS_BROADCAST;
    } else {
        route.direct = OFS_WHOLE_PART;
        route.then = OFS_AGREE;
    }
    if (own->bytes == 0)
        route.direct = OFS_NO_PART;
    route.flush = !is_rest && must_flush(all, route.then != OFS_AGREE, facts);
    return route;
}
