/* The deferred flush, seen from a second descriptor of the same file. */
#define _GNU_SOURCE
#include "storage/flusher.h"
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Relaxed, so that watching the thread orders nothing and hides no race from ThreadSanitizer. */
#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define COUNT(variable) atomic_fetch_add_explicit(&(variable), 1, memory_order_relaxed)

#define SIGNAL ofs_signal(OFS_SIGNAL_UNFLUSHED, 7)

typedef ofs_error collector(struct ofs_flusher *flusher, int64_t *flushes);

static atomic_int writer = -1, reader = -1;
static atomic_int begun, ended_under_lock, failure, stalled;

static bool is_locked(void)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = SIGNAL.first, .l_len = 1};

    return fcntl(LOAD(reader), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Takes the place of the C library's in this program. */
int fsync(int fd)
{
    if (fd != LOAD(writer))
        return (int)syscall(SYS_fsync, fd);
    COUNT(begun);
    while (LOAD(stalled))
        sched_yield();
    /* Lets the owner's next call arrive during the flush. No result depends on it. */
    usleep(2000);
    if (is_locked())
        COUNT(ended_under_lock);
    errno = LOAD(failure);
    return errno ? -1 : 0;
}

/* On a new file, whose flushes fail with `number` unless that is 0. */
static struct ofs_flusher *start(int number)
{
    char directory[PATH_BYTES], name[PATH_BYTES + 8];

    if (!make_directory(directory))
        abort();
    snprintf(name, sizeof name, "%s/file", directory);
    STORE(writer, open(name, O_RDWR | O_CREAT, 0600));
    STORE(reader, open(name, O_RDWR));
    STORE(begun, 0);
    STORE(ended_under_lock, 0);
    STORE(failure, number);
    struct ofs_flusher *flusher = ofs_flusher_start(LOAD(writer), SIGNAL);
    if (!flusher || LOAD(reader) < 0 || unlink(name) != 0 || rmdir(directory) != 0)
        abort();
    return flusher;
}

static void close_file(void)
{
    close(atomic_exchange(&writer, -1));
    close(atomic_exchange(&reader, -1));
}

static void wait_as_reader(void)
{
    EXPECT(ofs_lock_wait(LOAD(reader), SIGNAL, true), OFS_OK);
    EXPECT(ofs_lock_release(LOAD(reader), SIGNAL), OFS_OK);
}

static void reader_waits_for_the_flush(void)
{
    struct ofs_flusher *flusher = start(0);
    int64_t flushes = 0;

    for (int round = 1; round <= 2; round++) {
        STORE(stalled, true);
        bool held = ofs_flusher_defer(flusher) && is_locked();
        STORE(stalled, false);
        EXPECT(held, true);
        wait_as_reader();
        EXPECT(LOAD(ended_under_lock), round);
    }
    EXPECT(ofs_flusher_end(flusher, &flushes), OFS_OK);
    EXPECT(flushes, 2);
    close_file();
}

static void busy_lock(void)
{
    struct ofs_flusher *flusher = start(0);
    int64_t flushes = 0;

    EXPECT(ofs_lock_try(LOAD(reader), SIGNAL, true), OFS_GRANTED);
    EXPECT(ofs_flusher_defer(flusher), false);
    EXPECT(ofs_lock_release(LOAD(reader), SIGNAL), OFS_OK);
    EXPECT(ofs_flusher_defer(flusher), true);
    EXPECT(ofs_flusher_end(flusher, &flushes), OFS_OK);
    close_file();
}

static void failure_is_told_once(void)
{
    struct ofs_flusher *flusher = start(ENOSPC);
    int64_t flushes = 0;

    EXPECT(ofs_flusher_defer(flusher), true);
    wait_as_reader();
    STORE(failure, 0);
    EXPECT(ofs_flusher_defer(flusher), true);
    wait_as_reader();
    errno = ENOSPC;
    ofs_error full = ofs_outcome(-1, OFS_E_SYNC);
    EXPECT(ofs_flusher_settle(flusher, &flushes), full);
    EXPECT(ofs_flusher_end(flusher, &flushes), OFS_OK);
    EXPECT(flushes, 2);
    close_file();
}

static void collect_during_flush(struct ofs_flusher *flusher, collector *collect)
{
    int64_t flushes = 0;

    EXPECT(ofs_flusher_defer(flusher), true);
    while (!LOAD(begun))
        usleep(1000);
    EXPECT(collect(flusher, &flushes) != OFS_OK, true);
    EXPECT(flushes, 1);
    EXPECT(LOAD(ended_under_lock), 1);
    EXPECT(is_locked(), false);
}

static void settle_during_flush(void)
{
    struct ofs_flusher *flusher = start(EIO);
    int64_t flushes = 0;

    collect_during_flush(flusher, ofs_flusher_settle);
    EXPECT(ofs_flusher_end(flusher, &flushes), OFS_OK);
    EXPECT(flushes, 0);
    close_file();
}

static void end_during_flush(void)
{
    collect_during_flush(start(EIO), ofs_flusher_end);
    close_file();
}

/* The thread may be starting, waking or pausing when each call comes. */
static void random_calls(void)
{
    struct ofs_flusher *flusher = start(0);
    int64_t flushes = 0;

    for (int64_t left = between(0, 20); left > 0; left--) {
        if (between(0, 1)) {
            EXPECT(ofs_flusher_defer(flusher), true);
        } else {
            EXPECT(ofs_flusher_settle(flusher, &flushes), OFS_OK);
            EXPECT(is_locked(), false);
        }
        if (between(0, 1))
            sched_yield();
    }
    EXPECT(ofs_flusher_end(flusher, &flushes), OFS_OK);
    EXPECT(flushes, LOAD(begun));
    close_file();
}

static void calls_in_any_order(void)
{
    for_seeds(100, random_calls);
}

CU_TestInfo flusher_tests[] = {
    {"a reader waits until the thread has flushed", reader_waits_for_the_flush},
    {"nothing is deferred without the lock", busy_lock},
    {"a failed flush frees the reader, and is told once", failure_is_told_once},
    {"settle waits for a flush that is under way", settle_during_flush},
    {"end waits for a flush that is under way", end_during_flush},
    {"defer, settle and end in any order", calls_in_any_order},
    CU_TEST_INFO_NULL,
};
