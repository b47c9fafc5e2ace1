/* Names of files. */
#ifndef OFS_PATH_H
#define OFS_PATH_H

#include "../util/error.h"

#include <stdbool.h>

/* Room for a name under /proc that leads to what a descriptor refers to. */
struct ofs_link {
    char path[32];
};

struct ofs_link ofs_link_to(int fd);

/* From malloc. Stays relative if the working directory is gone. */
char *ofs_absolute_path(const char *path);

const char *ofs_last_part(const char *path);

/* Fills and returns `directory`, which has PATH_MAX + 1 bytes. */
const char *ofs_directory_of(const char *path, char *directory);

ofs_error ofs_path_type(const char *path, int64_t *statfs_type); /* or of its directory */
ofs_error ofs_path_delete(int directory, const char *name);

/* Has this host ask the server again about the names in a file's directory. */
void ofs_path_refresh(int directory, const char *name);

/* Whether a name leads to the file that a descriptor refers to. */
bool ofs_path_leads_to(int directory, const char *name, int fd);

/* Deletes the file that `pin` refers to, under the name it had or the one it has now, and never
 * another. Closes `pin`. */
ofs_error ofs_path_delete_pinned(int directory, const char *name, int pin);

#endif
