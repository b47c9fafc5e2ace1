#include "interpose.h"

#include "striped.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define INSIST(condition) ((condition) ? (void)0 : violation(#condition))

#define LUSTRE_SET_LAYOUT 0x4008669AUL
#define LUSTRE_LAYOUT_BY_NAME 0xC0086915UL
#define LUSTRE_DEVICE_NAME 0x8080667FUL
#define LUSTRE_ADVISE 0x802066FAUL
#define BEEGFS_STRIPE_INFO 0x800C6619UL
#define BEEGFS_CREATE 0x4018661BUL

#define LUSTRE_DELAY 020400
#define LUSTRE_DEVICE "striped-clilov-ffff0123456789ab"
#define RECORD "user.striped"
#define NO_LAYOUT "none"

enum {
    TEXT_BYTES = 1024,
    MOST_PARTS = 16,
    MOST_SERVERS = 128,
    BLOB_BYTES = 64 * 1024
};

struct part {
    long bytes, count, extra, end; /* `extra` follows the #; it and `end` may be -1 */
    char pool[16];
};

struct striped striped;

static _Noreturn void violation(const char *rule)
{
    fprintf(stderr, "striped stand-in: broken rule: %s\n", rule);
    abort();
}

static int fail(int number)
{
    errno = number;
    return -1;
}

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool kind_is(const char *kind)
{
    return strcmp(variable("STRIPED_KIND", "lustre"), kind) == 0;
}

static long servers(void)
{
    long count = strtol(variable("STRIPED_SERVERS", "8"), NULL, 10);
    INSIST(count > 0 && count <= MOST_SERVERS);
    return count;
}

static int refusal(void)
{
    return (int)strtol(variable("STRIPED_REFUSE", "0"), NULL, 10);
}

/* Counts the call if it goes ahead. */
static bool interrupted(long *counter)
{
    static _Thread_local bool was;
    was = striped.interrupt && !was;
    if (!was)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return was;
}

/* ---- The mount ---- */

static bool in_mount(const char *path)
{
    char real[PATH_MAX];
    const char *mount = variable("STRIPED_MOUNT", "");
    size_t length = strlen(mount);
    return length > 0 && realpath(path, real) && strncmp(real, mount, length) == 0 &&
           (real[length] == '/' || real[length] == '\0');
}

static bool name_in_mount(int directory, const char *name)
{
    char path[PATH_MAX + 40];
    if (directory == AT_FDCWD || *name == '/')
        return in_mount(name);
    snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", directory, *name ? "/" : "", name);
    return in_mount(path);
}

static bool descriptor_in_mount(int fd)
{
    return fd >= 0 && name_in_mount(fd, "");
}

static mode_t mode_of(int fd)
{
    struct stat facts;
    INSIST(fstat(fd, &facts) == 0);
    return facts.st_mode;
}

static bool is_path_only(int fd)
{
    return fcntl(fd, F_GETFL) & O_PATH;
}

static int disguise(struct statfs *facts)
{
    facts->f_type = kind_is("beegfs") ? 0x19830326 : kind_is("ceph") ? 0x00C36400 : 0x0BD00BD0;
    return 0;
}

int statfs(const char *path, struct statfs *facts)
{
    int result = NEXT(statfs)(path, facts);
    return result == 0 && in_mount(path) ? disguise(facts) : result;
}
ALSO_AS_64(statfs);

int fstatfs(int fd, struct statfs *facts)
{
    int result = NEXT(fstatfs)(fd, facts);
    return result == 0 && descriptor_in_mount(fd) ? disguise(facts) : result;
}
ALSO_AS_64(fstatfs);

/* ---- Layouts as text ---- */

static const char *parse_part(const char *text, struct part *part)
{
    char *at;
    *part = (struct part){.bytes = strtol(text, &at, 10), .extra = -1, .end = -1};
    INSIST(*at == ':');
    part->count = strtol(at + 1, &at, 10);
    if (*at == ':') {
        size_t length = strcspn(++at, "#@,");
        INSIST(length < sizeof part->pool);
        memcpy(part->pool, at, length);
        at += length;
    }
    if (*at == '#')
        part->extra = strtol(at + 1, &at, 10);
    if (*at == '@')
        part->end = strtol(at + 1, &at, 10);
    INSIST(*at == ',' || *at == '\0');
    return *at ? at + 1 : NULL;
}

static struct part first_part(const char *text)
{
    struct part part;
    parse_part(text, &part);
    return part;
}

static const char *configured(void)
{
    return variable("STRIPED_CONFIGURED", "1048576:1");
}

static const char *set_default(const char *otherwise)
{
    return variable("STRIPED_DIRECTORY", variable("STRIPED_ROOT", otherwise));
}

