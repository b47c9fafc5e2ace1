#include "access.h"
#include "request.h"

#include <stdlib.h>

static void submit_and_wait(struct ofs_file *file, struct ofs_op *op, enum ofs_milestone milestone)
{
    if (!ofs_cache_submit(&file->cache, op))
        ofs_sched_wait(&file->sched, op, milestone);
}

/* Gives an operation the next piece of `rest`, which is all of it in atomic mode. */
static void take_piece(const struct ofs_file *file, const struct ofs_data *data,
                       struct ofs_range rest, struct ofs_op *piece)
{
    const struct ofs_op *whole = &data->op;
    struct ofs_range part = {rest.first,
                             file->atomic ? rest.end : ofs_stage_cut(data->stage, rest)};
    struct ofs_pattern pattern = whole->transfer.file;

    pattern.skipped += part.first;
    pattern.bytes = part.end - part.first;
    if (!(piece->copy = malloc((size_t)pattern.bytes)))
        piece->error = ofs_fail(OFS_E_MEMORY);
    else if (whole->transfer.direction == OFS_WRITE)
        piece->error = ofs_stage_copy(data->stage, part, piece->copy);
    if (piece->error)
        return;
    piece->transfer = ofs_packed_transfer(whole->transfer.direction, &pattern, piece->copy);
    piece->file_layout = whole->file_layout ? ofs_layout_retain(whole->file_layout) : NULL;
    piece->more = true;
}

/* The last operation has no data on any rank, and tells all how the last conversion went. */
static void run_pieces(struct ofs_file *file, struct ofs_data *data, struct ofs_range rest,
                       bool is_first)
{
    struct ofs_op *whole = &data->op, piece;

    for (bool more = true; more; is_first = false) {
        ofs_op_init(&piece, whole->transfer.direction, whole->collective,
                    is_first ? whole->awaited : OFS_STORED);
        piece.among_others = whole->among_others;
        if (!(piece.error = whole->error) && !ofs_is_empty(rest))
            take_piece(file, data, rest, &piece);
        submit_and_wait(file, &piece, OFS_STORED);
        whole->refused |= is_first && piece.refused;
        more = !(whole->error = piece.error) && piece.more;

        struct ofs_range moved = {rest.first, rest.first + piece.done};
        if (more && piece.done > 0 && whole->transfer.direction == OFS_READ)
            whole->error = ofs_stage_copy(data->stage, moved, piece.copy);
        whole->done += piece.done;
        rest.first = piece.done < ofs_op_bytes(&piece) ? rest.end : moved.end;
        ofs_op_clear(&piece);
    }
    whole->reached = OFS_STORED;
}

void ofs_run(struct ofs_file *file, struct ofs_data *data)
{
    struct ofs_op *op = &data->op;

    op->refused = !op->collective && op->error;
    if (data->stage) {
        run_pieces(file, data, (struct ofs_range){0, ofs_op_bytes(op)}, true);
        return;
    }
    submit_and_wait(file, op, op->awaited);
    if (!op->more)
        return;
    ofs_sched_wait(&file->sched, op, OFS_STORED);
    if (!op->error)
        run_pieces(file, data, (struct ofs_range){0}, false);
}

int64_t ofs_conclude(struct ofs_file *file, struct ofs_data *data)
{
    ofs_sched_wait(&file->sched, &data->op, OFS_STORED);
    if (data->op.error)
        ofs_data_retract(file, data);
    return ofs_data_finish(data);
}

bool ofs_is_tiny(const struct ofs_file *file, const struct ofs_op *op)
{
    return file->filesystem->caching == OFS_LOCAL && ofs_op_bytes(op) < OFS_SMALL_CALL_BYTES &&
           ofs_sched_is_empty(&file->sched) && !ofs_cache_is_on(&file->cache);
}

ofs_error ofs_access(struct ofs_file *file, const struct ofs_call *call, MPI_Status *status)
{
    struct ofs_data data;

    ofs_data_prepare(file, call, OFS_STORED, &data);
    ofs_run(file, &data);
    ofs_status_set(status, ofs_conclude(file, &data));
    return data.op.error;
}
