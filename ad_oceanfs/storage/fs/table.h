/* What each file system needs from the driver: one row of one table. */
#ifndef OFS_TABLE_H
#define OFS_TABLE_H

#include "stripes.h"

#include <stdbool.h>
#include <stdint.h>

/* From the least care to the most. */
enum ofs_caching {
    OFS_LOCAL,        /* one host, one cache */
    OFS_COHERENT,     /* hosts see each other's writes at once, as POSIX demands */
    OFS_BYPASSED,     /* the same, but only through direct I/O */
    OFS_WRITE_BEHIND, /* a writer has to flush, and a reader to drop what it cached */
};

/* The cheapest call that gets a client's writes to the servers, and reports their loss. */
enum ofs_flush {
    OFS_BY_FSYNC,
    OFS_BY_CLOSE,      /* of any descriptor */
    OFS_BY_WRITE_BACK, /* which the client starts by itself, as soon as a request is full */
};

struct ofs_filesystem {
    const char *name; /* also its value of oceanfs_file_system */
    int64_t statfs_types[3];
    enum ofs_caching caching;
    bool widens;              /* the client may write back a whole page for one changed byte */
    bool maps;                /* a shared mapping is coherent with every other writer of the file */
    bool copies_side_by_side; /* several threads' writes to one file do not take turns */
    enum ofs_flush flush;
    bool reads_ahead_by_descriptor; /* and takes several threads' reads on one for a pattern */
    bool buffers_by_descriptor; /* only a new descriptor is sure to read afresh, as on MooseFS */
    bool locks_trusted;         /* to hold wherever the file can be written, without a trial */
    bool oceanfs;               /* it has the calls of oceanfs.h */
    enum ofs_striping_kind striping;
    bool cyclic; /* a lock covers a server's whole share of a file, so domains are block-cyclic */
    bool stripes_are_servers;            /* so no more aggregators than stripes can be fed */
    int most_aggregators;                /* by default */
    const struct ofs_filesystem *may_be; /* a client that statfs cannot tell from this one */
    int64_t block_bytes;                 /* 0 to go by the stripes, or else st_blksize */
    int64_t buffer_bytes;                /* the least that a request to it should carry */
};

/* Rows count from 1. NULL past the last. */
const struct ofs_filesystem *ofs_filesystem_row(int row);

int ofs_filesystem_number(const struct ofs_filesystem *filesystem);

/* The row that a hint named or, if that is 0, the row of a statfs type. Never NULL. */
const struct ofs_filesystem *ofs_filesystem(int64_t hinted_row, int64_t statfs_type);

/* Of a set of rows, with a bit for each number, the one that takes the most care. */
const struct ofs_filesystem *ofs_most_careful(uint64_t rows);

static inline bool ofs_is_oceanfs(int64_t statfs_type)
{
    return ofs_filesystem(0, statfs_type)->oceanfs;
}

/* Whether a host may remember an old size, or an old meaning of a name. */
static inline bool ofs_caches_metadata(const struct ofs_filesystem *filesystem)
{
    return filesystem->caching >= OFS_BYPASSED;
}

#endif
