/* A deferred flush, for clients that write behind.
 *
 * Flushing after every collective write would cost such a file system most of its speed. So a
 * writer holds a lock until it has flushed, and a thread flushes once writing pauses. A rank on
 * another host that needs the data waits for that lock, for a second at most. */
#ifndef OFS_FLUSHER_H
#define OFS_FLUSHER_H

#include "lock.h"

struct ofs_flusher;

/* NULL if there is no memory or no thread. */
struct ofs_flusher *ofs_flusher_start(int fd, struct ofs_range signal);

/* Takes the lock if need be, and puts the flush off for another pause. False if it cannot, or if
 * another handle has come that would have to wait again and again. */
bool ofs_flusher_defer(struct ofs_flusher *flusher);

/* Drops the lock, after the owner has flushed. Returns any error from the thread's flushes. */
ofs_error ofs_flusher_settle(struct ofs_flusher *flusher, int64_t *flushes);

/* Before the descriptor is closed, which flushes and unlocks. Takes NULL too. */
ofs_error ofs_flusher_end(struct ofs_flusher *flusher, int64_t *flushes);

#endif
