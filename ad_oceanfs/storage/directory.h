/* A file's directory: a descriptor of it, and what has been learnt about it.
 *
 * A name is only good during the open. What has to find the directory later holds a descriptor,
 * which no rename, change of directory or change of rights above can spoil. All `path`s here name a
 * file in the directory, which need not exist. */
#ifndef OFS_DIRECTORY_H
#define OFS_DIRECTORY_H

#include <stdbool.h>
#include <stdint.h>

/* A descriptor, or -1 with errno. A process's files share one for each directory, so that it can
 * open as many files as before. */
int ofs_directory_hold(const char *path);
void ofs_directory_release(int directory);
bool ofs_directory_is_writable(int directory);

/* Each of these takes a request to the servers, so they are kept for the last directory. */
struct ofs_directory_facts {
    uint64_t device, inode;
    int64_t statfs_type; /* 0 if it cannot be had */
    enum {
        OFS_DEFAULT_UNSEEN,
        OFS_DEFAULT_KEPT, /* the layout of a new file, if no hint asks for another */
        OFS_DEFAULT_NARROW,
    } layout;
};

struct ofs_directory_facts ofs_directory_facts(const char *path);
void ofs_directory_remember(struct ofs_directory_facts facts);

#endif
