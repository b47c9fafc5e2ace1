/*
 * Makes a directory behave, in time only, like a striped parallel file system.  It is loaded with
 * LD_PRELOAD; model.sh does that.  The bytes go to the real file, and each call then sleeps until
 * storage.h says that it is done, so many ranks fit on few cores.
 *
 *   MODEL            the constants
 *   MODEL_DIRECTORY  what is modelled, without symbolic links
 *   MODEL_STATE      an empty file through which the ranks share the servers' queues
 *   MODEL_COUNTS     if not empty, rank 0 prints the job's counts as it exits
 *
 * It sees pread, pwrite and their vector forms, but not read, write, aio or io_uring.  A
 * shared mapping that can be written costs a write of all of it.  An open, a
 * stat, a sync, a lock and a question about a directory's layout each cost one latency.  As on real
 * Lustre, a file's layout and an O_PATH descriptor of a directory cost nothing.  Nothing is charged
 * to a process between MPI_Pcontrol(0) and MPI_Pcontrol(1).  MPI_Pcontrol(2) waits until its node's
 * data is stored.
 *
 * Every call asks the kernel what its descriptor refers to.  With no table to keep in step, it does
 * not matter how a descriptor was made, or which thread closes it.
 */
#include "../support/interpose.h"

#include "cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum {
    LUSTRE_TYPE = 0x0BD00BD0,
    OCEANFS_TYPE = 0x0CEAAEC0
};

static struct shared {
    atomic_flag busy;
    atomic_long round_trips;
    struct storage storage;
} * shared;

static struct constants constants;
static const char *directory;
static int rank, node;
static atomic_bool paused;
static _Atomic int64_t read_end = -1;

/* ---- The job ---- */

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "model: %s\n", why);
    _exit(EXIT_FAILURE);
}

static const char *required(const char *variable)
{
    const char *value = getenv(variable);
    if (!value) {
        fprintf(stderr, "model: %s is not set\n", variable);
        _exit(EXIT_FAILURE);
    }
    return value;
}

__attribute__((constructor)) static void start(void)
{
    if (!storage_parse(required("MODEL"), &constants))
        _exit(EXIT_FAILURE);
    directory = required("MODEL_DIRECTORY");
    rank = (int)strtol(required("PMI_RANK"), NULL, 10);
    node = rank / constants.ranks_per_node;
    if (node >= (constants.dirty_seconds > 0 ? CACHE_MOST_NODES : STORAGE_MOST_NODES))
        give_up("too many nodes");

    int fd = open(required("MODEL_STATE"), O_RDWR);
    void *memory = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, sizeof *shared) == 0)
        memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED || close(fd) != 0)
        give_up("cannot map MODEL_STATE");
    shared = memory;
}

__attribute__((destructor)) static void print_counts(void)
{
    const char *wanted = getenv("MODEL_COUNTS");

    if (rank == 0 && wanted && *wanted)
        fprintf(stderr, "model: %ld requests, %ld bytes, %ld revocations, %ld round trips\n",
                shared->storage.requests, shared->storage.bytes, shared->storage.revocations,
                atomic_load(&shared->round_trips));
}

/* ROMIO places its aggregators by this name. */
int PMPI_Get_processor_name(char *name, int *length)
{
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "node%d", node);
    return MPI_SUCCESS;
}

int MPI_Get_processor_name(char *name, int *length)
{
    return PMPI_Get_processor_name(name, length);
}

/* libfabric calls this in every poll. A rank that only yields may get its core straight back, so it
 * also naps now and then, for the ranks that have work. */
int epoll_wait(int fd, struct epoll_event *events, int most, int timeout_ms)
{
    static _Thread_local unsigned polls;
    int ready = epoll_pwait(fd, events, most, timeout_ms, NULL);

    if (ready == 0 && timeout_ms == 0 && ++polls % 8 == 0)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    else if (ready == 0 && timeout_ms == 0)
        sched_yield();
    return ready;
}

/* ---- What is modelled, and what it costs. These leave errno alone. ---- */

static bool is_modelled(int fd)
{
    char link[32], path[PATH_MAX];
    int saved = errno;

    if (!shared)
        return false;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path), prefix = (ssize_t)strlen(directory);
    errno = saved;
    return length >= prefix && memcmp(path, directory, (size_t)prefix) == 0 &&
           (length == prefix || path[prefix] == '/');
}

