/* Byte-range locks on a descriptor.
 *
 * They are open file description locks: they also keep out a process's other handles, and survive
 * the closing of those. A server takes all threads on a descriptor for one owner, and sees
 * deadlocks that are none. A FUSE client gives a thread to each lock that waits, and has few. So
 * only the store's owner locks, and it waits by trying again. */
#ifndef OFS_LOCK_H
#define OFS_LOCK_H

#include "../util/arith.h"
#include "../util/error.h"

enum ofs_attempt {
    OFS_GRANTED,
    OFS_BUSY,
    OFS_REFUSED,
};

/* A byte past any file, which one host locks so that others can try their locks against it. */
static inline struct ofs_range ofs_trial_byte(uint64_t handle)
{
    int64_t byte = OFS_LIMIT + 2 + (int64_t)(handle >> 8);

    return (struct ofs_range){byte, byte + 1};
}

enum ofs_attempt ofs_lock_try(int fd, struct ofs_range range, bool exclusive);
ofs_error ofs_lock_wait(int fd, struct ofs_range range, bool exclusive);
ofs_error ofs_lock_release(int fd, struct ofs_range range);

/* The turn to write, among the writers of a client that widens writes to pages. Another program's
 * lock neither stops this, nor is refused because of it. Gives the bytes to release. */
struct ofs_range ofs_lock_pages(int fd, bool readable);

#endif
