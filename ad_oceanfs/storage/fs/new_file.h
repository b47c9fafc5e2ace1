/* A file that is being created with a layout, and the steps that all file systems share. */
#ifndef OFS_NEW_FILE_H
#define OFS_NEW_FILE_H

#include "stripes.h"

#include <stdbool.h>
#include <sys/types.h>

struct ofs_new_file {
    int directory;
    const char *name;
    int flags; /* with O_CLOEXEC, and without O_CREAT or O_EXCL */
    mode_t mode;
    struct ofs_striping_wish wish; /* holds only values that the file system can use */
    int refusal;
};

int ofs_new_file_open(const struct ofs_new_file *file, int more_flags);
/* Opens a file that has been created, and removes it if that fails. */
int ofs_new_file_reopen(const struct ofs_new_file *file);
/* Attributes and ioctls need more than an O_PATH descriptor. */
int ofs_open_directory(int directory, const char *name);
/* For a descriptor that nothing was written to, so that closing can lose nothing. Keeps errno. */
void ofs_close_unwritten(int fd);

/* The calls of striping.h, on each file system. */
int ofs_beegfs_create(struct ofs_new_file *file);
int ofs_ceph_create(struct ofs_new_file *file);
int ofs_lustre_create(struct ofs_new_file *file);
struct ofs_striping ofs_beegfs_read(int fd);
struct ofs_striping ofs_ceph_read(int fd);

static inline void ofs_new_file_refuse(struct ofs_new_file *file, int number)
{
    if (!file->refusal)
        file->refusal = number;
}

#endif
