/* The shared file pointer as independent calls move it: a counter that any rank can advance alone.
 *
 * It lives in shared memory if all ranks have the same, and else in a file beside the data.
 * Where no file can be made, it lives in rank 0's memory and is reached by one-sided MPI. */
#ifndef OFS_COUNTER_H
#define OFS_COUNTER_H

#include "../comm/exposure.h"
#include "../comm/topology.h"
#include "../storage/store.h"

/* Collective calls set `base` on every rank and start a new epoch, without touching the counter.
 * Its position counts only if its epoch is the current one. */
struct ofs_shared_pointer {
    int64_t base;
    int64_t own_end; /* of this rank's last access, or `base`; the greatest is the pointer */
    uint64_t epoch;

    int directory;         /* of the data, or -1 */
    int directory_errno;   /* why it is not held */
    char name[40];         /* of the pointer file */
    bool uses_file;        /* this rank has tried to */
    bool excludes_creator; /* its locks are known to keep out the host that made that file */
    struct ofs_store store;
    struct ofs_stats uncounted;

    struct ofs_exposure exposure;
    struct ofs_count exposed;
};

void ofs_counter_init(struct ofs_shared_pointer *shared);

/* At open. `directory` is borrowed, and is -1 if errno says why. */
void ofs_counter_place(struct ofs_shared_pointer *shared, const struct ofs_store *data,
                       int directory);

/* Collective. If this fails, so do the calls that need the counter. */
void ofs_counter_expose(struct ofs_shared_pointer *shared, MPI_Comm comm);

/* Gives the position, and moves it on. */
ofs_error ofs_counter_advance(struct ofs_shared_pointer *shared,
                              const struct ofs_topology *topology, int64_t etypes,
                              int64_t *position);

/* Collective, once no rank can use the counter any more. */
void ofs_counter_close(struct ofs_shared_pointer *shared);

#endif
