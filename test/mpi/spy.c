#include "../support/interpose.h"

#include "spy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 4096
};

enum role {
    OTHER,
    WATCHED,
    SHARED_MEMORY
};

static char watched_path[PATH_MAX];
static _Atomic enum role roles[MOST_DESCRIPTORS];
static atomic_long counts[CALLS], failures;
static atomic_bool dirty;
static size_t stutter_bytes;
static void (*write_observer)(off_t, size_t), (*transfer_observer)(void);
static struct {
    long from, to;
    int cause;
} plans[CALLS];

void spy_watch(const char *path)
{
    snprintf(watched_path, sizeof watched_path, "%s", path);
    dirty = false;
    spy_reset();
}

void spy_reset(void)
{
    for (int call = 0; call < CALLS; call++)
        counts[call] = 0;
    memset(plans, 0, sizeof plans);
    failures = 0;
    stutter_bytes = 0;
    write_observer = NULL;
    transfer_observer = NULL;
}

void spy_fail(enum call call, long passes, long times, int cause)
{
    plans[call].from = counts[call] + passes;
    plans[call].to = plans[call].from + times;
    plans[call].cause = cause;
}

void spy_stutter(size_t most_bytes)
{
    stutter_bytes = most_bytes;
}

void spy_on_write(void (*observer)(off_t offset, size_t bytes))
{
    write_observer = observer;
}

void spy_before_transfer(void (*observer)(void))
{
    transfer_observer = observer;
}

long spy_count(enum call call)
{
    return counts[call];
}

long spy_failures(void)
{
    return failures;
}

bool spy_dirty(void)
{
    return dirty;
}

static enum role role_of(int fd)
{
    return fd >= 0 && fd < MOST_DESCRIPTORS ? roles[fd] : OTHER;
}

static int with_role(int fd, enum role role)
{
    if (fd >= 0 && fd < MOST_DESCRIPTORS)
        roles[fd] = role;
    return fd;
}

/* Counts the call, and says whether it is to fail, with errno set. */
static bool fails(enum call call)
{
    long index = counts[call]++;
    bool planned = index >= plans[call].from && index < plans[call].to;
    bool interrupted = stutter_bytes && (call == CALL_READ || call == CALL_WRITE) && index % 2 == 0;
    if (!planned && !interrupted)
        return false;
    failures++;
    errno = planned ? plans[call].cause : EINTR;
    return true;
}

static bool fails_on(int fd, enum call on_file, enum call on_shared_memory)
{
    enum call call = role_of(fd) == WATCHED ? on_file : on_shared_memory;
    return role_of(fd) != OTHER && call != CALLS && fails(call);
}

static bool transfer_fails(int fd, enum call call)
{
    if (role_of(fd) != WATCHED)
        return false;
    if (transfer_observer)
        transfer_observer();
    counts[CALL_DIRECT] += !!(fcntl(fd, F_GETFL, NULL) & O_DIRECT);
    return fails(call);
}

static size_t shortened(int fd, size_t bytes)
{
    return role_of(fd) == WATCHED && stutter_bytes && bytes > stutter_bytes ? stutter_bytes : bytes;
}

/* A deferred open reaches its file through /proc. */
static enum role role_of_path(const char *path)
{
    char real[PATH_MAX], watched[PATH_MAX];
    bool same =
        strcmp(path, watched_path) == 0 ||
        (realpath(path, real) && realpath(watched_path, watched) && strcmp(real, watched) == 0);
    return same ? WATCHED : OTHER;
}

/* Ranks are handed the driver's shared memory over a socket, and only its sockets are of this type.
 */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    int type = 0, given;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_SEQPACKET)
        return NEXT(recvmsg)(fd, message, flags);
    if (fails(CALL_SHM_OPEN))
        return -1;
    ssize_t bytes = NEXT(recvmsg)(fd, message, flags);
    if (bytes > 0 && CMSG_FIRSTHDR(message)) {
        memcpy(&given, CMSG_DATA(CMSG_FIRSTHDR(message)), sizeof given);
        with_role(given, SHARED_MEMORY);
    }
    return bytes;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    enum role role = flags & O_PATH ? OTHER : role_of_path(path);
    if (role == WATCHED && fails(CALL_OPEN))
        return -1;
    return with_role(NEXT(open)(path, flags, mode), role);
}
ALSO_AS_64(open);

