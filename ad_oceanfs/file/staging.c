#include "staging.h"
#include "move.h"

#include <stdlib.h>

struct pieces {
    struct ofs_data *whole, piece;
    struct ofs_range rest; /* of the call's stream */
    char *copy;
};

/* A rank without a stage has one piece, and so has a call that must be atomic. */
static ofs_error next_piece(const struct ofs_file *file, struct pieces *pieces)
{
    const struct ofs_data *whole = pieces->whole;
    struct ofs_range part = pieces->rest;
    struct ofs_pattern pattern;

    if (ofs_is_empty(part)) {
        ofs_data_of_nothing(&pieces->piece, whole);
        return OFS_OK;
    }
    pieces->piece = *whole;
    if (!whole->stage)
        return OFS_OK;
    if (!file->atomic)
        part.end = ofs_stage_cut(whole->stage, part);

    int64_t start = whole->position * file->view.etype_bytes;
    ofs_error error = ofs_view_select_part(
        &file->view, (struct ofs_range){start + part.first, start + part.end}, &pattern);
    if (error)
        return error;
    ofs_data_of_packed(&pieces->piece, whole->transfer.direction, &pattern, pieces->copy);
    pieces->piece.collective = whole->collective;
    return whole->transfer.direction == OFS_WRITE ? ofs_stage_copy(whole->stage, part, pieces->copy)
                                                  : OFS_OK;
}

static ofs_error finish_piece(struct pieces *pieces)
{
    struct ofs_data *whole = pieces->whole;
    struct ofs_range moved = {pieces->rest.first, pieces->rest.first + pieces->piece.done};
    bool file_has_ended = pieces->piece.done < pieces->piece.transfer.file.bytes;

    whole->done += pieces->piece.done;
    pieces->rest.first = file_has_ended ? pieces->rest.end : moved.end;
    return whole->stage && whole->transfer.direction == OFS_READ
               ? ofs_stage_copy(whole->stage, moved, pieces->copy)
               : OFS_OK;
}

static ofs_error move_in_pieces(struct ofs_file *file, struct ofs_data *data, bool together)
{
    int64_t bytes = data->transfer.file.bytes;
    struct pieces pieces = {.whole = data, .rest = {0, bytes}};
    ofs_error error = OFS_OK;

    data->done = 0;
    if (data->stage && bytes > 0 &&
        !(pieces.copy = malloc((size_t)(file->atomic ? bytes : ofs_min(bytes, OFS_STAGE_BYTES)))))
        error = ofs_fail(OFS_E_MEMORY);
    for (;;) {
        struct ofs_operand operand = ofs_operand(error ? error : next_piece(file, &pieces));
        operand.bytes = pieces.rest.end - pieces.rest.first;
        if (together)
            ofs_allreduce(&file->calls, &operand);
        if (operand.error || operand.bytes == 0) {
            free(pieces.copy);
            return operand.error;
        }
        error = together ? ofs_move_together(file, &pieces.piece, OFS_OK)
                         : ofs_move_alone(file, &pieces.piece);
        if (!error)
            error = finish_piece(&pieces);
    }
}

ofs_error ofs_staged_alone(struct ofs_file *file, struct ofs_data *data)
{
    return move_in_pieces(file, data, false);
}

ofs_error ofs_attempt_or_stage(struct ofs_file *file, struct ofs_data *data, ofs_error error,
                               ofs_attempt *attempt)
{
    if (data->stage) {
        struct ofs_data nothing;
        ofs_data_of_nothing(&nothing, data);
        error = attempt(file, &nothing, ofs_first_error(error, ofs_fail(OFS_E_STAGING)));
    } else {
        error = attempt(file, data, error);
    }
    return ofs_error_cause(error) == OFS_E_STAGING ? move_in_pieces(file, data, true) : error;
}
