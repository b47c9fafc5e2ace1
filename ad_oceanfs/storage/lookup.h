/* Opening a file by name on a host that may remember what the name used to mean: that it was
 * missing, or that it led to a file which has since been renamed. */
#ifndef OFS_LOOKUP_H
#define OFS_LOOKUP_H

#include "store.h"

/* No pointers, so that it can be broadcast. */
struct ofs_found {
    int row, seen_row; /* of the file system; the second as ofs_look gives it */
    struct ofs_striping striping;
    struct ofs_file_facts facts;
};

/* Opens the file, and finds out what it is on, unless `hinted_row` says so. */
ofs_error ofs_open_first(struct ofs_store *store, const char *name, int64_t hinted_row,
                         struct ofs_found *found);

/* Opens a file that should exist, before it is known what it is on. If this host does not find it,
 * that is left to ofs_open_same, which must follow. */
ofs_error ofs_open_early(struct ofs_store *store, const char *name);

/* Opens or pins the file that another rank has just opened, unless the store has it open. */
ofs_error ofs_open_same(struct ofs_store *store, const char *name,
                        const struct ofs_filesystem *filesystem, uint64_t inode, bool deferred);

/* What this host has the file on, whether the store is open or not. NULL if it cannot tell. */
const struct ofs_filesystem *ofs_look(const struct ofs_store *store, const char *name);

#endif
