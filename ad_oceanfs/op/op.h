/* An operation: one read or write, of whatever kind of call.
 *
 * Blocking, split, nonblocking and written-behind calls differ only in the milestone that they wait
 * for. An operation needs none of the program's datatypes. */
#ifndef OFS_OP_H
#define OFS_OP_H

#include "../layout/copy.h"

enum ofs_milestone {
    OFS_QUEUED,
    OFS_AGREED,   /* all ranks have come; `refused` and `more` are theirs */
    OFS_RELEASED, /* the caller's buffer is free, and only the storage is left to wait for */
    OFS_STORED,   /* `done` and `error` are final */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order follows who sets what */
struct ofs_op {
    struct ofs_transfer transfer;
    struct ofs_layout *file_layout, *memory_layout; /* hold the patterns' nodes, or are NULL */
    char *copy;                                     /* the data, if it is the operation's own */

    /* These five are the same on all ranks of a collective operation. */
    bool collective;
    enum ofs_milestone awaited; /* before the call returns to the program */
    bool behind;                /* no call is left to take its error */
    bool mergeable;             /* with those next to it in its list */
    int calls;                  /* above 1 if it is several such in one */

    bool among_others;   /* it is part of a collective call, even if it goes alone */
    bool follows_writes; /* it depends on collective writes that have returned */
    bool more;           /* a rank has further pieces of staged data */
    bool refused;        /* a rank came with an error */
    bool ranks_overlap;  /* in a merged write, which must then be made again in parts */

    _Atomic enum ofs_milestone reached;
    int64_t done;    /* bytes of the file */
    ofs_error error; /* this rank's at first, and in the end everyone's */

    /* Called once it is stored and no caller `holds` it. NULL if the caller waits for that. */
    void (*dispose)(struct ofs_op *op);
    bool disposing_calls_mpi;
    atomic_int holds; /* beside the scheduler's */

    /* The scheduler's own. */
    struct ofs_op *next;
    uint64_t after; /* so many of the other list come first */
    double submitted_at;
};

/* One without data. */
void ofs_op_init(struct ofs_op *op, enum ofs_direction direction, bool collective,
                 enum ofs_milestone awaited);

/* Frees what it holds. */
void ofs_op_clear(struct ofs_op *op);

/* Packs a write's data into memory of its own. False if there is none. */
bool ofs_op_copy_data(struct ofs_op *op);

/* Gives a write without data that of `count` writes from `first` on. Where they overlap the later
 * one wins. It fails, and is left without data, unless there is memory and each has its copy. */
ofs_error ofs_op_merge(struct ofs_op *merged, const struct ofs_op *first, int count);

static inline int64_t ofs_op_bytes(const struct ofs_op *op)
{
    return op->transfer.file.bytes;
}

/* From its first byte to its last; empty if it has no data. */
static inline struct ofs_range ofs_op_range(const struct ofs_op *op)
{
    return ofs_op_bytes(op) > 0 ? ofs_pattern_bounds(&op->transfer.file) : (struct ofs_range){0};
}

#endif
