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

/* Each kind has one byte for each handle. */
enum ofs_signal {
    OFS_SIGNAL_PAGES,     /* a write that the client may widen is under way; only byte 0 */
    OFS_SIGNAL_UNFLUSHED, /* the handle has writes that other hosts cannot see yet */
    OFS_SIGNAL_WRITER,    /* the handle is open, and may write without locks */
    OFS_SIGNAL_TRIAL,     /* held so that other hosts can find out whether it keeps them out */
    OFS_SIGNAL_SPARE,     /* held for a moment, to see whether locks are refused */
};

#define OFS_SIGNAL_BYTES ((int64_t)1 << 40)

static inline struct ofs_range ofs_all_signals(enum ofs_signal kind)
{
    int64_t first = OFS_LIMIT + kind * OFS_SIGNAL_BYTES;

    return (struct ofs_range){first, first + OFS_SIGNAL_BYTES};
}

static inline struct ofs_range ofs_signal(enum ofs_signal kind, uint64_t handle)
{
    int64_t byte = ofs_all_signals(kind).first + (int64_t)(handle & (OFS_SIGNAL_BYTES - 1));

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

/* Tries a byte that another host holds. Asking with F_GETLK would not do, since BeeGFS answers
 * that on the host even where its locks are global. */
enum ofs_lock_reach ofs_lock_trial(int fd, bool readable, struct ofs_range held_elsewhere);

/* What this process has learnt of the mount with a device number. */
enum ofs_lock_reach ofs_lock_recall(uint64_t device);
void ofs_lock_remember(uint64_t device, enum ofs_lock_reach reach);

#endif
