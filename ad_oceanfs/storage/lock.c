#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum {
    MOST_MOUNTS = 64 /* locks on further ones are tried for each file */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t device;
    enum ofs_lock_reach reach;
} mounts[MOST_MOUNTS + 1];

static struct flock describe(int type, struct ofs_range range)
{
    return (struct flock){.l_type = (short)type,
                          .l_whence = SEEK_SET,
                          .l_start = range.first,
                          .l_len = range.end - range.first};
}

static long set_lock(int fd, int command, int type, struct ofs_range range)
{
    struct flock lock = describe(type, range);

    return TEMP_FAILURE_RETRY(fcntl(fd, command, &lock));
}

ofs_error ofs_lock_wait(int fd, struct ofs_range range, bool exclusive)
{
    return ofs_outcome(set_lock(fd, F_OFD_SETLKW, exclusive ? F_WRLCK : F_RDLCK, range),
                       OFS_E_LOCK);
}

enum ofs_attempt ofs_lock_try(int fd, struct ofs_range range, bool exclusive)
{
    if (set_lock(fd, F_OFD_SETLK, exclusive ? F_WRLCK : F_RDLCK, range) == 0)
        return OFS_GRANTED;
    return errno == EAGAIN || errno == EACCES ? OFS_BUSY : OFS_REFUSED;
}

ofs_error ofs_lock_release(int fd, struct ofs_range range)
{
    return ofs_outcome(set_lock(fd, F_OFD_SETLK, F_UNLCK, range), OFS_E_LOCK);
}

bool ofs_lock_is_seen(int fd, struct ofs_range range)
{
    struct flock lock = describe(F_RDLCK, range);

    return TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, &lock)) == 0 && lock.l_type != F_UNLCK;
}

enum ofs_lock_reach ofs_lock_trial(int fd, bool readable, struct ofs_range held_elsewhere)
{
    /* Two ranks that try at once must not take each other for the holder, so the lock is shared if
     * the descriptor allows that. */
    enum ofs_attempt attempt = ofs_lock_try(fd, held_elsewhere, !readable);

    if (attempt == OFS_BUSY)
        return OFS_LOCKS_GLOBAL;
    return attempt == OFS_GRANTED && !ofs_lock_release(fd, held_elsewhere) ? OFS_LOCKS_ON_HOST
                                                                           : OFS_LOCKS_REFUSED;
}

static int find_mount(uint64_t device)
{
    int i = 0;

    while (mounts[i].reach != OFS_LOCKS_UNTRIED && mounts[i].device != device)
        i++;
    return i;
}

enum ofs_lock_reach ofs_lock_recall(uint64_t device)
{
    pthread_mutex_lock(&mutex);
    enum ofs_lock_reach reach = mounts[find_mount(device)].reach;
    pthread_mutex_unlock(&mutex);
    return reach;
}

void ofs_lock_remember(uint64_t device, enum ofs_lock_reach reach)
{
    pthread_mutex_lock(&mutex);
    int i = find_mount(device);
    if (i < MOST_MOUNTS) {
        mounts[i].device = device;
        mounts[i].reach = reach;
    }
    pthread_mutex_unlock(&mutex);
}
