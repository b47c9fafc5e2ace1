/* Write-behind: a write returns once the driver has a copy, which is an operation of its own.
 *
 * Small independent writes are gathered apart. The next blocking collective call makes them one
 * collective operation, so that they go through two-phase I/O. If the budget fills first, or a call
 * depends on them, or they are released or grow old, they become an independent one. Any thread may
 * call. */
#ifndef OFS_WRITE_BEHIND_H
#define OFS_WRITE_BEHIND_H

#include "../sched/sched.h"

struct ofs_write_behind {
    struct ofs_sched *sched;
    struct ofs_comm *comm; /* the channel of the calls */
    const struct ofs_facts *facts;
    int64_t budget; /* 0 if it is off */
    atomic_bool has_ended;
    _Atomic int64_t cost; /* of all copies, in memory */
    _Atomic int64_t writes_kept;
    atomic_long submitted; /* of those, and not yet stored */
    _Atomic uint64_t stored_alone;
    struct ofs_work timer;
    _Atomic double due; /* when what is gathered must go */

    pthread_mutex_t mutex;
    uint64_t submitted_alone;
    uint64_t kept_alone, released; /* independent writes; of those, in order with other ranks' */
    bool is_sharing;               /* all ranks are in a call that is about to release */
    uint64_t told;                 /* so many */
    struct ofs_op *first, *last;   /* that are gathered */
    int gathered;
    int64_t gathered_bytes;
    struct ofs_range gathered_range;
    struct ofs_range own, shared;        /* where this rank's independent operations, and all ranks'
                                            collective ones, may have writes that are not stored */
    int64_t shared_bytes, hurried_bytes; /* of the latter; of those, that wait for no more */
};

/* So many files have independent writes that another rank could miss. */
extern atomic_int ofs_unreleased_files;

void ofs_write_behind_init(struct ofs_write_behind *behind, struct ofs_sched *sched,
                           struct ofs_comm *comm, const struct ofs_facts *facts, int64_t budget);

/* Later writes are stored before they return. */
void ofs_write_behind_stop(struct ofs_write_behind *behind);
void ofs_write_behind_free(struct ofs_write_behind *behind);

/* These two return whether they have dealt with the operation, which is then over. The second is
 * collective, and for blocking and split calls. */
bool ofs_write_behind(struct ofs_write_behind *behind, struct ofs_op *op);
bool ofs_write_behind_all(struct ofs_write_behind *behind, struct ofs_op *op);

enum ofs_occasion {
    OFS_IN_CALL,
    OFS_IN_MEETING, /* where no rank's other threads use the file */
    OFS_TO_DRAIN,   /* so a rank that is alone in having writes may as well store them itself */
};

/* Collective. Afterwards any rank's collective operation follows all ranks' earlier writes. */
ofs_error ofs_write_behind_share(struct ofs_write_behind *behind, enum ofs_occasion occasion);

/* Before an operation is submitted: puts it in order with this rank's writes. */
void ofs_write_behind_order(struct ofs_write_behind *behind, struct ofs_op *op);

/* Waits until this rank's writes are stored. */
void ofs_write_behind_store(struct ofs_write_behind *behind);

/* The same for its independent writes, unless all ranks know of them; and how many those are. */
void ofs_write_behind_release(struct ofs_write_behind *behind);
uint64_t ofs_write_behind_unreleased(struct ofs_write_behind *behind);

/* Where the last write ends that may not be stored. */
int64_t ofs_write_behind_end(struct ofs_write_behind *behind);

/* Before the process dies, and takes the job with it: gives the threads of all ranks the time to
 * store what they hold. It takes no lock and makes no MPI call. */
void ofs_write_behind_linger(void);

#endif
