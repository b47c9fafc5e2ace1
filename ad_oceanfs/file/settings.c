#include "settings.h"
#include "../comm/pool.h"
#include "../host/collectives.h"
#include "../host/world.h"
#include "../twophase/tuning.h"
#include "../util/budget.h"
#include "control.h"
#include "facts.h"
#include "trial.h"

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
        found = ofs_true_on_all(*topology != NULL, file->calls.mpi);
    }
    if (found)
        return OFS_OK;
    ofs_topology_give_back(*topology);

    ofs_error error = ofs_topology_form(file->calls.mpi, spec,
                                        file->id + 2 * (uint64_t)file->hints_version, topology);
    /* The MPI calls in it that a healthy library can refuse are those that make communicators. */
    return ofs_error_cause(error) == OFS_E_MPI ? ofs_fail(OFS_E_COMMUNICATOR) : error;
}

void ofs_settle_hints(const struct ofs_file *file, struct ofs_hints *hints)
{
    ofs_hints_settle(hints, ofs_defaults(file->filesystem, &file->striping, file->preferred_bytes));
}

static void change_topology(struct ofs_file *file, struct ofs_topology *topology)
{
    struct ofs_topology *old = file->calls.topology;

    ofs_sched_take_turn(&file->sched);
    file->calls.topology = file->io.topology = topology;
    file->facts.buffer_bytes = ofs_sched_adopt(&file->sched);
    ofs_sched_end_turn(&file->sched, OFS_OK);
    ofs_shared_adopt(&file->shared, topology);
    ofs_topology_give_back(old);
}

static void set_timing(struct ofs_stats *stats, const struct ofs_hints *hints)
{
    if (!stats->timing && stats->phase == OFS_T_NONE)
        stats->since = ofs_now();
    stats->timing = hints->values[OFS_REPORT] != OFS_REPORT_NONE;
    stats->block_bytes = stats->timing ? hints->values[OFS_STRIPING_UNIT] : 0;
}

ofs_error ofs_adopt_hints(struct ofs_file *file, const struct ofs_hints *hints,
                          struct ofs_topology *offered, uint64_t offered_id)
{
    struct ofs_topology_spec spec = ofs_choose_topology(hints, file->filesystem);

    if (!file->calls.topology ||
        memcmp(&file->calls.topology->memory, &spec.memory, sizeof spec.memory) != 0) {
        ofs_error error = find_topology(file, spec, offered_id, &offered);
        if (error)
            return error;
        change_topology(file, offered);
    }
    ofs_budget_set(hints->values[OFS_NODE_MEMORY],
                   file->calls.topology->spans_hosts ? file->calls.topology->host : -1,
                   file->calls.topology->node_size);
    ofs_lock(file);
    file->hints = *hints;
    file->hints.values[OFS_CB_NODES] = file->calls.topology->node.all_aggregators;
    if (file->calls.topology->list_ignored && *hints->config_list) {
        char text[256];
        (void)snprintf(
            text, sizeof text,
            "cb_config_list=\"%.100s\" allows no aggregator on any host of the job; using "
            "the default placement",
            hints->config_list);
        ofs_warn(file->rank, NULL, text);
        *file->hints.config_list = '\0';
    }
    set_timing(&file->call_stats, hints);
    ofs_unlock(file, OFS_OK);
    file->hints_version++;
    set_timing(&file->meeting_stats, hints);
    ofs_sched_take_turn(&file->sched);
    set_timing(&file->stats, hints);
    return ofs_sched_end_turn(&file->sched, OFS_OK);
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
    ofs_settle_hints(file, hints);
    return error;
}

struct change {
    int64_t pointer; /* the shared one */
    bool ranks_differ;
};

static void add_changes(void *to, const void *from, bool unused)
{
    struct change *sum = to;
    const struct change *other = from;

    (void)unused;
    *sum = (struct change){ofs_max(sum->pointer, other->pointer),
                           sum->ranks_differ || other->ranks_differ};
}

static ofs_error change_hints(struct ofs_file *file, const struct ofs_hints *proposed,
                              bool *ranks_differ)
{
    struct ofs_hints chosen = *proposed;
    ofs_error error = ofs_flush(file);

    error = ofs_first_error(error, ofs_broadcast(&chosen, sizeof chosen, file->calls.mpi));

    struct change all = {ofs_shared_own_end(&file->shared), !ofs_hints_equal(&chosen, proposed)};
    if ((error = ofs_allreduce(&file->calls, error, OFS_VALUES(&all, add_changes))))
        return error;
    *ranks_differ = all.ranks_differ;
    ofs_shared_reset(&file->shared, all.pointer);
    return ofs_adopt_hints(file, &chosen, NULL, 0);
}

struct news {
    struct ofs_view_news view;
    bool hints, views_differ;
};

static void add_news(void *to, const void *from, bool unused)
{
    struct news *sum = to;
    const struct news *other = from;

    (void)unused;
    sum->views_differ |= other->views_differ || sum->view.datarep != other->view.datarep ||
                         (sum->view.etype_extent && other->view.etype_extent &&
                          sum->view.etype_extent != other->view.etype_extent);
    if (!sum->view.etype_extent)
        sum->view.etype_extent = other->view.etype_extent;
    sum->view.holes |= other->view.holes;
    sum->hints |= other->hints;
}

ofs_error ofs_reconsider(struct ofs_file *file, ofs_error error, MPI_Info info,
                         struct ofs_view_news view)
{
    struct ofs_hints proposed;
    struct ofs_complaints complaints;
    struct news all = {.view = view};
    bool ranks_differ = false, locked = ofs_wants_locked_sieving(file);

    complaints.count = 0;
    if (info != MPI_INFO_NULL) {
        error = ofs_first_error(error, propose(file, info, &proposed, &complaints));
        all.hints = !ofs_hints_equal(&proposed, &file->hints);
    }
    if ((error = ofs_allreduce(&file->calls, error, OFS_VALUES(&all, add_news))))
        return error;
    if (all.views_differ)
        return ofs_fail(OFS_E_VIEWS_DIFFER);
    if (all.hints && (error = change_hints(file, info == MPI_INFO_NULL ? &file->hints : &proposed,
                                           &ranks_differ)))
        return error;
    file->holes |= all.view.holes;

    /* Read-modify-write must see what was written while nobody locked. */
    bool begins_locking = !locked && ofs_wants_locked_sieving(file);
    if (begins_locking && (error = ofs_agree(&file->calls, ofs_flush(file))))
        file->holes = false;
    else if (begins_locking)
        ofs_locks_hold(file);
    if (begins_locking || all.hints)
        ofs_update_facts(file);
    ofs_voice_complaints(file, &complaints, ranks_differ);
    return error;
}

void ofs_voice_complaints(const struct ofs_file *file, const struct ofs_complaints *complaints,
                          bool ranks_differ)
{
    char text[OFS_COMPLAINT_BYTES];

    for (int i = 0; i < complaints->count; i++)
        ofs_warn(file->rank, complaints->items[i].text,
                 ofs_complaint(complaints, i, &file->hints, text));
    if (ranks_differ)
        ofs_warn(file->rank, NULL, "ranks passed different hints; using rank 0's");
}

void ofs_warn_of_group(const struct ofs_file *file, ofs_error failure)
{
    char cause[OFS_MESSAGE_BYTES], text[OFS_MESSAGE_BYTES + 64];

    if (!failure)
        return;
    ofs_error_message(failure, file->name, cause);
    (void)snprintf(text, sizeof text, "%s; carrying on with ordinary locks there", cause);
    ofs_warn(file->rank, "group", text);
}
