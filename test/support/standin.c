#include "interpose.h"

#include "standin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define INSIST(condition) ((condition) ? (void)0 : violation(#condition))

#define VIEW_READ 0xC0285365UL
#define GET_GROUP 0xC0105367UL
#define SET_GROUP 0xC010536FUL

enum {
    PAGE_BYTES = 4096,
    MOST_DESCRIPTORS = 4096
};

struct page {
    off_t start;
    bool loaded;
    unsigned char bytes[PAGE_BYTES];
    bool dirty[PAGE_BYTES];
};

struct member {
    int fd, flush_error;
    void *pages; /* a tsearch tree */
    off_t written_end;
};

struct standin standin;
static bool left_group;
static struct member *_Atomic members[MOST_DESCRIPTORS];
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static _Noreturn void violation(const char *rule)
{
    fprintf(stderr, "stand-in client: broken rule: %s\n", rule);
    abort();
}

static bool refused(enum standin_call call)
{
    long made = __atomic_fetch_add(&standin.calls[call], 1, __ATOMIC_RELAXED);
    if (!standin.refusals[call].cause || made < standin.refusals[call].passes)
        return false;
    errno = standin.refusals[call].cause;
    return true;
}

/* ---- The mount ---- */

static bool in_mount(const char *path)
{
    char real[PATH_MAX];
    const char *mount = getenv("STANDIN_MOUNT");
    size_t length = mount ? strlen(mount) : 0;
    return length > 0 && realpath(path, real) && strncmp(real, mount, length) == 0 &&
           (real[length] == '/' || real[length] == '\0');
}

static bool descriptor_in_mount(int fd)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return in_mount(link);
}

