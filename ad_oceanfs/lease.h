/* A flush that is promised now and made a moment later, for clients that write behind.
 *
 * Flushing after every collective write would cost such a file system most of its speed. Instead
 * the writer holds a shared lock on a byte that no file has, and a thread flushes and unlocks once
 * writing pauses. A rank on another host that needs the data waits for that lock. */
#ifndef OFS_LEASE_H
#define OFS_LEASE_H

#include "store.h"

/* Promises to flush what the store has written. Flushes at once if it cannot promise. */
ofs_error ofs_lease_renew(struct ofs_store *store);

/* Keeps this store's promise now, and returns any error from keeping earlier ones. */
ofs_error ofs_lease_honour(struct ofs_store *store);

/* The same, then waits until every other rank has kept its own. */
ofs_error ofs_lease_await(struct ofs_store *store);

/* Before the descriptor is closed, which flushes and unlocks. */
ofs_error ofs_lease_end(struct ofs_store *store);

#endif
