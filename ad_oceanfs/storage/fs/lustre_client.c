#include "lustre_client.h"
#include "new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEVICE_NAME_BYTES = 128,
    ADVICE_MAGIC = 0x1ADF1CE0,
    NO_EXPANSION = 3, /* these two are kinds of advice */
    LOCK_AHEAD = 4,
    FOR_WRITING = 2, /* the mode of a lock */
    UNSET = 2,       /* a flag */
};

/* Lustre's llapi_lu_ladvise. */
struct advice {
    uint16_t kind, mode;
    uint32_t flags;
    uint64_t first, last;
    uint32_t result, unused;
};

#define LL_IOC_LADVISE _IOR('f', 250, struct advice)
#define OBD_IOC_GETDTNAME _IOR('f', 127, char[DEVICE_NAME_BYTES])
#define OBD_IOC_GETNAME _IOWR('f', 131, long) /* the same, in Lustre 2.12 */

/* A number from sysfs, or -1. A mount's device is NAME-clilov-ID, and `format` takes both parts. */
__attribute__((format(printf, 2, 0))) static int64_t setting(int fd, const char *format)
{
    char device[DEVICE_NAME_BYTES + 1] = "", path[sizeof device + 80], text[24] = "";

    if (TEMP_FAILURE_RETRY(ioctl(fd, OBD_IOC_GETDTNAME, device)) != 0 &&
        TEMP_FAILURE_RETRY(ioctl(fd, OBD_IOC_GETNAME, device)) != 0)
        return -1;

    char *middle = strstr(device, "-clilov-");
    if (!middle)
        return -1;
    *middle = '\0';
    (void)snprintf(path, sizeof path, format, device, middle + strlen("-clilov-"));

    int file = (int)TEMP_FAILURE_RETRY(openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0));
    bool found = file >= 0 && TEMP_FAILURE_RETRY(read(file, text, sizeof text - 1)) > 0;
    ofs_close_unwritten(file);
    return found ? strtoll(text, NULL, 10) : -1;
}

bool ofs_lustre_defaults_to_one_stripe(int fd)
{
    int64_t stripes = setting(fd, "/sys/fs/lustre/lov/%s-clilov-%s/stripecount");

    return stripes == 0 || stripes == 1;
}

static bool advise(int fd, struct advice advice)
{
    struct {
        uint32_t magic, count;
        uint64_t unused[3];
        struct advice advice;
    } request = {ADVICE_MAGIC, 1, .advice = advice};

    return TEMP_FAILURE_RETRY(ioctl(fd, LL_IOC_LADVISE, &request)) == 0;
}

bool ofs_lustre_lock_as_usual(int fd)
{
    return advise(fd, (struct advice){.kind = NO_EXPANSION, .flags = UNSET});
}

int64_t ofs_lustre_direct_bytes(int fd)
{
    return setting(fd, "/sys/fs/lustre/llite/%s-%s/hybrid_io") > 0
               ? ofs_max(setting(fd, "/sys/fs/lustre/llite/%s-%s/hybrid_io_write_threshold_bytes"),
                         0)
               : 0;
}

/* A part of a progressive layout cannot be locked before its first write. There, and after a
 * failure, each write takes its own lock. */
void ofs_lustre_lock_ahead(int fd, struct ofs_range range)
{
    (void)advise(fd, (struct advice){.kind = NO_EXPANSION});
    if (range.end - range.first > 1)
        (void)advise(fd, (struct advice){.kind = LOCK_AHEAD,
                                         .mode = FOR_WRITING,
                                         .first = (uint64_t)range.first,
                                         .last = (uint64_t)range.end - 1});
}
