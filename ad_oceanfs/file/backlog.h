/* Writes that have returned and are not yet stored: one record for each, in the order of the calls.
 *
 * A rank stores its own records by itself. Shared records are stored by all ranks together, as one
 * collective write for several epochs. An epoch is a collective call, or all the independent writes
 * before one, and has the same number on all ranks. If ranks turn out to have written the same
 * byte, they write again with fewer epochs at a time, so a later epoch always wins. */
#ifndef OFS_BACKLOG_H
#define OFS_BACKLOG_H

#include "../layout/merge.h"
#include "collective.h"

#define OFS_OWN_RECORD ((int64_t)-1)

struct ofs_record {
    struct ofs_packed write;
    const struct ofs_transfer *lent; /* in place of a copy, while the call waits for `released` */
    int64_t epoch;                   /* or OFS_OWN_RECORD */
    int64_t cost;                    /* in memory, until it is stored */
    bool large;                      /* and so not worth merging with others */
    double made;
};

/* In the order of the calls. All zero at first. */
struct ofs_records {
    struct ofs_record *first, *last;
    int64_t count;
};

struct ofs_backlog {
    /* These count records from the open on. An exchanged one needs no more than the storage and
     * one allreduce. A released one does not need its data any more. */
    _Atomic uint64_t added, wanted, exchanged, released, stored;
    _Atomic int64_t cost;
    _Atomic double last_added;
    atomic_bool eager;          /* shared records do not wait for more to come */
    struct ofs_records records; /* under the file's mutex for queues */

    /* These belong to whoever holds the I/O mutex. */
    enum {
        OFS_RESTING,
        OFS_CHOOSING,
        OFS_STORING,
    } stage;
    int64_t epoch, epochs, most_epochs; /* the first that is not stored; in this write; in any */
    int64_t count;                      /* of this rank's records in this write */
    struct ofs_reduction choice;
    struct ofs_packed merged;
    struct ofs_collective call;

    /* These belong to the calls: see write_behind.h. */
    int64_t budget, next_epoch;
    struct ofs_records gathered;
    struct ofs_range gathered_range;
    int64_t gathered_bytes;
    struct ofs_record marker;
    uint64_t last_shared; /* `added`, as it was after that record */
    bool has_waited, has_ended;
};

void ofs_records_append(struct ofs_records *records, struct ofs_record *record);

/* Takes all of `records` over, and gives them an epoch. */
void ofs_backlog_add(struct ofs_file *file, struct ofs_records *records, int64_t epoch);

/* With the I/O mutex held. A failure becomes the file's late error. */
void ofs_backlog_advance(struct ofs_file *file, struct ofs_means means);

#endif
