/*
 * Stands between the driver and the C library, in this process, to count the calls made on one
 * file or on the driver's shared memory and to make chosen ones fail.
 */
#ifndef TEST_SPY_H
#define TEST_SPY_H

#include <stdbool.h>
#include <sys/types.h>

enum call {
    CALL_OPEN,
    CALL_CLOSE,
    CALL_CLOSE_COPY, /* copying the descriptor, which is done only to close the copy */
    CALL_READ,
    CALL_WRITE,
    CALL_DIRECT, /* a read or write that is also counted above, with O_DIRECT */
    CALL_SYNC,
    CALL_TRUNCATE,
    CALL_ALLOCATE,
    CALL_MAP,
    CALL_LOCK,     /* on data */
    CALL_TRY_LOCK, /* on a byte past any file, as in the trial of locks */
    CALL_UNLOCK,
    CALL_RELEASE, /* unlocking such a byte */
    CALL_IOCTL,
    CALL_THREAD,
    CALL_SHM_CREATE,
    CALL_SHM_OPEN,
    CALL_SHM_SIZE,
    CALL_SHM_MAP,
    CALLS
};

/* Follows the descriptors that are opened on `path` from now on.  Implies spy_reset. */
void spy_watch(const char *path);

/* Clears the counts and all that is set below. */
void spy_reset(void);

/* After `passes` more calls of this kind, the next `times` fail with errno `cause`. */
void spy_fail(enum call call, long passes, long times, int cause);

/* Reads and writes move at most this much, and every other one is interrupted. */
void spy_stutter(size_t most_bytes);

/* Calls `observer` before each read and write, on the thread that makes it. */
void spy_before_transfer(void (*observer)(void));

/* Calls `observer` after each write that succeeds. */
void spy_on_write(void (*observer)(off_t offset, size_t bytes));

long spy_count(enum call call);
long spy_failures(void);

/* Whether this process has written to the file since it last synchronised it. */
bool spy_dirty(void);

#endif
