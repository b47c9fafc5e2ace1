#include "write_behind.h"
#include "../util/bulk.h"
#include "backlog.h"
#include "coherence.h"
#include "progress.h"

#include <stdlib.h>

/* A write of so much is a good request as it is. */
#define LARGE_BYTES (4 * OFS_MIB)

ofs_error ofs_write_behind_begin(struct ofs_file *file, int64_t budget)
{
    if (!(file->backlog = calloc(1, sizeof *file->backlog)))
        return ofs_fail(OFS_E_MEMORY);
    file->backlog->budget = budget;
    file->backlog->most_epochs = INT32_MAX;
    return OFS_OK;
}

static bool has_stored(const struct ofs_file *file, uint64_t records)
{
    return file->backlog->stored >= records;
}

static bool has_released(const struct ofs_file *file, uint64_t records)
{
    return file->backlog->released >= records;
}

static bool has_exchanged(const struct ofs_file *file, uint64_t records)
{
    return file->backlog->exchanged >= records;
}

static bool has_room(const struct ofs_file *file, uint64_t cost)
{
    return file->backlog->cost + (int64_t)cost <= file->backlog->budget;
}

/* Returns how many records there have been. */
static uint64_t hurry(struct ofs_file *file)
{
    uint64_t added = file->backlog->added;

    file->backlog->wanted = added;
    if (!has_stored(file, added))
        ofs_wake(file, true);
    return added;
}

static void hand_over_gathered(struct ofs_file *file, int64_t epoch)
{
    ofs_backlog_add(file, &file->backlog->gathered, epoch);
    file->backlog->gathered_range = (struct ofs_range){0};
    file->backlog->gathered_bytes = 0;
}

static void forget_what_is_stored(struct ofs_file *file)
{
    if (has_stored(file, file->backlog->added))
        file->unstored = file->backlog->gathered_range;
}

/* A record without its data. */
static struct ofs_record weigh(const struct ofs_backlog *backlog, const struct ofs_data *data)
{
    const struct ofs_pattern *file = &data->transfer.file;
    int64_t pieces = ofs_min(ofs_pattern_pieces(file), backlog->budget);
    int64_t bytes = ofs_min(file->bytes, backlog->budget + 1);
    int64_t merged_cost =
        (int64_t)sizeof(struct ofs_record) + 2 * bytes + pieces * OFS_MERGE_PIECE_BYTES;
    bool large = bytes >= LARGE_BYTES || merged_cost > backlog->budget / 2;

    return (struct ofs_record){.write = {*file, data->view},
                               .cost =
                                   large ? ofs_max(bytes, sizeof(struct ofs_record)) : merged_cost,
                               .large = large};
}

static bool copy_data(struct ofs_file *file, struct ofs_record *record, const struct ofs_data *data)
{
    int64_t bytes = record->write.file.bytes;

    if (!(record->write.data = ofs_bulk(bytes, 1)))
        return false;
    enum ofs_phase outer = ofs_enter(&file->call_stats, OFS_T_COPY);
    ofs_copy_packed(&data->transfer, (struct ofs_range){0, bytes}, record->write.data);
    ofs_enter(&file->call_stats, outer);
    return true;
}

static void accept(struct ofs_file *file, struct ofs_record *record, struct ofs_data *data,
                   struct ofs_range range)
{
    if (record->write.layout)
        ofs_layout_retain(record->write.layout);
    file->backlog->cost += record->cost;
    file->unstored = ofs_hull(file->unstored, range);
    file->call_stats.counts[OFS_N_WRITTEN_BEHIND]++;
    data->done = record->write.file.bytes;
}

uint64_t ofs_hasten_backlog(struct ofs_file *file, bool alone)
{
    if (!file->backlog)
        return 0;
    file->backlog->has_waited |= alone && !has_stored(file, file->backlog->last_shared);
    hand_over_gathered(file, OFS_OWN_RECORD);
    return hurry(file);
}

bool ofs_write_behind(struct ofs_file *file, struct ofs_data *data, bool may_wait)
{
    struct ofs_backlog *backlog = file->backlog;

    if (!ofs_may_write_behind(file) || file->serves_hdf5 || backlog->has_ended ||
        data->transfer.file.bytes == 0 || file->late_error || file->independents.length > 0)
        return false;

    struct ofs_record weighed = weigh(backlog, data);
    uint64_t cost = (uint64_t)weighed.cost;
    if (weighed.cost > backlog->budget || (!may_wait && (weighed.large || !has_room(file, cost))))
        return false;
    /* A large record is never merged, so it cannot share an epoch with those before it. */
    if (weighed.large || !has_room(file, cost))
        ofs_hasten_backlog(file, !has_room(file, cost));
    ofs_help_until(file, has_room, cost);
    forget_what_is_stored(file);

    struct ofs_record *record = malloc(sizeof *record);
    if (!record || !copy_data(file, &weighed, data)) {
        free(record);
        return false;
    }
    struct ofs_range range = ofs_pattern_bounds(&weighed.write.file);
    *record = weighed;
    accept(file, record, data, range);
    ofs_records_append(&backlog->gathered, record);
    backlog->gathered_range = range = ofs_hull(backlog->gathered_range, range);
    backlog->gathered_bytes += data->done;
    /* Without holes there is nothing that other ranks could add. */
    if (weighed.large || (backlog->gathered_bytes >= range.end - range.first &&
                          backlog->gathered_bytes >= ofs_min(backlog->budget / 8, 4 * LARGE_BYTES)))
        ofs_hasten_backlog(file, false);
    return true;
}