static const char *layout_of(int fd, char text[TEXT_BYTES])
{
    ssize_t length = NEXT(fgetxattr)(fd, RECORD, text, TEXT_BYTES - 1);
    if (length < 0)
        return set_default(configured());
    text[length] = '\0';
    return text;
}

static bool has_no_layout(int fd)
{
    char text[TEXT_BYTES];
    return strcmp(layout_of(fd, text), NO_LAYOUT) == 0;
}

static int record(int fd, struct part part)
{
    char text[TEXT_BYTES];
    int length = snprintf(text, sizeof text, "%ld:%ld%s%s", part.bytes, part.count,
                          *part.pool ? ":" : "", part.pool);
    if (part.extra >= 0)
        length += snprintf(text + length, sizeof text - (size_t)length, "#%ld", part.extra);
    INSIST(NEXT(fsetxattr)(fd, RECORD, text, (size_t)length, 0) == 0);
    return 0;
}

static long granted(long count)
{
    return count < 0 || count > servers() ? servers() : count;
}

/* ---- Fields, by their byte offsets; the host is taken to be little-endian ---- */

static long get(const unsigned char *at, size_t bytes)
{
    long value = 0;
    memcpy(&value, at, bytes);
    return value;
}

static void put(unsigned char *at, size_t bytes, long value)
{
    memcpy(at, &value, bytes);
}

static ssize_t reply(void *to, size_t room, const void *value, size_t bytes)
{
    if (room > 0 && room < bytes)
        return fail(ERANGE);
    if (room > 0)
        memcpy(to, value, bytes);
    return (ssize_t)bytes;
}

/* ---- Lustre ---- */

static long pack_plain(unsigned char *to, struct part part, bool instantiated)
{
    struct part fallback = first_part(configured());
    if (instantiated) {
        part.bytes = part.bytes ? part.bytes : fallback.bytes;
        part.count = granted(part.count ? part.count : fallback.count);
    }
    put(to, 4, *part.pool ? 0x0BD30BD0 : 0x0BD10BD0);
    put(to + 4, 4, 1);
    put(to + 24, 4, part.bytes);
    put(to + 28, 2, part.count);
    put(to + 30, 2, -1);
    if (*part.pool)
        memcpy(to + 32, part.pool, 16);
    return (*part.pool ? 48 : 32) + (instantiated ? 24 * part.count : 0);
}

/* Of a file's components, only the first has its objects. */
static size_t pack(unsigned char *blob, const char *text, bool is_file)
{
    struct part parts[MOST_PARTS];
    long count = 0;
    for (; text; count++) {
        INSIST(count < MOST_PARTS);
        text = parse_part(text, &parts[count]);
    }
    if (count == 1)
        return (size_t)pack_plain(blob, parts[0], is_file);
    long used = 32 + 48 * count;
    for (long i = 0; i < count; i++) {
        unsigned char *entry = blob + 32 + 48 * i;
        long bytes = pack_plain(blob + used, parts[i], is_file && i == 0);
        put(entry, 4, is_file ? i + 1 : 0);
        put(entry + 4, 4, is_file && i == 0 ? 0x10 : 0);
        put(entry + 8, 8, i ? parts[i - 1].end : 0);
        put(entry + 16, 8, parts[i].end);
        put(entry + 24, 4, used);
        put(entry + 28, 4, bytes);
        used += bytes;
    }
    put(blob, 4, 0x0BD60BD0);
    put(blob + 4, 4, used);
    put(blob + 14, 2, count);
    return (size_t)used;
}

static ssize_t reply_packed(void *to, size_t room, const char *text, bool is_file)
{
    if (!text || strcmp(text, NO_LAYOUT) == 0)
        return fail(ENODATA);
    unsigned char *blob = calloc(1, BLOB_BYTES);
    INSIST(blob != NULL);
    ssize_t result = reply(to, room, blob, pack(blob, text, is_file));
    free(blob);
    return result;
}

static int lustre_set_layout(int fd, unsigned char *request)
{
    long magic = get(request, 4), pattern = get(request + 4, 4);
    struct part fallback = first_part(configured());
    struct part part = {get(request + 24, 4), get(request + 28, 2), get(request + 30, 2), -1, ""};
    INSIST(S_ISREG(mode_of(fd)) && (magic == 0x0BD10BD0 || magic == 0x0BD30BD0));
    INSIST(pattern == 0 || pattern == 1 || pattern == 0x201);
    INSIST(get(request + 8, 8) == 0 && get(request + 16, 8) == 0);
    INSIST(part.count <= 2000 || part.count >= 0xffe0);
    if (magic == 0x0BD30BD0)
        memcpy(part.pool, request + 32, 16);
    INSIST(part.pool[15] == '\0');
    part.extra = part.extra == 0xffff ? -1 : part.extra;
    if (refusal() || !(mode_of(fd) & S_IWUSR))
        return fail(refusal() ? refusal() : EACCES);
    if (!has_no_layout(fd))
        return fail(EEXIST);
    if (part.bytes % 65536 || part.extra >= servers())
        return fail(EINVAL);
    part.bytes = part.bytes ? part.bytes : fallback.bytes;
    if (pattern != 0x201)
        part.count = granted(part.count ? part.count : fallback.count);
    else if (part.count >= 0xffe0)
        part.count = (0x10000 - part.count) * servers();
    /* The real call writes over the request too. */
    memset(request, 0xee, magic == 0x0BD30BD0 ? 48 : 32);
    return record(fd, part);
}

