/*
 * A strict stand-in for the layout calls of Lustre, BeeGFS and CephFS, linked in or loaded with
 * LD_PRELOAD.  It shares no definition with the driver, and aborts on a malformed request.
 *
 *   STRIPED_MOUNT       the directory to disguise, without symbolic links
 *   STRIPED_KIND        lustre (the default), beegfs or ceph
 *   STRIPED_SERVERS     how many there are; 8 by default
 *   STRIPED_DIRECTORY   a LAYOUT that is set on every directory
 *   STRIPED_ROOT        a LAYOUT that is set on the root of the file system
 *   STRIPED_CONFIGURED  the LAYOUT that applies without either; 1048576:1 by default
 *   STRIPED_LOCKAHEAD   if not empty, Lustre can lock ahead
 *   STRIPED_REFUSE      an errno with which every attempt to set a layout fails
 *
 * A LAYOUT is BYTES:COUNT[:POOL], where a COUNT of -1 means all servers.  A progressive one is a
 * list such as 1048576:1@4194304,4194304:8, with each component's end after the @.
 *
 * A layout that was set is kept in the file's attribute user.striped, so all processes see it, as
 * BYTES:COUNT[:POOL][#FIRST_SERVER].  On CephFS the # gives the size of an object, 4 MiB without
 * it.  A file without the attribute has the default.  Of the calls that open, only openat is seen.
 */
#ifndef TEST_STRIPED_H
#define TEST_STRIPED_H

#include <stdbool.h>
#include <stddef.h>

/* For a test that is linked with the stand-in. */
extern struct striped {
    long opens, queries, settings; /* in the mount */
    /* If set, every call that can be interrupted is, once. */
    bool interrupt;
    /* If set, a file's layout attribute is this.  All `answer_bytes` reach the caller's buffer, but
     * `claimed_bytes` is the length that is returned. */
    const void *answer;
    size_t answer_bytes, claimed_bytes;
} striped;

#endif
