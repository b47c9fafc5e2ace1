/* Creates a Lustre file with a layout.
 *
 * The default for a new file comes from the first of these that is set:
 *
 *   1. a layout on its directory, which a new directory copies from any parent but the root;
 *   2. a layout on the root of the file system;
 *   3. the configuration, which the client shows in sysfs.
 *
 * The attribute of a directory gives 1 or 2 without saying which. Asking its parent about it by
 * name gives 1 only. A site that sets one stripe on the root or in the configuration cannot be told
 * from a site that never thought about it, so neither counts as a choice. */
#include "lustre_client.h"
#include "lustre_layout.h"
#include "new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Creates a file without a layout. Its first ordinary open for writing gives it the default. */
#define O_LOV_DELAY_CREATE (O_NOCTTY | O_ASYNC)
#define LL_IOC_LOV_SETSTRIPE _IOW('f', 154, long)
#define IOC_MDC_GETFILESTRIPE _IOWR('i', 21, void *)

/* Leaves the directory's name within its parent at the start of `name`. */
static bool find_name(int directory, char name[PATH_MAX])
{
    char link[40];

    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    ssize_t length = TEMP_FAILURE_RETRY(readlink(link, name, PATH_MAX));
    if (length <= 0 || length == PATH_MAX)
        return false;
    name[length] = '\0';

    const char *slash = strrchr(name, '/');
    if (!slash || !slash[1])
        return false;
    memmove(name, slash + 1, strlen(slash));
    return true;
}

static bool on_one_device(int a, int b)
{
    struct stat first, second;

    return TEMP_FAILURE_RETRY(fstat(a, &first)) == 0 &&
           TEMP_FAILURE_RETRY(fstat(b, &second)) == 0 && first.st_dev == second.st_dev;
}

/* False if that cannot be told, as at a mount point. */
static bool has_no_layout_of_its_own(int directory)
{
    /* The call takes the name here, and overwrites it with a layout of any size. */
    char *buffer = malloc(OFS_LOV_MOST_BYTES);
    int parent = ofs_open_directory(directory, "..");
    bool none =
        buffer && parent >= 0 && on_one_device(directory, parent) && find_name(directory, buffer) &&
        TEMP_FAILURE_RETRY(ioctl(parent, IOC_MDC_GETFILESTRIPE, buffer)) != 0 && errno == ENODATA;

    ofs_close_unwritten(parent);
    free(buffer);
    return none;
}

static bool shows_a_choice(const struct ofs_lustre_layout *layout)
{
    const struct ofs_lov *lov = &layout->last;

    return layout->composite || lov->magic == OFS_LOV_MAGIC_SPECIFIC || lov->pool[0] ||
           lov->pattern & ~OFS_LOV_RAID0 || lov->stripes > 1;
}

bool ofs_lustre_keeps_default(const char *directory)
{
    struct ofs_lustre_layout layout;
    int number = ofs_lustre_get_layout(-1, directory, &layout);

    return number == 0 ? shows_a_choice(&layout) : number != ENODATA;
}

static bool is_unchosen_single_stripe(int directory, const struct ofs_lustre_layout *layout)
{
    return !shows_a_choice(layout) &&
           (layout->last.stripes == 1 || ofs_lustre_defaults_to_one_stripe(directory)) &&
           has_no_layout_of_its_own(directory);
}

/* A request is one plain layout. Of a progressive default, it follows the part for large files. */
static void inherit(struct ofs_lov *request, const struct ofs_lov *lov)
{
    if (lov->pattern & OFS_LOV_ON_MDT)
        return;
    request->pattern |= lov->pattern & OFS_LOV_OVERSTRIPING;
    request->stripe_bytes = lov->stripe_bytes;
    request->stripes = lov->stripes;
    request->first_server = lov->first_server;
    if (lov->pool[0]) {
        request->magic = OFS_LOV_MAGIC_V3;
        memcpy(request->pool, lov->pool, sizeof request->pool);
    }
}

/* The server fills a request's gaps from the configuration, not from the directory, so the
 * directory's default is copied in here. Also decides whether the suggested count applies. */
static struct ofs_lov default_request(struct ofs_new_file *file)
{
    struct ofs_lov request = {
        .magic = OFS_LOV_MAGIC_V1, .pattern = OFS_LOV_RAID0, .first_server = OFS_LOV_ANY_SERVER};
    struct ofs_lustre_layout layout = {0};
    struct ofs_striping_wish *wish = &file->wish;
    int directory = ofs_open_directory(file->directory, ".");

    if (directory < 0)
        return request;

    int number = ofs_lustre_get_layout(directory, NULL, &layout);
    if (number == 0)
        inherit(&request, &layout.last);
    if (!wish->stripes && !wish->overstriping && wish->suggested_stripes &&
        (number == 0 ? is_unchosen_single_stripe(directory, &layout)
                     : number == ENODATA && ofs_lustre_defaults_to_one_stripe(directory)))
        wish->stripes = wish->suggested_stripes;
    ofs_close_unwritten(directory);
    return request;
}

/* Takes a copy, because the call overwrites the request. */
static bool set_layout(struct ofs_new_file *file, int fd, struct ofs_lov request)
{
    if (TEMP_FAILURE_RETRY(ioctl(fd, LL_IOC_LOV_SETSTRIPE, &request)) == 0)
        return true;
    ofs_new_file_refuse(file, errno);
    return false;
}

static bool set_wished_layout(struct ofs_new_file *file, int fd, struct ofs_lov request)
{
    const struct ofs_striping_wish *wish = &file->wish;

    if (wish->stripe_bytes)
        request.stripe_bytes = (uint32_t)wish->stripe_bytes;
    if (wish->stripes) {
        request.stripes = (uint16_t)wish->stripes;
        request.pattern = OFS_LOV_RAID0;
    } else if (wish->overstriping) {
        request.stripes = (uint16_t)-wish->overstriping; /* so many on every server */
    }
    if (wish->overstriping)
        request.pattern = OFS_LOV_RAID0 | OFS_LOV_OVERSTRIPING;
    if (wish->first_server >= 0) {
        struct ofs_lov placed = request;
        placed.first_server = (uint16_t)wish->first_server;
        if (set_layout(file, fd, placed))
            return true;
        /* That server may not exist or may be outside the pool, and the rest be fine. */
        if (errno != EINVAL || !(wish->stripe_bytes || wish->stripes || wish->overstriping))
            return false;
    }
    return set_layout(file, fd, request);
}

int ofs_lustre_create(struct ofs_new_file *file)
{
    struct ofs_lov request = default_request(file);

    if (!ofs_asks_for_layout(&file->wish))
        return ofs_new_file_open(file, O_CREAT | O_EXCL);

    int fd = ofs_new_file_open(file, O_CREAT | O_EXCL | O_LOV_DELAY_CREATE);
    if (fd < 0 || set_wished_layout(file, fd, request))
        return fd;
    /* The file still has no layout. Closing comes first, or the client would share this open with
     * the next and not tell the server. */
    ofs_close_unwritten(fd);
    return ofs_new_file_reopen(file);
}
