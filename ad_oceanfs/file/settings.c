#include "settings.h"
#include "../comm/pool.h"
#include "../host/collectives.h"
#include "../host/warn.h"
#include "../twophase/tuning.h"
#include "coherence.h"
#include "pointer.h"

#include <stdio.h>
#include <string.h>

ofs_error ofs_hints_from_info(struct ofs_hints *hints, MPI_Info info,
                              struct ofs_complaints *complaints)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int keys = 0, found = 0;
    int code = info == MPI_INFO_NULL ? MPI_SUCCESS : PMPI_Info_get_nkeys(info, &keys);

    for (int i = 0; i < keys && code == MPI_SUCCESS; i++) {
        code = PMPI_Info_get_nthkey(info, i, key);
#if MPI_VERSION >= 4
        if (code == MPI_SUCCESS)
            code = PMPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
#else
        if (code == MPI_SUCCESS)
            code = PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
#endif
        if (code == MPI_SUCCESS && found)
            ofs_hints_set(hints, ofs_trim(key), value, OFS_FROM_INFO, complaints);
    }
    return code == MPI_SUCCESS ? OFS_OK : ofs_fail(OFS_E_INFO);
}

static ofs_error find_topology(struct ofs_file *file, struct ofs_topology_spec spec,
                               uint64_t pooled_id, struct ofs_topology **topology)
{
    int found = false;

    if (pooled_id) {
        if (!*topology)
            *topology = ofs_topology_take(file->rank, file->size, 0, pooled_id);
        found = ofs_true_on_all(*topology != NULL, file->comm.mpi);
    }
    if (found)
        return OFS_OK;
    ofs_topology_give_back(*topology);

    ofs_error error = ofs_topology_form(
        file->comm.mpi, spec, file->store.handle + 2 * (uint64_t)file->hints_version, topology);
    /* The MPI calls in it that a healthy library can refuse are those that make communicators. */
    return ofs_error_cause(error) == OFS_E_MPI ? ofs_fail(OFS_E_COMMUNICATOR) : error;
}

ofs_error ofs_adopt_hints(struct ofs_file *file, const struct ofs_hints *hints,
                          struct ofs_topology *offered, uint64_t offered_id)
{
    struct ofs_topology_spec spec = ofs_choose_topology(hints, file->store.filesystem);

    if (!file->comm.topology ||
        memcmp(&file->comm.topology->memory, &spec.memory, sizeof spec.memory) != 0) {
        ofs_error error = find_topology(file, spec, offered_id, &offered);
        if (error)
            return error;
        ofs_topology_give_back(file->comm.topology);
        file->comm.topology = file->calls.topology = offered;
        ofs_arena_init(&file->arena, offered);
    }
    file->hints = *hints;
    file->hints.values[OFS_CB_NODES] = file->comm.topology->node.all_aggregators;
    if (file->comm.topology->list_ignored && *hints->config_list) {
        char text[256];
        (void)snprintf(
            text, sizeof text,
            "cb_config_list=\"%.100s\" allows no aggregator on any host of the job; using "
            "the default placement",
            hints->config_list);
        ofs_warn(file->rank, NULL, text);
        *file->hints.config_list = '\0';
    }
    file->hints_version++;
    file->series = (struct ofs_series){0};
    file->store.block_bytes = hints->values[OFS_STRIPING_UNIT];
    if (!file->stats.timing && file->stats.phase == OFS_T_NONE)
        file->stats.since = ofs_now();
    file->call_stats.since = ofs_now();
    file->queue.hinted_depth = (int)hints->values[OFS_IO_DEPTH];
    file->stats.timing = file->call_stats.timing = file->stats.counts_alignment =
        hints->values[OFS_REPORT] != OFS_REPORT_NONE;
    return OFS_OK;
}

/* What the file's hints would be after `info`. */
static ofs_error propose(const struct ofs_file *file, MPI_Info info, struct ofs_hints *hints,
                         struct ofs_complaints *complaints)
{
    *hints = file->hints;
    ofs_error error = ofs_hints_from_info(hints, info, complaints);

    for (int hint = 0; hint < OFS_HINT_COUNT; hint++) {
        if (ofs_hint_table[hint].at_open_only) {
            hints->values[hint] = file->hints.values[hint];
            hints->origins[hint] = file->hints.origins[hint];
        }
    }
    memcpy(hints->config_list, file->hints.config_list, sizeof hints->config_list);
    ofs_hints_settle(hints, file->defaults);
    return error;
}

bool ofs_is_news(const struct ofs_file *file, MPI_Info info)
{
    struct ofs_hints proposed;
    struct ofs_complaints complaints;

    complaints.count = 0;
    return info != MPI_INFO_NULL &&
           (propose(file, info, &proposed, &complaints) || complaints.count > 0 ||
            !ofs_hints_equal(&proposed, &file->hints));
}