/* An empty path stands for `at` itself. */
static bool names_modelled(int at, const char *path)
{
    if (!*path)
        return is_modelled(at);
    int saved = errno, fd = NEXT(openat)(at, path, O_PATH | O_CLOEXEC);
    bool modelled = is_modelled(fd);
    if (fd >= 0)
        close(fd);
    errno = saved;
    return modelled;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void sleep_until(double when)
{
    struct timespec time = {.tv_sec = (time_t)when};
    time.tv_nsec = (long)((when - (double)time.tv_sec) * 1e9);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

static void round_trip(void)
{
    if (paused)
        return;
    shared->round_trips++;
    sleep_until(now() + constants.latency);
}

/* A new file often gets the inode of one just removed, but must not get its locks. */
static uint64_t identify(int fd)
{
    struct statx status;

    if (NEXT(statx)(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0)
        give_up("statx fails on a modelled file");
    return status.stx_ino << 32 ^ (uint64_t)status.stx_btime.tv_sec << 30 ^
           status.stx_btime.tv_nsec;
}

static void enter_storage(void)
{
    while (atomic_flag_test_and_set(&shared->busy))
        sched_yield();
}

/* Neither a sync nor direct I/O may reach the real disk, whose speed is no part of the model. So a
 * harmless flag stands for O_DIRECT. */
static int without_direct(int flags)
{
    return flags & O_DIRECT ? (flags & ~O_DIRECT) | O_NOATIME : flags;
}

static ssize_t charge(int fd, struct request request, ssize_t moved)
{
    if (moved < 0 || paused || !is_modelled(fd))
        return moved;
    if (request.offset < 0) /* preadv2's way to name the file position */
        request.offset = lseek(fd, 0, SEEK_CUR) - moved;
    request.bytes = moved;
    request.file = identify(fd);
    request.node = node;
    request.direct = NEXT(fcntl)(fd, F_GETFL) & O_NOATIME;
    request.follows =
        !request.writing && atomic_exchange(&read_end, request.offset + moved) == request.offset;
    enter_storage();

    double done = cache_charge(&shared->storage, &constants, request);
    atomic_flag_clear(&shared->busy);
    sleep_until(done);
    return moved;
}

/* ---- Data ---- */

/* The clock starts before the real call, so that the real copy hides in the modelled time. */
#define TRANSFER(name, writes, parameters, ...)                                                    \
    ssize_t name parameters                                                                        \
    {                                                                                              \
        struct request request = {.writing = (writes), .offset = at, .began = now()};              \
        return charge(fd, request, NEXT(name)(fd, __VA_ARGS__));                                   \
    }

TRANSFER(pread, false, (int fd, void *to, size_t bytes, off_t at), to, bytes, at)
TRANSFER(pwrite, true, (int fd, const void *from, size_t bytes, off_t at), from, bytes, at)
TRANSFER(preadv, false, (int fd, const struct iovec *to, int n, off_t at), to, n, at)
TRANSFER(pwritev, true, (int fd, const struct iovec *from, int n, off_t at), from, n, at)
TRANSFER(preadv2, false, (int fd, const struct iovec *to, int n, off_t at, int how), to, n, at, how)
TRANSFER(pwritev2, true, (int fd, const struct iovec *from, int n, off_t at, int how), from, n, at,
         how)
ALSO_AS_64(pread);
ALSO_AS_64(pwrite);
ALSO_AS_64(preadv);
ALSO_AS_64(pwritev);
__typeof__(preadv64v2) preadv64v2 __attribute__((alias("preadv2")));
__typeof__(pwritev64v2) pwritev64v2 __attribute__((alias("pwritev2")));

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t at)
{
    if (fd >= 0 && flags & MAP_SHARED && protection & PROT_WRITE)
        charge(fd, (struct request){.writing = true, .offset = at, .began = now()}, (ssize_t)bytes);
    return NEXT(mmap)(address, bytes, protection, flags, fd, at);
}
ALSO_AS_64(mmap);

static void await_storage(void)
{
    enter_storage();
    double stored = shared->storage.node_stored[node];
    atomic_flag_clear(&shared->busy);
    sleep_until(stored);
}

int MPI_Pcontrol(const int level, ...)
{
    paused = level == 0;
    if (level == 2)
        await_storage();
    return MPI_SUCCESS;
}

static int sync_with(int (*real)(int), int fd)
{
    if (!is_modelled(fd))
        return real(fd);
    await_storage();
    round_trip();
    return 0;
}

int fsync(int fd)
{
    return sync_with(NEXT(fsync), fd);
}

int fdatasync(int fd)
{
    return sync_with(NEXT(fdatasync), fd);
}

int sync_file_range(int fd, off64_t at, off64_t bytes, unsigned flags)
{
    if (!is_modelled(fd))
        return NEXT(sync_file_range)(fd, at, bytes, flags);
    if (flags & SYNC_FILE_RANGE_WAIT_AFTER)
        await_storage();
    return 0;
}

/* ---- Opens and locks ---- */

static int open_at(int at, const char *path, int flags, va_list rest)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    int fd = NEXT(openat)(at, path, flags, creates ? va_arg(rest, mode_t) : 0);

    if (fd < 0 || !is_modelled(fd))
        return fd;
    if (flags & O_DIRECT)
        fcntl(fd, F_SETFL, flags);
    if (!(flags & O_PATH && flags & O_DIRECTORY))
        round_trip();
    return fd;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_at(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}
ALSO_AS_64(open);

int openat(int at, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_at(at, path, flags, rest);
    va_end(rest);
    return fd;
}
ALSO_AS_64(openat);

int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    intptr_t argument = va_arg(rest, intptr_t);
    va_end(rest);
    bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                 command == F_OFD_SETLKW;

    if (command == F_SETFL && is_modelled(fd))
        argument = without_direct((int)argument);
    int result = NEXT(fcntl)(fd, command, argument);
    if (locks && is_modelled(fd))
        round_trip();
    return result;
}
ALSO_AS_64(fcntl);

/* ---- What the file system says of itself ---- */

int fstat(int fd, struct stat *status)
{
    int result = NEXT(fstat)(fd, status);

    if (result == 0 && is_modelled(fd)) {
        status->st_blksize = constants.stripe_bytes;
        round_trip();
    }
    return result;
}

int fstat64(int fd, struct stat64 *status)
{
    return fstat(fd, (struct stat *)status);
}

int statx(int at, const char *path, int flags, unsigned mask, struct statx *status)
{
    int result = NEXT(statx)(at, path, flags, mask, status);

    if (result == 0 && names_modelled(at, path)) {
        status->stx_blksize = (uint32_t)constants.stripe_bytes;
        if (!(flags & AT_STATX_DONT_SYNC))
            round_trip();
    }
    return result;
}

int fstatfs(int fd, struct statfs *status)
{
    int result = NEXT(fstatfs)(fd, status);

    if (result == 0 && is_modelled(fd))
        status->f_type = constants.statfs_type;
    return result;
}

int fstatfs64(int fd, struct statfs64 *status)
{
    return fstatfs(fd, (struct statfs *)status);
}

int statfs(const char *path, struct statfs *status)
{
    int result = NEXT(statfs)(path, status);

    if (result == 0 && names_modelled(AT_FDCWD, path))
        status->f_type = constants.statfs_type;
    return result;
}

int statfs64(const char *path, struct statfs64 *status)
{
    return statfs(path, (struct statfs *)status);
}

/* Lustre's lov_user_md_v1, without the list of objects that may follow it. */
struct lustre_layout {
    uint32_t magic, pattern, object[4], stripe_bytes;
    uint16_t stripes, first_server;
};

static void tell_layout(void *to)
{
    const struct lustre_layout layout = {.magic = 0x0BD10BD0,
                                         .pattern = 1,
                                         .stripe_bytes = (uint32_t)constants.stripe_bytes,
                                         .stripes = (uint16_t)constants.servers};
    memcpy(to, &layout, sizeof layout);
}

static bool is_on(long statfs_type, int fd)
{
    return constants.statfs_type == statfs_type && is_modelled(fd);
}

static ssize_t give_layout(void *to, size_t room)
{
    if (room >= sizeof(struct lustre_layout)) {
        tell_layout(to);
    } else if (room > 0) {
        errno = ERANGE;
        return -1;
    }
    return sizeof(struct lustre_layout);
}

ssize_t fgetxattr(int fd, const char *name, void *to, size_t room)
{
    struct stat status;

    if (strcmp(name, "lustre.lov") != 0 || !is_on(LUSTRE_TYPE, fd))
        return NEXT(fgetxattr)(fd, name, to, room);
    if (NEXT(fstat)(fd, &status) == 0 && S_ISDIR(status.st_mode))
        round_trip();
    return give_layout(to, room);
}

ssize_t getxattr(const char *path, const char *name, void *to, size_t room)
{
    if (strcmp(name, "lustre.lov") != 0 || constants.statfs_type != LUSTRE_TYPE ||
        !names_modelled(AT_FDCWD, path))
        return NEXT(getxattr)(path, name, to, room);
    round_trip();
    return give_layout(to, room);
}

/* Lustre's llapi_ladvise_hdr, with one advice. */
struct advice {
    uint32_t head[8];
    uint16_t kind, mode;
    uint32_t flags;
    int64_t first, last;
};

static void take_advice(int fd, const struct advice *advice)
{
    const int lock_ahead = 4;
    struct request request = {identify(fd),
                              node,
                              .writing = true,
                              .offset = advice->first,
                              .bytes = advice->last + 1 - advice->first,
                              .began = now()};

    if (advice->kind != lock_ahead || paused)
        return;
    enter_storage();
    double held = storage_lock_ahead(&shared->storage, &constants, request);
    atomic_flag_clear(&shared->busy);
    sleep_until(held);
}

struct group_request {
    int32_t fd;
    uint64_t id;
};

#define LUSTRE_GET_STRIPE _IOW('f', 155, long)
#define LUSTRE_ADVISE _IOR('f', 250, char[32])
#define OCEANFS_GET_GROUP _IOWR('S', 103, struct group_request)
#define OCEANFS_SET_GROUP _IOWR('S', 111, struct group_request)

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    uint32_t command = (uint32_t)request; /* all that the kernel looks at */

    if (command == LUSTRE_GET_STRIPE && is_on(LUSTRE_TYPE, fd)) {
        tell_layout(argument);
        return 0;
    }
    if (command == LUSTRE_ADVISE && is_on(LUSTRE_TYPE, fd)) {
        take_advice(fd, argument);
        return 0;
    }
    if (command == OCEANFS_GET_GROUP && is_on(OCEANFS_TYPE, fd))
        ((struct group_request *)argument)->id = 1;
    else if (command != OCEANFS_SET_GROUP || !is_on(OCEANFS_TYPE, fd))
        return NEXT(ioctl)(fd, request, argument);
    round_trip();
    return 0;
}
