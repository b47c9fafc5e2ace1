#define _GNU_SOURCE
#include "scratch.h"

#include "content.h"
#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CALL_BYTES = 1 << 20,
    LARGEST_PAGE = 1 << 16
};

static char path[PATH_MAX];
static volatile sig_atomic_t exists;

static void discard(void)
{
    if (exists)
        unlink(path);
}

static void discard_and_die(int signal_number)
{
    discard();
    raise(signal_number);
}

static void arrange_cleanup(void)
{
    static bool arranged;
    const struct sigaction action = {.sa_handler = discard_and_die, .sa_flags = SA_RESETHAND};

    if (!arranged)
        arranged = job_system(atexit(discard) == 0 && sigaction(SIGINT, &action, NULL) == 0 &&
                                  sigaction(SIGTERM, &action, NULL) == 0,
                              "arrange to remove", "test files");
}

const char *scratch_create(const char *directory)
{
    arrange_cleanup();
    if (job_rank() == 0) {
        int fd = -1;
        errno = ENAMETOOLONG;
        if (snprintf(path, sizeof path, "%s/oceanfs-test.XXXXXX", directory) < (int)sizeof path)
            fd = mkstemp(path);
        job_system(fd >= 0, "create a file in", directory);
        scratch_close(fd);
    }
    job_check();
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    /* On every rank: a launcher kills the rest as soon as the first has gone. */
    exists = true;
    return path;
}

void scratch_remove(void)
{
    job_check();
    if (job_rank() == 0)
        job_system(unlink(path) == 0, "remove", path);
    exists = false;
    job_check();
}

int scratch_open(int flags)
{
    int fd = open(path, flags);
    job_system(fd >= 0, "open", path);
    return fd;
}

void scratch_close(int fd)
{
    job_system(fd < 0 || close(fd) == 0, "close", path);
}

void scratch_sync(int fd)
{
    job_system(fd < 0 || fsync(fd) == 0, "sync", path);
}

static int64_t call_bytes(int64_t left)
{
    return left < CALL_BYTES ? left : CALL_BYTES;
}

void scratch_move(int fd, bool writing, unsigned char *buffer, int64_t offset, int64_t bytes)
{
    for (int64_t done = 0; fd >= 0 && done < bytes;) {
        size_t wanted = (size_t)call_bytes(bytes - done);
        ssize_t moved = writing ? pwrite(fd, buffer + done, wanted, offset + done)
                                : pread(fd, buffer + done, wanted, offset + done);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved == 0)
            errno = ENODATA;
        if (!job_system(moved > 0, writing ? "write" : "read", path))
            return;
        done += moved;
    }
}

/* No two ranks fill one page: NFS would widen each one's write over the other's. */
static int64_t fill_start(int64_t bytes, int rank)
{
    return rank == job_ranks() ? bytes : bytes / job_ranks() * rank / LARGEST_PAGE * LARGEST_PAGE;
}

void scratch_fill(int64_t bytes, unsigned generation, bool sync)
{
    const int64_t end = fill_start(bytes, job_rank() + 1);
    unsigned char *buffer = job_allocate(CALL_BYTES, 1);
    int fd = scratch_open(O_WRONLY);

    for (int64_t offset = fill_start(bytes, job_rank()); offset < end; offset += CALL_BYTES) {
        content_fill(buffer, offset, call_bytes(end - offset), generation);
        scratch_move(fd, true, buffer, offset, call_bytes(end - offset));
    }
    if (sync)
        scratch_sync(fd);
    scratch_close(fd);
    free(buffer);
    job_check();
}

static void fill_holes(unsigned char *to, const unsigned char *found, int64_t offset, int64_t end,
                       unsigned generation, const struct holes *holes)
{
    for (int64_t bytes; offset < end; offset += bytes, to += bytes, found += bytes) {
        bytes = holes->cell_bytes - offset % holes->cell_bytes;
        bytes = bytes < end - offset ? bytes : end - offset;
        if (!holes->is_at(holes->state, offset))
            continue;
        if (holes->content == HOLES_ANY)
            memcpy(to, found, (size_t)bytes);
        else if (holes->content == HOLES_ZERO)
            memset(to, 0, (size_t)bytes);
        else
            content_fill(to, offset, bytes, generation - 1);
    }
}

void scratch_verify(int64_t bytes, unsigned generation, const char *writer,
                    const struct holes *holes)
{
    /* The next rank's share, so that data which never left its writer's host shows. */
    const int64_t share = bytes / job_ranks();
    const int64_t end = share * ((job_rank() + 1) % job_ranks() + 1);
    unsigned char *found = job_allocate(CALL_BYTES, 2);
    unsigned char *expected = found + CALL_BYTES;
    int fd = scratch_open(O_RDONLY);
    struct stat status;

    /* An NFS client that wrote beside another may keep stale pages over a close and an open. */
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (fd >= 0 && job_system(fstat(fd, &status) == 0, "stat", path) && status.st_size != bytes)
        job_fail("%s: wrong data: the file has %jd bytes, not %" PRId64, writer,
                 (intmax_t)status.st_size, bytes);
    for (int64_t offset = end - share; offset < end; offset += CALL_BYTES) {
        int64_t length = call_bytes(end - offset);
        scratch_move(fd, false, found, offset, length);
        content_fill(expected, offset, length, generation);
        if (holes != NULL)
            fill_holes(expected, found, offset, offset + length, generation, holes);
        int64_t at = content_mismatch(found, expected, length);
        if (at >= 0)
            job_fail("%s: wrong data: byte %" PRId64 " of the file is 0x%02x, not 0x%02x", writer,
                     offset + at, found[at], expected[at]);
    }
    scratch_close(fd);
    free(found);
    job_check();
}
