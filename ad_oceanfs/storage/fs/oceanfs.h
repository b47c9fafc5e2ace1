/* The calls of the OceanFS client. Callers decide whether the mount is one.
 *
 * The interface is inferred from the vendor's drivers and has not been run on hardware;
 * doc/oceanfs.md lists the assumptions. */
#ifndef OFS_FS_OCEANFS_H
#define OFS_FS_OCEANFS_H

#include "../../util/error.h"
#include "../../util/stats.h"

/* Puts the descriptor in a new group, and gives the id by which others join it. */
ofs_error ofs_client_start_group(int fd, uint64_t *group);
ofs_error ofs_client_join_group(int fd, uint64_t group);

/* A view read: a list of ranges that the client reads into `data`, back to back. */
struct ofs_view_read {
    char *block;
    char *data;
    uint32_t *lengths; /* scratch, until the data's length is known */
    int64_t *offsets;
    uint32_t count, bytes;
};

bool ofs_view_read_init(struct ofs_view_read *list);
void ofs_view_read_free(struct ofs_view_read *list);

/* Returns how many bytes of the range fitted within the client's limits. */
int64_t ofs_view_read_add(struct ofs_view_read *list, int64_t offset, int64_t bytes);

/* Reads the list and empties it. Returns the bytes read, or -1 if the client refused. */
int64_t ofs_client_view_read(int fd, struct ofs_view_read *list, struct ofs_stats *stats);

#endif
