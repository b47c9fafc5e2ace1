/* An open descriptor of a user's file: opening it, locking it, and keeping its cache honest.
 *
 * Calls are retried after interruptions. A store whose open was deferred opens on first use. */
#ifndef OFS_STORE_H
#define OFS_STORE_H

#include "../util/stats.h"
#include "filesystem.h"
#include "lock.h"

/* How a rank stands to other handles of the file; see ofs_store_announce. */
enum ofs_standing {
    OFS_UNANNOUNCED,
    OFS_ANNOUNCED, /* or it cannot be, and then no other handle can tell that it is alone either */
    OFS_LATE,      /* another handle counts on being the only writer, so every write locks */
};

struct ofs_store {
    int fd;    /* -1 while closed, or deferred */
    int pin;   /* an O_PATH descriptor by which to open the same file later, or -1 */
    int flags; /* for open(2) */
    const struct ofs_filesystem *filesystem;
    uint64_t handle; /* the same on all ranks of one open; names its signals */
    int rank;
    uint64_t device; /* names the mount on this host */
    bool readable;
    bool direct;          /* the descriptor has O_DIRECT */
    bool takes_any_bytes; /* and the client has taken an unaligned write that way */
    bool unsynced;        /* it has written what may not be on disk */
    bool unflushed;       /* or what other hosts may not see */
    bool weak;            /* hosts do not see each other's writes at once */
    bool guarded;         /* it holds OFS_SIGNAL_PAGES */
    enum ofs_standing standing;
    bool only_writer;    /* it holds all other handles' OFS_SIGNAL_WRITER */
    bool borrowed;       /* it is a worker's copy, which must leave the descriptor as it is */
    bool stuck;          /* such a copy could not release a lock */
    bool asks_direct[2]; /* by direction: the program wants the cache bypassed */
    int direct_fd;       /* for that, since it takes whole pages only; or -1 */
    struct ofs_flusher *flusher;
    uint64_t group;        /* the group lock to join when opening, or 0 */
    ofs_error group_error; /* why that failed, which does not fail the open */
    int64_t written_end;   /* the size at open, or the end of its own writes if that is more */
    int64_t block_bytes;   /* only to count aligned calls */
    struct ofs_stats *stats;
};

struct ofs_file_facts {
    int64_t bytes;
    int64_t preferred_bytes; /* st_blksize */
    uint64_t device, inode;
};

struct ofs_store ofs_store(int flags, struct ofs_stats *stats);

/* Opens by name, once. With `deferred` it only pins the file. */
ofs_error ofs_store_open_name(struct ofs_store *store, int directory, const char *name,
                              bool deferred);

/* Says what the store is on. Before any I/O. */
void ofs_store_set_filesystem(struct ofs_store *store, const struct ofs_filesystem *filesystem);

/* Opens the second descriptor, if the program asked for direct I/O and the file system has it. Not
 * in a group, whose cache it might miss. */
void ofs_store_open_direct(struct ofs_store *store);

/* Opens a pinned file, unless it is open. */
ofs_error ofs_store_open(struct ofs_store *store);

/* Whether the file could be opened again, as its rights are now. */
ofs_error ofs_store_try_reopening(const struct ofs_store *store);

/* Closes the descriptor, and so drops its locks and its group, but keeps the file pinned. */
ofs_error ofs_store_suspend(struct ofs_store *store);
ofs_error ofs_store_close(struct ofs_store *store);

/* A new O_PATH descriptor of the open file, or -1 with errno. */
int ofs_store_pin(const struct ofs_store *store);

/* As this host knows them, which for the size may be out of date. Also of a pinned file. */
ofs_error ofs_store_facts(const struct ofs_store *store, struct ofs_file_facts *facts);
ofs_error ofs_store_type(const struct ofs_store *store, int64_t *statfs_type);

ofs_error ofs_store_size(struct ofs_store *store, int64_t *bytes);
ofs_error ofs_store_resize(struct ofs_store *store, int64_t bytes);
ofs_error ofs_store_preallocate(struct ofs_store *store, int64_t bytes);

/* Puts what the store has written on disk; or, for a flush, where other hosts see it. */
ofs_error ofs_store_sync(struct ofs_store *store);
ofs_error ofs_store_flush(struct ofs_store *store);

/* Flushes a moment later (see flusher.h), or at once if it cannot. */
ofs_error ofs_store_defer_flush(struct ofs_store *store);

/* Waits for the deferred flushes of this handle's other ranks, or of all handles. */
ofs_error ofs_store_await_flushes(struct ofs_store *store, bool all_handles);

/* Has the client forget the file's size, and what it has cached of a range. */
void ofs_store_drop_cache(struct ofs_store *store, struct ofs_range range);

/* On a weak store, unlocking flushes first. */
ofs_error ofs_store_lock(struct ofs_store *store, struct ofs_range range, bool exclusive);
ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range);

/* Drops all its locks, by opening the file anew. */
ofs_error ofs_store_drop_locks(struct ofs_store *store);

/* Read-modify-write would undo another handle's write that took no lock. So a rank announces itself
 * before its first such write. A rank may read, modify and write only once it has found no other
 * handle announced. Until it closes, those that come later find themselves late. */
ofs_error ofs_store_announce(struct ofs_store *store);
bool ofs_store_is_only_writer(struct ofs_store *store);

#endif