/* Costs one allreduce unless a hint changes, since HDF5 hands back every hint with every view. */
ofs_error ofs_allreduce_with_info(struct ofs_file *file, struct ofs_operand *operand, MPI_Info info)
{
    struct ofs_hints proposed, chosen;
    struct ofs_complaints complaints;

    complaints.count = 0;
    if (info != MPI_INFO_NULL) {
        operand->error =
            ofs_first_error(operand->error, propose(file, info, &proposed, &complaints));
        operand->flags |= ofs_hints_equal(&proposed, &file->hints) ? 0 : OFS_NEW_HINTS;
    }
    operand->flags |= file->store.weak && file->store.unflushed ? OFS_UNFLUSHED : 0;
    if (ofs_allreduce(&file->comm, operand))
        return operand->error;
    if (operand->flags & OFS_NEW_HINTS) {
        if (info == MPI_INFO_NULL)
            proposed = file->hints;
        chosen = proposed;
        struct ofs_operand second =
            ofs_operand(ofs_broadcast(&chosen, sizeof chosen, file->comm.mpi));
        second.flags = ofs_hints_equal(&chosen, &proposed) ? 0 : OFS_OTHER_HINTS;
        second.range.end = file->shared.own_end;
        operand->error = ofs_allreduce(&file->comm, &second);
        if (!operand->error) {
            /* The shared pointer may lie in memory that new hints replace. */
            ofs_shared_reset(file, second.range.end);
            operand->error = ofs_adopt_hints(file, &chosen, NULL, 0);
        }
        ofs_warn_of_operand(file, &second);
    }
    /* Read-modify-write must see what was written while nobody locked. */
    if (!operand->error && operand->flags & OFS_UNFLUSHED && !file->grouped &&
        (operand->flags & OFS_HOLES || (operand->flags & OFS_NEW_HINTS && file->holes)))
        operand->error = ofs_flush_all(file, OFS_OK, false);
    ofs_voice_complaints(file, &complaints);
    return operand->error;
}

struct ofs_policy ofs_policy(const struct ofs_file *file, enum ofs_direction direction)
{
    const int64_t *values = file->hints.values;
    int64_t sieve = values[OFS_DS_READ + direction];
    bool writing = direction == OFS_WRITE;
    bool allowed = sieve != OFS_DISABLE;

    /* Read-modify-write is safe only while every writer through this handle locks. */
    if (writing)
        allowed = allowed && file->holes && !file->grouped &&
                  (file->locks == OFS_LOCKS_GLOBAL ||
                   (file->locks == OFS_LOCKS_ON_HOST && ofs_is_alone_on_one_host(file)));
    return (struct ofs_policy){
        .request_bytes = values[OFS_WINDOW_SIZE],
        .least_request_bytes =
            ofs_min(ofs_max(values[OFS_STRIPING_UNIT], file->defaults.block_bytes),
                    values[OFS_WINDOW_SIZE]),
        .buffer_bytes = ofs_min(values[OFS_IND_RD_BUFFER_SIZE + direction], 256 * OFS_MIB),
        .gap_bytes = allowed * (sieve == OFS_ENABLE ? OFS_LIMIT : file->call_bytes),
        .lock = writing && allowed,
        .beside_others = writing && file->store.filesystem->caching != OFS_LOCAL,
        .atomic = file->atomic && ofs_writable(file),
        .view_read = !writing && !file->view_read_refused &&
                     (values[OFS_VIEW_READ] == OFS_ENABLE ||
                      (values[OFS_VIEW_READ] == OFS_AUTOMATIC && file->store.filesystem->oceanfs)),
    };
}

void ofs_voice_complaints(const struct ofs_file *file, const struct ofs_complaints *complaints)
{
    char text[OFS_COMPLAINT_BYTES];

    for (int i = 0; i < complaints->count; i++)
        ofs_warn(file->rank, complaints->items[i].text,
                 ofs_complaint(complaints, i, &file->hints, text));
}

void ofs_warn_of_operand(const struct ofs_file *file, const struct ofs_operand *operand)
{
    char cause[OFS_MESSAGE_BYTES], text[OFS_MESSAGE_BYTES + 64];

    if (operand->flags & OFS_OTHER_HINTS)
        ofs_warn(file->rank, NULL, "ranks passed different hints; using rank 0's");
    if (operand->warning) {
        ofs_error_message(operand->warning, file->name, cause);
        (void)snprintf(text, sizeof text, "%s; carrying on with ordinary locks there", cause);
        ofs_warn(file->rank, "group", text);
    }
}