/* Unlike the attribute, this does not fall back on the root's layout. */
static int lustre_layout_by_name(int fd, char *request)
{
    struct stat facts;
    INSIST(!strchr(request, '/') && fstatat(fd, request, &facts, 0) == 0 && S_ISDIR(facts.st_mode));
    return reply_packed(request, BLOB_BYTES, variable("STRIPED_DIRECTORY", NULL), false) < 0 ? -1
                                                                                             : 0;
}

/* One advice: whether to expand locks, or to lock a range ahead for writing. */
static int lustre_advise(const unsigned char *request)
{
    long kind = get(request + 32, 2), mode = get(request + 34, 2), flags = get(request + 36, 4);
    INSIST(get(request, 4) == 0x1ADF1CE0 && get(request + 4, 4) == 1 && get(request + 8, 8) == 0);
    INSIST(kind == 3 ? (flags & ~2) == 0
                     : kind == 4 && mode == 2 && flags == 0 &&
                           get(request + 40, 8) < get(request + 48, 8));
    return *variable("STRIPED_LOCKAHEAD", "") ? 0 : fail(EOPNOTSUPP);
}

static int open_configured_count(void)
{
    int fd = memfd_create("stripecount", MFD_CLOEXEC);
    INSIST(dprintf(fd, "%ld\n", first_part(configured()).count) > 0 && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

static void lustre_opened(int fd, int flags)
{
    if ((flags & LUSTRE_DELAY) == LUSTRE_DELAY) {
        INSIST((flags & O_CREAT) && (flags & O_EXCL));
        INSIST(NEXT(fsetxattr)(fd, RECORD, NO_LAYOUT, strlen(NO_LAYOUT), 0) == 0);
    } else if ((flags & O_ACCMODE) != O_RDONLY && has_no_layout(fd)) {
        INSIST(fremovexattr(fd, RECORD) == 0);
    }
}

/* ---- BeeGFS ---- */

static int beegfs_stripe_info(int fd, unsigned char *request)
{
    char text[TEXT_BYTES];
    struct part part = first_part(layout_of(fd, text));
    if (S_ISDIR(mode_of(fd)))
        return fail(EISDIR);
    put(request, 4, 1);
    put(request + 4, 4, part.bytes);
    put(request + 8, 2, granted(part.count));
    return 0;
}

static int beegfs_create(int directory, const unsigned char *request)
{
    const char *name = (const char *)get(request, 8);
    long count = get(request + 12, 4), bytes = get(request + 16, 4);
    struct part part = first_part(set_default(configured()));
    INSIST(S_ISDIR(mode_of(directory)) && !strchr(name, '/'));
    if (refusal() || (bytes && (bytes < 65536 || (bytes & (bytes - 1)))))
        return fail(refusal() ? refusal() : EINVAL);
    int fd = NEXT(openat)(directory, name, O_CREAT | O_EXCL | O_WRONLY,
                          (mode_t)get(request + 8, 4) & 0777);
    if (fd < 0)
        return -1;
    part.bytes = bytes ? bytes : part.bytes;
    part.count = granted(count ? count : part.count);
    record(fd, part);
    return close(fd);
}

/* ---- CephFS ---- */

static struct part ceph_layout(int fd)
{
    char text[TEXT_BYTES];
    struct part part = first_part(layout_of(fd, text));
    part.extra = part.extra < 0 ? 4 << 20 : part.extra;
    return part;
}

static ssize_t ceph_get_layout(int fd, void *to, size_t room)
{
    char text[TEXT_BYTES];
    struct part part = ceph_layout(fd);
    snprintf(text, sizeof text, "stripe_unit=%ld stripe_count=%ld object_size=%ld pool=%s",
             part.bytes, part.count, part.extra, *part.pool ? part.pool : "data");
    return reply(to, room, text, strlen(text));
}

static int ceph_set_layout(int fd, const char *value, size_t bytes)
{
    char text[TEXT_BYTES] = "", *at = text;
    struct part part = ceph_layout(fd);
    INSIST(bytes > 0 && bytes < sizeof text && !memchr(value, '\0', bytes));
    memcpy(text, value, bytes);
    while (*at) {
        long *field = !strncmp(at, "stripe_unit=", 12)    ? &part.bytes
                      : !strncmp(at, "stripe_count=", 13) ? &part.count
                      : !strncmp(at, "object_size=", 12)  ? &part.extra
                                                          : NULL;
        INSIST(field != NULL);
        *field = strtol(strchr(at, '=') + 1, &at, 10);
        at += *at == ' ' && at[1];
    }
    if (refusal() || !(mode_of(fd) & S_IWUSR))
        return fail(refusal() ? refusal() : EACCES);
    if (part.bytes <= 0 || part.bytes % 65536 || part.count <= 0 || part.extra <= 0 ||
        part.extra % part.bytes)
        return fail(EINVAL);
    return record(fd, part);
}

/* ---- The calls ---- */

int openat(int directory, const char *name, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (strcmp(name, "/sys/fs/lustre/lov/" LUSTRE_DEVICE "/stripecount") == 0)
        return open_configured_count();
    if (descriptor_in_mount(directory) && interrupted(&striped.opens))
        return fail(EINTR);
    int fd = NEXT(openat)(directory, name, flags, mode);
    if (descriptor_in_mount(fd) && kind_is("lustre") && !(flags & (O_PATH | O_DIRECTORY)))
        lustre_opened(fd, flags);
    return fd;
}
ALSO_AS_64(openat);

ssize_t fgetxattr(int fd, const char *name, void *to, size_t room)
{
    char text[TEXT_BYTES];
    const char *own = kind_is("lustre") ? "lustre.lov" : kind_is("ceph") ? "ceph.file.layout" : "";
    if (strcmp(name, own) != 0 || !descriptor_in_mount(fd) || is_path_only(fd))
        return NEXT(fgetxattr)(fd, name, to, room);
    if (interrupted(&striped.queries))
        return fail(EINTR);
    if (S_ISDIR(mode_of(fd)))
        return reply_packed(to, room, kind_is("lustre") ? set_default(NULL) : NULL, false);
    if (striped.answer)
        return reply(to, room, striped.answer, striped.answer_bytes) < 0
                   ? -1
                   : (ssize_t)striped.claimed_bytes;
    return kind_is("ceph") ? ceph_get_layout(fd, to, room)
                           : reply_packed(to, room, layout_of(fd, text), true);
}

ssize_t getxattr(const char *path, const char *name, void *to, size_t room)
{
    if (strcmp(name, "lustre.lov") != 0 || !in_mount(path))
        return NEXT(getxattr)(path, name, to, room);
    int fd = NEXT(openat)(AT_FDCWD, path, O_RDONLY);
    INSIST(fd >= 0);
    ssize_t result = fgetxattr(fd, name, to, room);
    int number = errno;
    INSIST(close(fd) == 0);
    errno = number;
    return result;
}

int fsetxattr(int fd, const char *name, const void *value, size_t bytes, int flags)
{
    if (strcmp(name, "ceph.file.layout") != 0 || !kind_is("ceph") || !descriptor_in_mount(fd))
        return NEXT(fsetxattr)(fd, name, value, bytes, flags);
    return interrupted(&striped.settings) ? fail(EINTR) : ceph_set_layout(fd, value, bytes);
}

static int answer_ioctl(int fd, unsigned long command, void *request)
{
    if (is_path_only(fd))
        return fail(EBADF);
    bool sets = command == LUSTRE_SET_LAYOUT || command == BEEGFS_CREATE;
    if (interrupted(sets ? &striped.settings : &striped.queries))
        return fail(EINTR);
    INSIST(
        kind_is(command == BEEGFS_STRIPE_INFO || command == BEEGFS_CREATE ? "beegfs" : "lustre"));
    switch (command) {
        case LUSTRE_SET_LAYOUT:
            return lustre_set_layout(fd, request);
        case LUSTRE_LAYOUT_BY_NAME:
            return lustre_layout_by_name(fd, request);
        case LUSTRE_ADVISE:
            return lustre_advise(request);
        case LUSTRE_DEVICE_NAME:
            memcpy(request, LUSTRE_DEVICE, sizeof LUSTRE_DEVICE);
            return 0;
        case BEEGFS_STRIPE_INFO:
            return beegfs_stripe_info(fd, request);
        case BEEGFS_CREATE:
            return beegfs_create(fd, request);
        default:
            violation("the ioctl is a known one");
    }
}

int ioctl(int fd, unsigned long command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *request = va_arg(rest, void *);
    va_end(rest);
    /* The disguised directory counts as an ordinary one, so its parent answers for it. */
    bool ours =
        command == LUSTRE_LAYOUT_BY_NAME
            ? name_in_mount(fd, request)
            : (_IOC_TYPE(command) == 'f' || _IOC_TYPE(command) == 'i') && descriptor_in_mount(fd);
    return ours ? answer_ioctl(fd, command, request) : NEXT(ioctl)(fd, command, request);
}
