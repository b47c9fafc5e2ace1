#include "lock.h"
#include "../util/notice.h"
#include "../util/stats.h"
#include "../util/thread.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE_SECONDS 10
#define LONGEST_NAP_SECONDS 0.02

static struct flock describe(int type, struct ofs_range range)
{
    return (struct flock){.l_type = (short)type,
                          .l_whence = SEEK_SET,
                          .l_start = range.first,
                          .l_len = range.end - range.first};
}

static long set_lock(int fd, int type, struct ofs_range range)
{
    struct flock lock = describe(type, range);

    return TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &lock));
}

enum ofs_attempt ofs_lock_try(int fd, struct ofs_range range, bool exclusive)
{
    if (set_lock(fd, exclusive ? F_WRLCK : F_RDLCK, range) == 0)
        return OFS_GRANTED;
    return errno == EAGAIN || errno == EACCES ? OFS_BUSY : OFS_REFUSED;
}

ofs_error ofs_lock_release(int fd, struct ofs_range range)
{
    return ofs_outcome(set_lock(fd, F_UNLCK, range), OFS_E_LOCK);
}

static void tell_of_waiting(int fd, struct ofs_range range)
{
    char name[200] = "", text[400];

    if (readlink(ofs_link_to(fd).path, name, sizeof name - 1) < 0)
        *name = '?';
    (void)snprintf(text, sizeof text,
                   "%s: still waiting to lock bytes %" PRId64 " to %" PRId64
                   "; another rank or program holds a lock there",
                   name, range.first, range.end - 1);
    ofs_notice(false, "lock", text);
}

/* A nap is short beside the time waited so far. The clock's last digits keep rivals out of step. */
static void nap(int fd, struct ofs_range range, double since)
{
    double now = ofs_now(), most = (now - since) / 4 + 5e-5;
    double chance = (double)((uint64_t)(now * 1e9) * 0x9E3779B97F4A7C15 >> 56) / 256;

    if (now - since > PATIENCE_SECONDS)
        tell_of_waiting(fd, range);
    ofs_sleep(chance * (most < LONGEST_NAP_SECONDS ? most : LONGEST_NAP_SECONDS));
}

ofs_error ofs_lock_wait(int fd, struct ofs_range range, bool exclusive)
{
    enum ofs_attempt attempt;

    for (double since = ofs_now(); (attempt = ofs_lock_try(fd, range, exclusive)) == OFS_BUSY;)
        nap(fd, range, since);
    return attempt == OFS_GRANTED ? OFS_OK : ofs_fail_errno(OFS_E_LOCK, errno);
}

/* Each writer takes a shared lock, and has the turn if it then finds no other. Where locks are
 * refused, or another program's covers the byte, nothing more can be done. */
struct ofs_range ofs_lock_pages(int fd, bool readable)
{
    const struct ofs_range byte = {OFS_LIMIT + 1, OFS_LIMIT + 2};

    for (double since = ofs_now();; nap(fd, byte, since)) {
        enum ofs_attempt attempt = ofs_lock_try(fd, byte, !readable);
        struct flock other = describe(F_WRLCK, byte);

        if (attempt == OFS_REFUSED || TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, &other)) != 0 ||
            (other.l_type == F_UNLCK ? attempt == OFS_GRANTED : other.l_start != byte.first) ||
            (attempt == OFS_GRANTED && ofs_lock_release(fd, byte)))
            return byte;
    }
}
