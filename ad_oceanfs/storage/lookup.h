/* Opening a file by name on a host that may remember what the name used to mean: that it was
 * missing, or that it led to a file which has since been renamed. */
#ifndef OFS_LOOKUP_H
#define OFS_LOOKUP_H

#include "store.h"

/* Opens the file, and finds out what it is on, unless `hinted_row` says so, and how it is striped.
 */
ofs_error ofs_open_first(struct ofs_store *store, const char *name, int64_t hinted_row,
                         struct ofs_striping *striping, struct ofs_file_facts *facts);

/* Opens or pins the file that another rank has just opened. The store knows its file system. */
ofs_error ofs_open_same(struct ofs_store *store, const char *name, uint64_t inode, bool deferred);

#endif