/* Makes all ranks' gathered writes an epoch, if there are any. Returns whether there were. */
static bool agree(struct ofs_file *file, struct ofs_operand *operand)
{
    struct ofs_backlog *backlog = file->backlog;

    forget_what_is_stored(file);
    if (!ofs_is_empty(file->unstored))
        operand->reach = file->unstored;
    operand->flags |= (backlog->gathered.count > 0 ? OFS_GATHERED : 0) |
                      (backlog->has_waited ? OFS_HAS_WAITED : 0);
    if (ofs_allreduce(&file->calls, operand))
        return false;
    /* A program that has had to wait for other ranks' records would most likely do so again. */
    if (operand->flags & OFS_HAS_WAITED)
        backlog->eager = true;
    file->unstored = ofs_hull(file->unstored, operand->reach);
    if (operand->flags & OFS_GATHERED)
        hand_over_gathered(file, backlog->next_epoch++);
    return operand->flags & OFS_GATHERED;
}

/* Data that is about to be copied to the aggregators need not be copied twice. */
static bool is_better_lent(const struct ofs_file *file, const struct ofs_record *record)
{
    const struct ofs_pattern *pattern = &record->write.file;

    return record->cost > file->backlog->budget ||
           (record->large && !ofs_threads_exchange(file) &&
            !ofs_are_large(file, ofs_pattern_pieces(pattern), pattern->bytes));
}

static uint64_t add_shared(struct ofs_file *file, struct ofs_record *record)
{
    struct ofs_records one = {0};

    ofs_records_append(&one, record);
    ofs_backlog_add(file, &one, file->backlog->next_epoch++);
    return file->backlog->last_shared = file->backlog->added;
}

ofs_error ofs_write_behind_all(struct ofs_file *file, struct ofs_data *data, ofs_error error)
{
    struct ofs_backlog *backlog = file->backlog;
    struct ofs_record weighed = weigh(backlog, data), *record = malloc(sizeof *record);
    bool at_once = backlog->has_ended || !ofs_always_progresses(file);
    bool lent = at_once || is_better_lent(file, &weighed);
    struct ofs_operand operand = ofs_operand(ofs_first_error(error, file->late_error));

    if (!record)
        operand.error = ofs_fail(OFS_E_MEMORY);
    if (weighed.write.file.bytes > 0)
        operand.range = ofs_pattern_bounds(&weighed.write.file);
    operand.flags = (weighed.large || lent ? OFS_LARGE_RECORD : 0) |
                    (2 * (backlog->cost + weighed.cost) > backlog->budget ? OFS_HALF_FULL : 0) |
                    (lent || has_room(file, (uint64_t)weighed.cost) ? 0 : OFS_FULL);
    agree(file, &operand);
    if (operand.error || !record) {
        free(record);
        return operand.error;
    }
    /* Those that are being stored count too, so a second write is asked for only after the first.
     */
    if (operand.flags & OFS_FULL ||
        (operand.flags & OFS_HALF_FULL && has_stored(file, backlog->wanted)))
        hurry(file);
    if (!lent)
        ofs_help_until(file, has_room, (uint64_t)weighed.cost);
    *record = weighed;
    if ((lent = lent || !copy_data(file, record, data)))
        *record = (struct ofs_record){weighed.write, &data->transfer, .large = true};
    accept(file, record, data, operand.range);

    uint64_t records = add_shared(file, record);
    if (lent || operand.flags & OFS_LARGE_RECORD)
        hurry(file);
    else
        ofs_wake(file, backlog->eager);
    if (lent)
        ofs_help_until(file, at_once ? has_stored : has_released, records);
    if (operand.flags & OFS_LARGE_RECORD && !ofs_threads_exchange(file))
        ofs_help_until(file, has_exchanged, records);
    if (!ofs_threads_exchange(file))
        ofs_progress();
    /* Where no write is kept, a failure belongs to this call. */
    return ofs_always_progresses(file) ? OFS_OK : ofs_agree(&file->calls, file->late_error);
}

void ofs_store_backlog(struct ofs_file *file)
{
    if (file->backlog)
        ofs_help_until(file, has_stored, ofs_hasten_backlog(file, true));
}

ofs_error ofs_store_backlog_before(struct ofs_file *file, const struct ofs_transfer *transfer)
{
    if (!file->backlog || transfer->file.bytes == 0)
        return OFS_OK;
    forget_what_is_stored(file);
    if (ofs_depends_on(file->unstored, transfer->direction, ofs_pattern_bounds(&transfer->file)))
        ofs_store_backlog(file);
    return file->late_error;
}

void ofs_store_all_backlogs(struct ofs_file *file)
{
    struct ofs_backlog *backlog = file->backlog;
    struct ofs_operand operand = ofs_operand(OFS_OK);

    if (!backlog)
        return;
    /* After the allreduce each rank knows that the others' own records are stored. */
    ofs_help_until(file, has_stored, hurry(file));

    bool has_none = backlog->gathered.count == 0;
    /* A rank needs a record in order to take part. */
    if (agree(file, &operand) && has_none) {
        struct ofs_records marker = {0};
        ofs_pattern_flat(&backlog->marker.write.file, 0, 0);
        ofs_records_append(&marker, &backlog->marker);
        ofs_backlog_add(file, &marker, backlog->next_epoch - 1);
    }
    ofs_help_until(file, has_stored, hurry(file));
    forget_what_is_stored(file);
}

void ofs_write_behind_end(struct ofs_file *file)
{
    file->backlog->has_ended = true;
    ofs_store_backlog(file);
}
