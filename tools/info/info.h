/* oceanfs-info: what the driver would do with a path. Only rank 0 prints. */
#ifndef INFO_H
#define INFO_H

#include "comm/topology.h"
#include "hints/hints.h"

/* What rank 0 found out about the path, and all ranks then know. */
struct site {
    int64_t statfs_type, st_blksize;
    int filesystem;               /* its row */
    struct ofs_striping striping; /* of a file that exists */
    struct ofs_hints hints;
    char directory[4096]; /* the path, or the directory that it is in */
};

static inline const struct ofs_filesystem *filesystem_of(const struct site *site)
{
    return ofs_filesystem_row(site->filesystem);
}

void print_reference(bool markdown);
void print_mpi(void);
void print_hints(const struct ofs_hints *hints);

/* Collective. */
void print_topology(struct ofs_topology *topology, const struct site *site, struct ofs_range range);

/* Collective. Tries the client's calls on a scratch file, and returns how many checks failed. */
int check_client(const struct site *site, bool thoroughly);

#endif
