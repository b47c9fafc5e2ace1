#include "facts.h"
#include "../twophase/tuning.h"

/* Read-modify-write can undo another writer's bytes, so only the program can allow it. */
static bool may_sieve_writes(const struct ofs_file *file)
{
    int64_t hint = file->hints.values[OFS_DS_WRITE];

    return !file->grouped &&
           (hint == OFS_ENABLE || (hint == OFS_AUTOMATIC && file->amode & MPI_MODE_UNIQUE_OPEN));
}

bool ofs_wants_locked_sieving(const struct ofs_file *file)
{
    return may_sieve_writes(file) && file->hints.values[OFS_DS_WRITE] == OFS_ENABLE &&
           file->holes && file->size > 1 && ofs_writable(file);
}

static bool is_cached(const struct ofs_file *file, enum ofs_direction direction)
{
    return file->filesystem->caching == OFS_COHERENT &&
           !file->hints.values[OFS_DIRECT_READ + direction] && !file->hints.values[OFS_DIRECT_IO];
}

/* One that writes only the call's own bytes. */
static enum ofs_method exact_method(const struct ofs_file *file)
{
    const int64_t *values = file->hints.values;

    /* Under a group lock, a page that this host has read may be out of date when it is written. */
    if (file->grouped || values[OFS_DIRECT_WRITE] || values[OFS_DIRECT_IO] ||
        values[OFS_DS_WRITE] == OFS_DISABLE)
        return OFS_PIECEWISE;
    if (values[OFS_MAPPED_WRITES] == OFS_ENABLE ||
        (values[OFS_MAPPED_WRITES] == OFS_AUTOMATIC && file->filesystem->maps))
        return OFS_MAPPED;
    return is_cached(file, OFS_WRITE) ? OFS_PIECEWISE_CACHED : OFS_PIECEWISE;
}

static struct ofs_policy policy_of(const struct ofs_file *file, enum ofs_direction direction,
                                   bool sieves)
{
    const int64_t *values = file->hints.values;
    int64_t block_bytes =
        ofs_defaults(file->filesystem, &file->striping, file->preferred_bytes).block_bytes;
    enum ofs_method otherwise = direction == OFS_WRITE ? exact_method(file) : OFS_PIECEWISE;
    int64_t direct_bytes = direction == OFS_WRITE ? file->striping.direct_bytes : 0;

    return (struct ofs_policy){
        .method = sieves ? OFS_SIEVED : otherwise,
        .gap_bytes = sieves && values[OFS_DS_READ + direction] == OFS_ENABLE
                         ? OFS_LIMIT
                         : file->facts.call_bytes,
        .request_bytes = values[OFS_WINDOW_SIZE],
        .least_request_bytes =
            direct_bytes
                ? values[OFS_WINDOW_SIZE]
                : ofs_min(ofs_max(values[OFS_STRIPING_UNIT], block_bytes), values[OFS_WINDOW_SIZE]),
        .buffer_bytes = ofs_min(values[OFS_IND_RD_BUFFER_SIZE + direction], 256 * OFS_MIB),
        .direct_bytes = direct_bytes,
        .view_read = direction == OFS_READ &&
                     (values[OFS_VIEW_READ] == OFS_ENABLE ||
                      (values[OFS_VIEW_READ] == OFS_AUTOMATIC && file->filesystem->oceanfs)),
    };
}

void ofs_update_facts(struct ofs_file *file)
{
    const struct ofs_topology *topology = file->calls.topology;
    const int64_t *values = file->hints.values;
    struct ofs_facts *facts = &file->facts;
    bool locks_to_sieve = ofs_wants_locked_sieving(file) && file->locks == OFS_LOCKS_HOLD;
    bool atomic = file->atomic && ofs_writable(file);

    ofs_sched_take_turn(&file->sched);
    *facts = (struct ofs_facts){
        .rank = file->rank,
        .ranks = file->size,
        .nodes = topology->node.count,
        .node_ranks = topology->node_size,
        .local = file->filesystem->caching == OFS_LOCAL,
        .atomic = atomic,
        .grouped = file->grouped,
        .prefetches = is_cached(file, OFS_READ) && values[OFS_PREFETCH] != OFS_DISABLE &&
                      !file->grouped && !atomic,
        .copies_side_by_side = is_cached(file, OFS_WRITE) && file->filesystem->copies_side_by_side,
        .threads_exchange = ofs_threads_exchange(&file->sched),
        .aggregates = {values[OFS_CB_READ], values[OFS_CB_WRITE]},
        .domains = ofs_domain_rule(&file->hints, file->filesystem, &file->striping, topology),
        .call_bytes = ofs_clamp(2 * file->preferred_bytes, 8 * OFS_KIB, 64 * OFS_KIB),
        .buffer_bytes = facts->buffer_bytes,
        .copy_bytes = topology->budget_bytes / topology->node_size,
        .locks = {atomic, atomic || locks_to_sieve}};
    facts->direct[OFS_READ] = facts->buffered[OFS_READ] =
        policy_of(file, OFS_READ, values[OFS_DS_READ] != OFS_DISABLE);
    facts->direct[OFS_WRITE] = policy_of(
        file, OFS_WRITE, may_sieve_writes(file) && (file->size == 1 || facts->locks[OFS_WRITE]));
    facts->buffered[OFS_WRITE] = policy_of(file, OFS_WRITE, may_sieve_writes(file));
    /* Only the program can promise that no other host has the file open. */
    ofs_coherence_set(&file->coherence, file->filesystem,
                      !(file->amode & MPI_MODE_UNIQUE_OPEN) || topology->spans_hosts,
                      file->grouped);
    file->is_visible_at_once = ofs_is_visible_at_once(&file->coherence);
    ofs_queue_set_depth(&file->queue, (int)values[OFS_IO_DEPTH]);
    ofs_sched_end_turn(&file->sched, OFS_OK);
}
