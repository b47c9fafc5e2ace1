#include "backlog.h"

#include <stdlib.h>

/* Shared records wait for more until writing pauses, but not for long. */
#define PAUSE_SECONDS 0.1
#define LONGEST_SECONDS 1.0

static struct ofs_record *after(const struct ofs_record *record)
{
    return (struct ofs_record *)record->write.next;
}

void ofs_records_append(struct ofs_records *records, struct ofs_record *record)
{
    record->write.next = NULL;
    if (records->count++ > 0)
        records->last->write.next = &record->write;
    else
        records->first = record;
    records->last = record;
}

void ofs_backlog_add(struct ofs_file *file, struct ofs_records *records, int64_t epoch)
{
    struct ofs_backlog *backlog = file->backlog;
    double now = ofs_now();

    backlog->last_added = now;
    file->work.items += records->count;
    pthread_mutex_lock(&file->queues_mutex);
    for (struct ofs_record *record = records->first, *next; record; record = next) {
        next = after(record);
        record->epoch = epoch;
        record->made = now;
        ofs_records_append(&backlog->records, record);
    }
    backlog->added += (uint64_t)records->count;
    pthread_mutex_unlock(&file->queues_mutex);
    *records = (struct ofs_records){0};
}

/* How many records from the first on can be merged, if the shared ones must come before an epoch.
 * Lowers that to the first epoch that is left out. */
static int64_t count_records(struct ofs_file *file, int64_t *end)
{
    const struct ofs_backlog *backlog = file->backlog;
    const struct ofs_record *first = backlog->records.first;
    int64_t count = 0, reached = first->epoch;

    pthread_mutex_lock(&file->queues_mutex);
    for (const struct ofs_record *record = first; record && record->epoch < *end;
         record = after(record)) {
        bool own = record->epoch == OFS_OWN_RECORD;
        bool is_next = record == first && (own || record->epoch == backlog->epoch);

        if (own != (first->epoch == OFS_OWN_RECORD) || (record->large && !is_next))
            break;
        count++;
        reached = record->epoch + 1;
        if (record->large)
            break;
    }
    pthread_mutex_unlock(&file->queues_mutex);
    *end = ofs_min(*end, reached);
    return count;
}

static ofs_error make_data(struct ofs_backlog *backlog, struct ofs_data *data)
{
    const struct ofs_record *first = backlog->records.first;
    const struct ofs_packed *write = backlog->count == 1 ? &first->write : &backlog->merged;
    ofs_error error = OFS_OK;

    ofs_pattern_flat(&backlog->merged.file, 0, 0);
    if (backlog->count > 1)
        error = ofs_merge(&first->write, backlog->count, &backlog->merged);
    ofs_data_of_packed(data, OFS_WRITE, &write->file, write->data);
    if (backlog->count == 1 && first->lent)
        data->transfer = *first->lent;
    return error;
}

static void drop_merged(struct ofs_backlog *backlog)
{
    ofs_layout_release(backlog->merged.layout);
    free(backlog->merged.data);
    backlog->merged = (struct ofs_packed){0};
}

static void retire(struct ofs_file *file, ofs_error error)
{
    struct ofs_backlog *backlog = file->backlog;

    if (error && !file->late_error)
        file->late_error = error;
    for (int64_t i = 0; i < backlog->count; i++) {
        pthread_mutex_lock(&file->queues_mutex);
        struct ofs_record *record = backlog->records.first;
        backlog->records.first = after(record);
        backlog->records.count--;
        pthread_mutex_unlock(&file->queues_mutex);

        backlog->cost -= record->cost;
        ofs_layout_release(record->write.layout);
        free(record->write.data);
        if (record != &backlog->marker)
            free(record);
    }

    uint64_t stored = backlog->stored + (uint64_t)backlog->count;
    backlog->exchanged = stored;
    backlog->released = stored;
    backlog->stored = stored;
    file->work.items -= backlog->count;
    file->comm.activity++;
}

