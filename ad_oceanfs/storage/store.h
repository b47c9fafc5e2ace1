/* An open descriptor of a user's file, and the calls on it that move no data.
 *
 * One thread at a time owns a store. Workers read it, and change only its atomic fields. Calls are
 * retried after interruptions. A store whose open was deferred opens on first use. */
#ifndef OFS_STORE_H
#define OFS_STORE_H

#include "../util/stats.h"
#include "first_writes.h"
#include "fs/table.h"
#include "lock.h"

#include <stdatomic.h>

struct ofs_store {
    int fd;        /* -1 while closed, or deferred */
    int pin;       /* an O_PATH descriptor by which to open the same file later, or -1 */
    int direct_fd; /* for asks_direct, since that takes whole pages only; or -1 */
    int flags;     /* for open(2) */
    const struct ofs_filesystem *filesystem; /* as this host sees it */
    uint64_t device;                         /* names the mount on this host */
    bool readable;
    bool direct;            /* `fd` has O_DIRECT */
    bool asks_direct[2];    /* by direction: the program wants the cache bypassed */
    struct ofs_range guard; /* the lock of ofs_lock_pages, while it is held */
    uint64_t group;         /* the group lock to join when opening, or 0 */
    ofs_error group_error;  /* why that failed, which does not fail the open */
    ofs_error lost;         /* of a flush, which may have dropped earlier writes */
    struct ofs_stats *stats;

    atomic_int fresh_fd;         /* to read through instead of `fd`, or -1 */
    atomic_int workers_fd;       /* the same for workers, once one has opened it */
    atomic_bool takes_any_bytes; /* the client has taken an unaligned direct write */
    atomic_bool refuses_view_read;
    atomic_bool unsynced;        /* it has written what may not be on disk */
    atomic_bool unflushed;       /* or what other hosts may not see */
    _Atomic int64_t dirty_bytes; /* since write-back was last started */
    struct ofs_first_writes first_writes;
};

struct ofs_file_facts {
    int64_t preferred_bytes; /* st_blksize */
    uint64_t device, inode;
};

void ofs_store_init(struct ofs_store *store, int flags, struct ofs_stats *stats);

/* Opens by name, once. With `deferred` it only pins the file. */
ofs_error ofs_store_open_name(struct ofs_store *store, int directory, const char *name,
                              bool deferred);

/* Says what the store is on. Before any I/O. The striping must outlast the store. */
void ofs_store_set_filesystem(struct ofs_store *store, const struct ofs_filesystem *filesystem);
void ofs_store_set_striping(struct ofs_store *store, const struct ofs_striping *striping);

/* Has whole pages go past the cache in these directions, if the file system can do that. Not in a
 * group, whose cache they might miss. */
void ofs_store_ask_direct(struct ofs_store *store, bool reads, bool writes);

/* Opens a pinned file, unless it is open. */
ofs_error ofs_store_open(struct ofs_store *store);
ofs_error ofs_store_close(struct ofs_store *store);

/* The descriptor to read through. Any thread may ask. */
int ofs_store_reading_fd(struct ofs_store *store, bool for_worker);

/* See lustre_client.h. */
void ofs_store_lock_ahead(struct ofs_store *store, struct ofs_range range);
void ofs_store_lock_as_usual(struct ofs_store *store);

/* A new O_PATH descriptor of the open file, or -1 with errno. */
int ofs_store_pin(const struct ofs_store *store);

/* OceanFS's group lock. The first rank starts it, and the others join it once they are open. */
ofs_error ofs_store_start_group(struct ofs_store *store, uint64_t *group);
void ofs_store_set_group(struct ofs_store *store, uint64_t group);
ofs_error ofs_store_group_error(const struct ofs_store *store);

/* No call leaves a group, so that takes opening the file anew, which its rights may not allow. */
ofs_error ofs_store_try_reopening(struct ofs_store *store);
ofs_error ofs_store_leave_group(struct ofs_store *store);

/* Also of a pinned file. It leaves out the size, for which Lustre asks every server. */
ofs_error ofs_store_facts(const struct ofs_store *store, struct ofs_file_facts *facts);

/* With `afresh`, as the server has it. */
ofs_error ofs_store_size(struct ofs_store *store, bool afresh, int64_t *bytes);
ofs_error ofs_store_resize(struct ofs_store *store, int64_t bytes);
ofs_error ofs_store_preallocate(struct ofs_store *store, int64_t bytes);

/* Puts what the store has written where other hosts see it or, `durably`, on disk. */
ofs_error ofs_store_flush(struct ofs_store *store, bool durably);

/* The first failure of a flush since the last call. */
ofs_error ofs_store_take_loss(struct ofs_store *store);

/* Whether this host's reads could come from a cache that no other host's write clears. */
bool ofs_store_caches_blindly(const struct ofs_store *store);

/* Has the client forget the file's size, and what it has cached of a range. */
void ofs_store_drop_cache(struct ofs_store *store, struct ofs_range range);

ofs_error ofs_store_lock(struct ofs_store *store, struct ofs_range range, bool exclusive);
ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range);

/* Takes an exclusive lock if that needs no waiting. */
enum ofs_attempt ofs_store_try_lock(struct ofs_store *store, struct ofs_range range);

/* Whether another's lock keeps this one out of these bytes. Asking with F_GETLK would not do, since
 * BeeGFS answers that on the host even where its locks are global. Leaves no lock. */
enum ofs_attempt ofs_store_try_against(struct ofs_store *store, struct ofs_range held);

#endif
