/* A count in rank 0's memory that any rank can change alone, by one-sided MPI.
 *
 * Making a window is dear, so one that spans the whole job is kept for the next file. */
#ifndef OFS_EXPOSURE_H
#define OFS_EXPOSURE_H

#include "../host/host.h"
#include "../util/count.h"

struct ofs_exposure;

/* Collective. NULL if it fails. */
struct ofs_exposure *ofs_exposure_open(MPI_Comm comm);

/* Collective. Also takes NULL. */
void ofs_exposure_close(struct ofs_exposure *exposure);

ofs_error ofs_exposure_advance(const struct ofs_exposure *exposure, struct ofs_step *step);

#endif
