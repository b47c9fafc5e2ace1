/* Byte-range locks on a descriptor, and the signals that are made of them.
 *
 * They are open file description locks: they also keep out a process's other handles, and survive
 * the closing of those. A signal is a lock on a byte past any file. */
#ifndef OFS_LOCK_H
#define OFS_LOCK_H

#include "../util/arith.h"
#include "../util/error.h"

/* How far the locks of a mount hold. */
enum ofs_lock_reach {
    OFS_LOCKS_UNTRIED,
    OFS_LOCKS_REFUSED,
    OFS_LOCKS_ON_HOST, /* and are not known to hold further */
    OFS_LOCKS_GLOBAL,
};

/* Each kind has a range for each handle, with a byte for each rank. */
enum ofs_signal {
    OFS_SIGNAL_PAGES,     /* a write that the client may widen is under way; handle 0's only */
    OFS_SIGNAL_UNFLUSHED, /* the handle has writes that other hosts cannot see yet */
    OFS_SIGNAL_WRITER,    /* the rank may write without locks */
    OFS_SIGNAL_LATE,      /* the rank was kept from saying that */
    OFS_SIGNAL_TRIAL,     /* held so that other hosts can find out whether it keeps them out */
};

#define OFS_SIGNAL_RANKS ((int64_t)1 << 22)
#define OFS_SIGNAL_HANDLES ((int64_t)1 << 36)

static inline struct ofs_range ofs_all_signals(enum ofs_signal kind)
{
    const int64_t bytes = OFS_SIGNAL_HANDLES * OFS_SIGNAL_RANKS;

    return (struct ofs_range){OFS_LIMIT + kind * bytes, OFS_LIMIT + (kind + 1) * bytes};
}

static inline struct ofs_range ofs_signal(enum ofs_signal kind, uint64_t handle)
{
    int64_t first = ofs_all_signals(kind).first +
                    (int64_t)(handle & (OFS_SIGNAL_HANDLES - 1)) * OFS_SIGNAL_RANKS;

    return (struct ofs_range){first, first + OFS_SIGNAL_RANKS};
}

static inline struct ofs_range ofs_rank_signal(enum ofs_signal kind, uint64_t handle, int rank)
{
    int64_t byte = ofs_signal(kind, handle).first + (rank & (OFS_SIGNAL_RANKS - 1));

    return (struct ofs_range){byte, byte + 1};
}

enum ofs_attempt {
    OFS_GRANTED,
    OFS_BUSY,
    OFS_REFUSED,
};

ofs_error ofs_lock_wait(int fd, struct ofs_range range, bool exclusive);
enum ofs_attempt ofs_lock_try(int fd, struct ofs_range range, bool exclusive);
ofs_error ofs_lock_release(int fd, struct ofs_range range);

/* Asks whether another descriptor has an exclusive lock there. "No" is only a guess. */
bool ofs_lock_is_seen(int fd, struct ofs_range range);

/* Tries a byte that another host holds. Asking with F_GETLK would not do, since BeeGFS answers
 * that on the host even where its locks are global. */
enum ofs_lock_reach ofs_lock_trial(int fd, bool readable, struct ofs_range held_elsewhere);

/* What this process has learnt of the mount with a device number. */
enum ofs_lock_reach ofs_lock_recall(uint64_t device);
void ofs_lock_remember(uint64_t device, enum ofs_lock_reach reach);

#endif
