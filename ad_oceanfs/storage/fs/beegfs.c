/* BeeGFS tells a layout by an ioctl on the file, and sets it by one that creates the file. */
#include "new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct stripe_info {
    uint32_t pattern;
    uint32_t chunk_bytes;
    uint16_t targets; /* with buddy mirroring, pairs of them */
};

struct create_request {
    const char *name;
    uint32_t mode;
    uint32_t targets; /* here and in chunk_bytes, 0 is the directory's default */
    uint32_t chunk_bytes;
};

_Static_assert(sizeof(struct stripe_info) == 12, "the client expects 12 bytes");
_Static_assert(sizeof(struct create_request) == 24, "the client expects 24 bytes");

#define BEEGFS_IOC_GET_STRIPEINFO _IOR('f', 25, struct stripe_info)
#define BEEGFS_IOC_MKFILE_STRIPEHINTS _IOW('f', 27, struct create_request)

struct ofs_striping ofs_beegfs_read(int fd)
{
    struct stripe_info info = {0};

    if (TEMP_FAILURE_RETRY(ioctl(fd, BEEGFS_IOC_GET_STRIPEINFO, &info)) != 0 || !info.pattern)
        return (struct ofs_striping){0};
    return ofs_plain_striping(info.chunk_bytes, info.targets);
}

static bool create_with_hints(const struct ofs_new_file *file)
{
    struct create_request request = {file->name, file->mode, (uint32_t)file->wish.stripes,
                                     (uint32_t)file->wish.stripe_bytes};
    int directory = ofs_open_directory(file->directory, ".");
    bool created =
        directory >= 0 &&
        TEMP_FAILURE_RETRY(ioctl(directory, BEEGFS_IOC_MKFILE_STRIPEHINTS, &request)) == 0;

    ofs_close_unwritten(directory);
    return created;
}

int ofs_beegfs_create(struct ofs_new_file *file)
{
    if (create_with_hints(file))
        return ofs_new_file_reopen(file);
    if (errno == EEXIST)
        return -1;
    /* If the layout was not the trouble, this fails too, and says why. */
    ofs_new_file_refuse(file, errno);
    return ofs_new_file_open(file, O_CREAT | O_EXCL);
}