static void store_own(struct ofs_file *file)
{
    struct ofs_backlog *backlog = file->backlog;
    struct ofs_data data;

    backlog->count = count_records(file, &(int64_t){OFS_LIMIT});
    /* Without the memory to merge them, they go one by one. */
    if (make_data(backlog, &data)) {
        drop_merged(backlog);
        backlog->count = 1;
        (void)make_data(backlog, &data);
    }
    ofs_error error = ofs_data_move(file, &data, OFS_BY_ITSELF);
    drop_merged(backlog);
    retire(file, error);
}

static bool is_due(const struct ofs_backlog *backlog)
{
    double now = ofs_now();

    return backlog->stored < backlog->wanted || backlog->eager ||
           now - backlog->last_added > PAUSE_SECONDS ||
           now - backlog->records.first->made > LONGEST_SECONDS;
}

/* Each rank says how far it can go, and the least holds. */
static void propose(struct ofs_file *file)
{
    struct ofs_backlog *backlog = file->backlog;
    struct ofs_operand operand = ofs_operand(OFS_OK);
    /* Only aggregators can tell whether ranks overlap. */
    bool aggregates = file->hints.values[OFS_CB_WRITE] != OFS_DISABLE;

    operand.eof = backlog->epoch + (aggregates ? backlog->most_epochs : 1);
    count_records(file, &operand.eof);
    ofs_allreduce_start(&backlog->choice, &file->comm, &operand);
    backlog->stage = OFS_CHOOSING;
}

static void begin_storing(struct ofs_file *file)
{
    struct ofs_backlog *backlog = file->backlog;
    int64_t end = backlog->choice.operand.eof;
    struct ofs_data data;

    backlog->epochs = end - backlog->epoch;
    backlog->count = count_records(file, &end);

    ofs_error error = make_data(backlog, &data);
    data.collective = true;
    ofs_collective_init(&backlog->call, file, &data,
                        ofs_first_error(backlog->choice.operand.error, error),
                        backlog->epochs > 1 ? OFS_MERGED : OFS_EXCHANGE_FIRST);
    backlog->stage = OFS_STORING;
}

static void end_storing(struct ofs_file *file)
{
    struct ofs_backlog *backlog = file->backlog;
    const struct ofs_collective *call = &backlog->call;
    bool no_memory = ofs_error_cause(call->error) == OFS_E_MEMORY;

    drop_merged(backlog);
    backlog->stage = OFS_RESTING;
    if (backlog->epochs > 1 && (call->error ? no_memory : call->ranks_overlap)) {
        backlog->most_epochs = backlog->epochs / 2;
        return;
    }
    backlog->most_epochs = ofs_max(backlog->most_epochs, 2 * backlog->epochs);
    backlog->epoch += backlog->epochs;
    retire(file, call->error);
}

/* Several epochs may have to be written again, so they are not exchanged until they are stored. */
static void note_exchange(struct ofs_backlog *backlog)
{
    if (backlog->epochs > 1 || !ofs_collective_is_exchanged(&backlog->call))
        return;
    backlog->exchanged = backlog->stored + (uint64_t)backlog->count;
    if (backlog->call.stage != OFS_MOVING)
        backlog->released = backlog->exchanged;
}

void ofs_backlog_advance(struct ofs_file *file, struct ofs_means means)
{
    struct ofs_backlog *backlog = file->backlog;

    if (backlog->stored == backlog->added)
        return;
    if (backlog->records.first->epoch == OFS_OWN_RECORD && backlog->stage == OFS_RESTING) {
        file->wants_thread |= !means.io;
        if (means.io)
            store_own(file);
        return;
    }
    if (backlog->stage == OFS_RESTING && is_due(backlog))
        propose(file);
    if (backlog->stage == OFS_CHOOSING && means.exchange &&
        ofs_allreduce_poll(&backlog->choice, &file->comm))
        begin_storing(file);
    if (backlog->stage != OFS_STORING)
        return;
    if (ofs_collective_advance(&backlog->call, means))
        end_storing(file);
    else
        note_exchange(backlog);
}