static int disguise(struct statfs *facts)
{
    const char *magic = getenv("STANDIN_MAGIC");
    facts->f_type = strtol(magic ? magic : "0xFFEA36969", NULL, 0);
    return refused(STANDIN_STATFS) ? -1 : 0;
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

/* ---- A member's cache ---- */

/* Returns the descriptor's cache with the mutex held, or NULL. */
static struct member *enter(int fd)
{
    if (fd < 0 || fd >= MOST_DESCRIPTORS || !members[fd])
        return NULL;
    INSIST(pthread_mutex_lock(&mutex) == 0);
    return members[fd];
}

static ssize_t leave(ssize_t result)
{
    INSIST(pthread_mutex_unlock(&mutex) == 0);
    return result;
}

/* A page begins with its start, which is all that a key needs. */
static int by_start(const void *left, const void *right)
{
    const off_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static struct page *page_at(struct member *member, off_t offset)
{
    off_t start = offset - offset % PAGE_BYTES;
    struct page **found = tfind(&start, &member->pages, by_start);
    if (found)
        return *found;
    struct page *page = calloc(1, sizeof *page);
    INSIST(page != NULL);
    page->start = start;
    INSIST(tsearch(page, &member->pages, by_start) != NULL);
    return page;
}

static void load(const struct member *member, struct page *page)
{
    unsigned char stored[PAGE_BYTES] = {0};
    INSIST(NEXT(pread)(member->fd, stored, sizeof stored, page->start) >= 0);
    for (int i = 0; i < PAGE_BYTES; i++)
        if (!page->dirty[i])
            page->bytes[i] = stored[i];
    page->loaded = true;
}

static void copy_pages(struct member *member, off_t offset, size_t count, unsigned char *to,
                       const unsigned char *from)
{
    for (size_t done = 0, bytes = 0; done < count; done += bytes) {
        struct page *page = page_at(member, offset + (off_t)done);
        size_t at = (size_t)(offset - page->start) + done;
        bytes = count - done < PAGE_BYTES - at ? count - done : PAGE_BYTES - at;
        if (from) {
            memcpy(page->bytes + at, from + done, bytes);
            memset(page->dirty + at, true, bytes);
        } else if (to) {
            if (!page->loaded)
                load(member, page);
            memcpy(to + done, page->bytes + at, bytes);
        }
    }
}

static void flush_page(const void *node, VISIT visit, void *closure)
{
    struct page *page = *(struct page *const *)node;
    struct member *member = closure;
    for (int first = 0, end = 0; (visit == postorder || visit == leaf) && end < PAGE_BYTES;) {
        for (first = end; end < PAGE_BYTES && page->dirty[end]; end++)
            page->dirty[end] = false;
        if (end == first)
            end++;
        else if (NEXT(pwrite)(member->fd, page->bytes + first, (size_t)(end - first),
                              page->start + first) != end - first)
            member->flush_error = EIO;
    }
}

static int flush(struct member *member)
{
    member->flush_error = 0;
    twalk_r(member->pages, flush_page, member);
    member->written_end = 0;
    errno = member->flush_error;
    return member->flush_error ? -1 : 0;
}

static void forget_page(const void *node, VISIT visit, int depth)
{
    (void)visit;
    (void)depth;
    (*(struct page *const *)node)->loaded = false;
}

int fstat(int fd, struct stat *facts)
{
    int result = NEXT(fstat)(fd, facts);
    struct member *member = enter(fd);
    if (!member)
        return result;
    if (result == 0 && facts->st_size < member->written_end)
        facts->st_size = member->written_end;
    return (int)leave(result);
}
ALSO_AS_64(fstat);

/* View reads come here too, unseen by whoever stands in front of pread. */
static ssize_t read_range(int fd, void *buffer, size_t bytes, off_t offset)
{
    struct stat facts;
    struct member *member = enter(fd);
    if (!member)
        return NEXT(pread)(fd, buffer, bytes, offset);
    if (refused(STANDIN_READ) || fstat(fd, &facts) != 0)
        return leave(-1);
    if (offset + (off_t)bytes > facts.st_size)
        bytes = offset < facts.st_size ? (size_t)(facts.st_size - offset) : 0;
    copy_pages(member, offset, bytes, buffer, NULL);
    return leave((ssize_t)bytes);
}

ssize_t pread(int fd, void *buffer, size_t bytes, off_t offset)
{
    return read_range(fd, buffer, bytes, offset);
}
ALSO_AS_64(pread);

ssize_t pwrite(int fd, const void *buffer, size_t bytes, off_t offset)
{
    struct member *member = enter(fd);
    if (!member)
        return NEXT(pwrite)(fd, buffer, bytes, offset);
    if (refused(STANDIN_WRITE))
        return leave(-1);
    copy_pages(member, offset, bytes, NULL, buffer);
    if (bytes > 0 && member->written_end < offset + (off_t)bytes)
        member->written_end = offset + (off_t)bytes;
    return leave((ssize_t)bytes);
}
ALSO_AS_64(pwrite);

int fsync(int fd)
{
    struct member *member = enter(fd);
    if (!member)
        return NEXT(fsync)(fd);
    if (refused(STANDIN_FLUSH))
        return (int)leave(-1);
    if (getenv("STANDIN_NO_FLUSH"))
        return (int)leave(0);
    return (int)leave(flush(member) == 0 ? NEXT(fsync)(fd) : -1);
}

int posix_fadvise(int fd, off_t offset, off_t bytes, int advice)
{
    struct member *member = enter(fd);
    if (member && advice == POSIX_FADV_DONTNEED && !getenv("STANDIN_NO_DROP"))
        twalk(member->pages, forget_page);
    if (member)
        leave(0);
    return NEXT(posix_fadvise)(fd, offset, bytes, advice);
}
ALSO_AS_64(posix_fadvise);

int ftruncate(int fd, off_t size)
{
    struct member *member = enter(fd);
    if (!member)
        return NEXT(ftruncate)(fd, size);
    twalk(member->pages, forget_page);
    return (int)leave(flush(member) == 0 ? NEXT(ftruncate)(fd, size) : -1);
}
ALSO_AS_64(ftruncate);

int close(int fd)
{
    struct member *member = enter(fd);
    if (!member)
        return NEXT(close)(fd);
    int flushed = flush(member);
    members[fd] = NULL;
    left_group = true;
    standin.members--;
    tdestroy(member->pages, free);
    free(member);
    return (int)leave(NEXT(close)(fd) == 0 ? flushed : -1);
}

static void admit(int fd)
{
    INSIST(pthread_mutex_lock(&mutex) == 0);
    if (!members[fd]) {
        struct member *member = calloc(1, sizeof *member);
        INSIST(member != NULL);
        member->fd = fd;
        members[fd] = member;
        standin.members++;
    }
    leave(0);
}

/* Atomic mode locks before it reads or writes, so this is soon enough to put it back in a group. */
int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if ((command == F_OFD_SETLK || command == F_OFD_SETLKW) && descriptor_in_mount(fd)) {
        if (left_group && getenv("STANDIN_ONE_GROUP"))
            admit(fd);
        if (getenv("STANDIN_HOST_LOCKS"))
            return 0;
    }
    return NEXT(fcntl)(fd, command, argument);
}
ALSO_AS_64(fcntl);

/* ---- ioctls, whose fields are read by their byte offsets ---- */

static uint32_t field32(const unsigned char *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static uint64_t field64(const unsigned char *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* A file's id needs all 64 bits, and is the same in every process. */
static int join_group(int fd, bool starting, unsigned char *request)
{
    struct stat facts;
    INSIST(fstat(fd, &facts) == 0 && fd < MOST_DESCRIPTORS);
    uint64_t id = facts.st_ino * 0x9e3779b97f4a7c15U | 1ULL << 63;
    INSIST(field32(request) == (uint32_t)fd);
    INSIST(starting || field64(request + 8) == id);
    if (refused(starting ? STANDIN_GET_GROUP : STANDIN_SET_GROUP))
        return -1;
    memcpy(request + 8, &id, sizeof id);
    admit(fd);
    return 0;
}

static void check_view_read(const unsigned char *request)
{
    uint64_t data_bytes = field32(request + 8), count = field32(request + 16), listed_bytes = 0;
    const unsigned char *lengths = request + 40 + data_bytes, *offsets = lengths + 4 * count;
    INSIST(count > 0 && field32(request + 12) == 12 * count);
    INSIST(data_bytes < 1 << 20 && 40 + data_bytes + 12 * count < 4 << 20);
    INSIST(field64(request + 24) == (uintptr_t)lengths);
    INSIST(field64(request + 32) == (uintptr_t)offsets);
    INSIST(field64(request) == field64(offsets));
    memset(standin.ranges, 0, sizeof standin.ranges);
    for (uint64_t i = 0; i < count; i++) {
        int64_t offset = (int64_t)field64(offsets + 8 * i);
        uint32_t bytes = field32(lengths + 4 * i);
        INSIST(offset >= 0 && bytes > 0);
        listed_bytes += bytes;
        if (i < STANDIN_LOGGED_RANGES) {
            standin.ranges[i].offset = offset;
            standin.ranges[i].bytes = bytes;
        }
    }
    INSIST(listed_bytes == data_bytes);
}

static int view_read(int fd, unsigned char *request)
{
    uint32_t data_bytes = field32(request + 8), count = field32(request + 16), done = 0;
    unsigned char *data = request + 40, *lengths = data + data_bytes;
    check_view_read(request);
    /* Whatever is not read must not be used. */
    memset(data, 0xee, data_bytes);
    if (refused(STANDIN_VIEW_READ))
        return -1;
    for (size_t i = 0; i < count; i++) {
        uint32_t bytes = field32(lengths + 4 * i);
        ssize_t got =
            read_range(fd, data + done, bytes, (off_t)field64(lengths + 4 * count + 8 * i));
        if (got < 0)
            return -1;
        done += (uint32_t)got;
        if (got < bytes)
            break;
    }
    memcpy(request + 8, &done, sizeof done);
    return 0;
}

int ioctl(int fd, unsigned long command, ...)
{
    va_list rest;
    va_start(rest, command);
    unsigned char *request = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(command) != 'S' || !descriptor_in_mount(fd))
        return NEXT(ioctl)(fd, command, request);
    if (command == VIEW_READ)
        return view_read(fd, request);
    INSIST(command == GET_GROUP || command == SET_GROUP);
    return join_group(fd, command == GET_GROUP, request);
}
