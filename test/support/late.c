/* Makes a FUSE client late in dropping what it has cached, as it can be on a busy host. It is
 * preloaded into the client. */
#include "interpose.h"

#include <stdint.h>
#include <time.h>

int fuse_lowlevel_notify_inval_inode(void *session, uint64_t inode, int64_t offset, int64_t bytes);

int fuse_lowlevel_notify_inval_inode(void *session, uint64_t inode, int64_t offset, int64_t bytes)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return NEXT(fuse_lowlevel_notify_inval_inode)(session, inode, offset, bytes);
}
