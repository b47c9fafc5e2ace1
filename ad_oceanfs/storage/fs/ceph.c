/* CephFS, through the kernel or ceph-fuse, shows a layout as text in an attribute, which can be
 * set while the file is empty. Units are dealt in turn to `stripe_count` objects until those are
 * full, and then to the next so many. */
#include "new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ATTRIBUTE "ceph.file.layout"

enum {
    DEFAULT_OBJECT_BYTES = 4 << 20
};

struct layout {
    int64_t unit_bytes, stripes, object_bytes;
};

/* Returns 0 if the field is missing or is no 32-bit number. */
static int64_t field(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    char *end;

    if (!at)
        return 0;
    long long value = strtoll(at + strlen(key), &end, 10);
    return value > 0 && value <= UINT32_MAX && (*end == ' ' || !*end) ? value : 0;
}

static bool get_layout(int fd, struct layout *layout)
{
    char text[4096]; /* the names of a pool and a namespace follow the numbers */
    ssize_t length = TEMP_FAILURE_RETRY(fgetxattr(fd, ATTRIBUTE, text, sizeof text - 1));

    if (length < 0)
        return false;
    text[length] = '\0';
    *layout = (struct layout){field(text, "stripe_unit="), field(text, "stripe_count="),
                              field(text, "object_size=")};
    return layout->unit_bytes && layout->stripes && layout->object_bytes;
}

struct ofs_striping ofs_ceph_read(int fd)
{
    struct layout layout;

    if (!get_layout(fd, &layout) || layout.stripes > INT_MAX)
        return (struct ofs_striping){0};
    /* With one stripe, consecutive units lie in the same object, so the unit changes nothing. */
    return ofs_plain_striping(layout.stripes == 1 ? layout.object_bytes : layout.unit_bytes,
                              (int)layout.stripes);
}

/* An object holds whole units. It stays as near to its inherited size as that allows. */
static int64_t object_bytes_for(int fd, int64_t unit_bytes)
{
    struct layout layout;
    int64_t inherited = get_layout(fd, &layout) ? layout.object_bytes : DEFAULT_OBJECT_BYTES;

    return inherited < unit_bytes ? unit_bytes : inherited - inherited % unit_bytes;
}

/* The server checks the layout after each call, so all fields go in one. Those left out, such as
 * the pool, stay as they are. */
static bool set_layout(int fd, struct ofs_striping_wish wish)
{
    char text[128]; /* enough for any three numbers */
    int length = 0;

    if (wish.stripe_bytes)
        length = snprintf(text, sizeof text, "stripe_unit=%" PRId64 " object_size=%" PRId64,
                          wish.stripe_bytes, object_bytes_for(fd, wish.stripe_bytes));
    if (wish.stripes)
        length += snprintf(text + length, sizeof text - (size_t)length, "%sstripe_count=%d",
                           length ? " " : "", wish.stripes);
    return TEMP_FAILURE_RETRY(fsetxattr(fd, ATTRIBUTE, text, (size_t)length, 0)) == 0;
}

int ofs_ceph_create(struct ofs_new_file *file)
{
    int fd = ofs_new_file_open(file, O_CREAT | O_EXCL);

    if (fd >= 0 && !set_layout(fd, file->wish))
        ofs_new_file_refuse(file, errno);
    return fd;
}
