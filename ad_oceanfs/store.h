/* Every system call on a user's file.
 *
 * Calls are retried after interruptions and short transfers, so they end whole, at end of file, or
 * with an error. A store that is not open yet opens itself on first use. */
#ifndef OFS_STORE_H
#define OFS_STORE_H

#include "arith.h"
#include "error.h"
#include "mount.h"
#include "stats.h"

struct ofs_store {
    const char *path;
    int flags; /* for open(2) */
    int fd;    /* -1 until then */
    bool readable;
    bool dirty;
    bool is_local;
    bool writes_behind; /* and has ranks on other hosts: see coherence.h */
    struct ofs_lease *lease;
    uint64_t group;        /* the group lock to join when opening, or 0 */
    ofs_error group_error; /* why that failed, which does not fail the open */
    int64_t block_bytes;   /* only to count aligned calls */
    struct ofs_stats *stats;
};

struct ofs_file_facts {
    int64_t bytes;
    int64_t preferred_bytes; /* st_blksize */
};

/* From malloc. Stays relative if the working directory is gone. */
char *ofs_absolute_path(const char *name);

struct ofs_store ofs_store(const char *path, int flags, struct ofs_stats *stats);
ofs_error ofs_store_open(struct ofs_store *store);
ofs_error ofs_store_close(struct ofs_store *store);
ofs_error ofs_store_delete(const char *path);

/* *got is short only at end of file or on an error. */
ofs_error ofs_store_read(struct ofs_store *store, struct ofs_range range, char *to, int64_t *got);
ofs_error ofs_store_write(struct ofs_store *store, struct ofs_range range, const char *from);

/* Reads the old bytes for a read-modify-write, with zeros past end of file. The last byte must be
 * the caller's own to write. */
ofs_error ofs_store_read_old(struct ofs_store *store, struct ofs_range range, char *to);

ofs_error ofs_store_sync(struct ofs_store *store);
ofs_error ofs_store_stat(struct ofs_store *store, struct ofs_file_facts *facts);
ofs_error ofs_store_resize(struct ofs_store *store, int64_t bytes);
ofs_error ofs_store_preallocate(struct ofs_store *store, int64_t bytes);

/* Locks belong to the store, not the process, so they also keep its other handles out. If the
 * client writes behind, locking drops cached pages and unlocking flushes. */
ofs_error ofs_store_lock(struct ofs_store *store, struct ofs_range range, bool exclusive);
ofs_error ofs_store_unlock(struct ofs_store *store, struct ofs_range range);
bool ofs_store_can_lock(struct ofs_store *store);

/* For lease.c, whose thread has only the descriptor. */
bool ofs_try_lock(int fd, struct ofs_range range, bool exclusive);
bool ofs_try_unlock(int fd, struct ofs_range range);
ofs_error ofs_flush(int fd);

ofs_error ofs_store_type(struct ofs_store *store, int64_t *statfs_type);
ofs_error ofs_path_type(const char *path, int64_t *statfs_type); /* or of its directory */

/* Asks the kernel to forget the file's size and cached pages, which another host has changed. */
void ofs_store_forget(struct ofs_store *store, struct ofs_range range);

/* The rest speaks to the OceanFS client. Callers decide whether the mount is one. */
ofs_error ofs_store_start_group(struct ofs_store *store);

/* A view read: a list of ranges that the client reads into `data`, back to back. */
struct ofs_view_read {
    char *block;
    char *data;
    uint32_t *lengths; /* scratch, until the data's length is known */
    int64_t *offsets;
    uint32_t count, bytes;
};

bool ofs_view_read_init(struct ofs_view_read *list);
void ofs_view_read_free(struct ofs_view_read *list);

/* Returns how many bytes of the range fitted within the client's limits. */
int64_t ofs_view_read_add(struct ofs_view_read *list, int64_t offset, int64_t bytes);

/* Reads the list and empties it. Returns the bytes read, or -1 if the client refused. */
int64_t ofs_store_view_read(struct ofs_store *store, struct ofs_view_read *list);

/* For store.c: joins store->group through an open descriptor. */
ofs_error ofs_store_join_group(struct ofs_store *store);

#endif
