/* A few bytes of rank 0's memory that any rank can change alone, by one-sided MPI. */
#ifndef OFS_EXPOSURE_H
#define OFS_EXPOSURE_H

#include "../host/host.h"

struct ofs_exposure {
    MPI_Win window; /* MPI_WIN_NULL unless it is open */
    struct ofs_exposure *next;
};

/* Collective. If it fails, the window stays null. */
void ofs_exposure_open(struct ofs_exposure *exposure, void *memory, int bytes, MPI_Comm comm);

/* Collective. Also takes one that is not open. */
void ofs_exposure_close(struct ofs_exposure *exposure);

/* Locks the bytes and copies them. Unless that fails, ofs_exposure_put must follow. */
ofs_error ofs_exposure_get(const struct ofs_exposure *exposure, void *copy, int bytes);
ofs_error ofs_exposure_put(const struct ofs_exposure *exposure, const void *copy, int bytes);

#endif
