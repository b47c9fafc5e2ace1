/* The shared file pointer: a count that any rank can advance alone.
 *
 * It lives in shared memory if all ranks have the same, and else in a file beside the data. Where
 * no file can be made, it lives in rank 0's memory and is reached by one-sided MPI. */
#ifndef OFS_POINTER_H
#define OFS_POINTER_H

#include "../comm/exposure.h"
#include "../comm/wait.h"
#include "../storage/pointer_file.h"

#include <pthread.h>

struct ofs_shared_pointer {
    pthread_mutex_t mutex;
    const struct ofs_topology *topology;
    struct ofs_count base; /* as the last collective call left it on every rank */
    int64_t own_end;       /* of this rank's last access, or `base`; the greatest is the pointer */
    struct ofs_pointer_file file;
    struct ofs_exposure *exposure;
    struct ofs_count alone; /* in a file of one rank */
};

void ofs_shared_init(struct ofs_shared_pointer *shared);

/* At open. `id` keeps apart what earlier files left in the topology's memory. */
void ofs_shared_place(struct ofs_shared_pointer *shared, int directory, uint64_t id,
                      const struct ofs_filesystem *filesystem);

/* Collective. If this fails, so do the calls that need the count. */
void ofs_shared_expose(struct ofs_shared_pointer *shared, MPI_Comm comm);

/* All ranks call these two alike. The pointer may lie in the memory of a topology, so the second
 * must be followed by the first. */
void ofs_shared_reset(struct ofs_shared_pointer *shared, int64_t position);
void ofs_shared_adopt(struct ofs_shared_pointer *shared, const struct ofs_topology *topology);

int64_t ofs_shared_own_end(struct ofs_shared_pointer *shared);

/* Moves the pointer on and gives where this rank's part starts. The ordered form is collective, and
 * moves nothing if any rank brings an error. */
ofs_error ofs_shared_advance(struct ofs_shared_pointer *shared, int64_t etypes, int64_t *position);
ofs_error ofs_shared_advance_ordered(struct ofs_shared_pointer *shared, struct ofs_comm *comm,
                                     ofs_error error, int64_t etypes, int64_t *position);

bool ofs_shared_uses_file(const struct ofs_shared_pointer *shared);

/* Collective, once no rank can use the pointer any more. */
void ofs_shared_close(struct ofs_shared_pointer *shared, struct ofs_comm *comm, bool any_uses_file);

#endif
