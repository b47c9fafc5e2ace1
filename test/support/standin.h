/*
 * A strict stand-in for the OceanFS client, loaded with LD_PRELOAD.  It follows the interface as
 * inferred in doc/oceanfs.md, shares no definition with the driver, and aborts the process on any
 * request that breaks a layout or a limit.
 *
 * Each process is a host of its own.  Once a descriptor is in a group it has a private cache:
 * what it writes reaches the file only at fsync or close, and what it has read stays as it was
 * until posix_fadvise discards it.
 *
 *   STANDIN_MOUNT      the directory that is to look like OceanFS, without symbolic links
 *   STANDIN_MAGIC      its statfs type, if not the first of the three
 *   STANDIN_NO_FLUSH   if set, fsync succeeds and does nothing
 *   STANDIN_NO_DROP    if set, so does posix_fadvise
 *   STANDIN_ONE_GROUP  if set, a process that has joined a group cannot open the file outside it
 *   STANDIN_HOST_LOCKS if set, every lock is granted, as if it held on its own host only
 */
#ifndef TEST_STANDIN_H
#define TEST_STANDIN_H

#include <stdint.h>

enum standin_call {
    STANDIN_STATFS,
    STANDIN_GET_GROUP,
    STANDIN_SET_GROUP,
    STANDIN_VIEW_READ,
    STANDIN_READ, /* this and the next two in a group only */
    STANDIN_WRITE,
    STANDIN_FLUSH,
    STANDIN_CALLS
};

enum {
    STANDIN_LOGGED_RANGES = 8
};

/* A test finds this with dlsym, under the name "standin". */
struct standin {
    long calls[STANDIN_CALLS];
    /* With a nonzero errno here, the call fails once `passes` of its kind have been made. */
    struct {
        int cause;
        long passes;
    } refusals[STANDIN_CALLS];
    long members; /* open descriptors that are in a group */
    /* The start of the last view read. */
    struct {
        int64_t offset;
        uint32_t bytes;
    } ranges[STANDIN_LOGGED_RANGES];
};

#endif
