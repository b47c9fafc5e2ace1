/* Creates a file with the layout and the mode that the program asked for. */
#ifndef OFS_CREATE_H
#define OFS_CREATE_H

#include "fs/table.h"
#include "store.h"

struct ofs_creation {
    const struct ofs_filesystem *filesystem; /* of the directory */
    struct ofs_striping_wish wish;
    int mode; /* -1 for the usual */
    bool created;
    int refusal; /* the errno with which a part of the wish was refused, or 0 */
};

/* What a file of this name would lie on. */
const struct ofs_filesystem *ofs_filesystem_for(const char *name, int64_t hinted_row);

/* Whether the wish's suggested count of stripes could have any effect. */
bool ofs_takes_suggestion(const struct ofs_creation *creation, const char *name);

/* Leaves a file that exists alone, and leaves any failure to the store's open, which follows. Until
 * ofs_create_finish the owner may read and write the file, so that all ranks can open it. Returns
 * -1, or a descriptor to close after that open, which on Lustre then takes no request. */
int ofs_create(struct ofs_creation *creation, struct ofs_store *store, const char *name);
ofs_error ofs_create_finish(const struct ofs_creation *creation, const struct ofs_store *store);

#endif
