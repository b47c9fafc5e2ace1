/* Read-ahead: a small read that goes forward, or keeps a stride, also reads what the next ones will
 * most likely ask for. How much grows for as long as that guess holds.
 *
 * A step is paid for with what earlier ones have saved, so that wrong guesses cost little in all.
 *
 * A read claims it throughout, and another thread's read goes without meanwhile. */
#ifndef OFS_READ_AHEAD_H
#define OFS_READ_AHEAD_H

#include "../collective/facts.h"
#include "../op/op.h"

/* A part of the file. The pattern's nodes belong to a view, or are `piece`. */
struct ofs_prediction {
    struct ofs_pattern file;
    struct ofs_layout *view;
    struct ofs_node piece;
};

struct ofs_read_ahead {
    int64_t budget;                    /* 0 if it is off */
    int64_t call_bytes, request_bytes; /* what a system call and a request are worth */
    int64_t credit;
    atomic_bool is_claimed, must_forget;
    atomic_bool outdated; /* data had to be dropped, or would have if there were any */

    char *data;
    int64_t bytes, ahead_bytes; /* of `held` that are in `data`; of the last step */
    struct ofs_prediction held, predicted;

    /* The last read, and where its view goes on. */
    struct ofs_range range;
    int64_t stride, next_offset;
    int64_t tiny_reads; /* in a row, up to that one */
};

void ofs_read_ahead_init(struct ofs_read_ahead *ahead, int64_t budget,
                         const struct ofs_facts *facts);
void ofs_read_ahead_free(struct ofs_read_ahead *ahead);

/* Forgets the data. Any thread may call. */
void ofs_read_ahead_drop(struct ofs_read_ahead *ahead);

/* The rest need the claim. */
bool ofs_read_ahead_claim(struct ofs_read_ahead *ahead);
void ofs_read_ahead_unclaim(struct ofs_read_ahead *ahead);

/* Tells it of a read. Returns whether it has an idea of what to read for this and the next ones.
 * If it `yields`, the client's cache is being filled in the background, which is faster but for
 * what each tiny call costs. */
bool ofs_read_ahead_predict(struct ofs_read_ahead *ahead, const struct ofs_op *op, bool yields);

/* Fills the read from the front for as long as it has the bytes. Returns whether that was all. */
bool ofs_read_ahead_serve(const struct ofs_read_ahead *ahead, struct ofs_op *op);

/* After each read that it was told of. */
void ofs_read_ahead_earn(struct ofs_read_ahead *ahead, const struct ofs_op *op, bool served);

/* Whether the prediction goes past a size of the file. */
bool ofs_read_ahead_passes(const struct ofs_read_ahead *ahead, int64_t file_bytes);

/* Gives an operation the read that was predicted. The caller carries it out, and hands it back. */
void ofs_read_ahead_next(struct ofs_read_ahead *ahead, int64_t file_bytes, struct ofs_op *next);
void ofs_read_ahead_keep(struct ofs_read_ahead *ahead, const struct ofs_op *next);

#endif
