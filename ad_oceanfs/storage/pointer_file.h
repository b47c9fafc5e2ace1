/* The shared file pointer in a file beside the data, which the first rank to need it makes. */
#ifndef OFS_POINTER_FILE_H
#define OFS_POINTER_FILE_H

#include "../util/count.h"
#include "store.h"

struct ofs_pointer_file {
    int directory;       /* borrowed, or -1 */
    int directory_errno; /* why it is not held */
    char name[40];
    bool is_used;          /* this rank has tried to */
    bool excludes_creator; /* its locks are known to keep out the host that made the file */
    struct ofs_store store;
    struct ofs_stats uncounted;
};

void ofs_pointer_file_init(struct ofs_pointer_file *file);

/* `directory` is -1 if errno says why. `id` is the handle's. */
void ofs_pointer_file_place(struct ofs_pointer_file *file, int directory, uint64_t id,
                            const struct ofs_filesystem *filesystem);

/* `host` is the same for the ranks of one host, and for no others. */
ofs_error ofs_pointer_file_advance(struct ofs_pointer_file *file, int host, struct ofs_step *step);

/* The file holds nothing of the user's, so its fate is no error of theirs. One rank deletes it,
 * once all have closed it. */
void ofs_pointer_file_close(struct ofs_pointer_file *file);
void ofs_pointer_file_delete(const struct ofs_pointer_file *file);

#endif