/* As on Linux, the descriptor is gone even if the call fails. */
int close(int fd)
{
    enum role role = role_of(fd);
    int result = NEXT(close)(with_role(fd, OTHER));
    return role == WATCHED && fails(CALL_CLOSE) ? -1 : result;
}

ssize_t pread(int fd, void *buffer, size_t bytes, off_t offset)
{
    if (transfer_fails(fd, CALL_READ))
        return -1;
    return NEXT(pread)(fd, buffer, shortened(fd, bytes), offset);
}
ALSO_AS_64(pread);

ssize_t pwrite(int fd, const void *buffer, size_t bytes, off_t offset)
{
    if (transfer_fails(fd, CALL_WRITE))
        return -1;
    ssize_t written = NEXT(pwrite)(fd, buffer, shortened(fd, bytes), offset);
    if (written > 0 && role_of(fd) == WATCHED) {
        dirty = true;
        if (write_observer)
            write_observer(offset, (size_t)written);
    }
    return written;
}
ALSO_AS_64(pwrite);

int fsync(int fd)
{
    if (fails_on(fd, CALL_SYNC, CALLS))
        return -1;
    if (role_of(fd) == WATCHED)
        dirty = false;
    return NEXT(fsync)(fd);
}

int ftruncate(int fd, off_t size)
{
    if (fails_on(fd, CALL_TRUNCATE, CALL_SHM_SIZE))
        return -1;
    if (role_of(fd) == WATCHED)
        dirty = true;
    return NEXT(ftruncate)(fd, size);
}
ALSO_AS_64(ftruncate);

int fallocate(int fd, int mode, off_t offset, off_t bytes)
{
    if (fails_on(fd, CALL_ALLOCATE, CALL_SHM_SIZE))
        return -1;
    if (role_of(fd) == WATCHED)
        dirty = true;
    return NEXT(fallocate)(fd, mode, offset, bytes);
}
ALSO_AS_64(fallocate);

int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    struct flock *lock = va_arg(rest, struct flock *);
    va_end(rest);
    if (command == F_DUPFD_CLOEXEC && fails_on(fd, CALL_CLOSE_COPY, CALLS))
        return -1;
    if (command == F_OFD_SETLKW || command == F_SETLKW || command == F_OFD_SETLK ||
        command == F_SETLK) {
        bool on_data = lock->l_start < (off_t)1 << 62;
        enum call lock_call = on_data ? CALL_LOCK : CALL_TRY_LOCK;
        if (fails_on(fd,
                     lock->l_type != F_UNLCK ? lock_call
                     : on_data               ? CALL_UNLOCK
                                             : CALL_RELEASE,
                     CALLS))
            return -1;
        /* How often a lock is found busy is chance. */
        int result = NEXT(fcntl)(fd, command, lock);
        counts[CALL_LOCK] -= result < 0 && errno == EAGAIN && on_data && role_of(fd) == WATCHED;
        return result;
    }
    return NEXT(fcntl)(fd, command, lock);
}
ALSO_AS_64(fcntl);

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return fails_on(fd, CALL_IOCTL, CALLS) ? -1 : NEXT(ioctl)(fd, request, argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *state)
{
    return fails(CALL_THREAD) ? errno : NEXT(pthread_create)(thread, attributes, run, state);
}

int memfd_create(const char *name, unsigned flags)
{
    bool drivers = strcmp(name, "oceanfs") == 0;
    if (drivers && fails(CALL_SHM_CREATE))
        return -1;
    return with_role(NEXT(memfd_create)(name, flags), drivers ? SHARED_MEMORY : OTHER);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    if (fails_on(fd, CALL_MAP, CALL_SHM_MAP))
        return MAP_FAILED;
    if (role_of(fd) == WATCHED)
        dirty = true;
    return NEXT(mmap)(address, bytes, protection, flags, fd, offset);
}
ALSO_AS_64(mmap);
