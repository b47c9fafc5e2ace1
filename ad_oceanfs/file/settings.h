/* Hints as they apply to an open file. Rank 0's are everyone's. */
#ifndef OFS_SETTINGS_H
#define OFS_SETTINGS_H

#include "file.h"

ofs_error ofs_hints_from_info(struct ofs_hints *hints, MPI_Info info,
                              struct ofs_complaints *complaints);

/* Chooses what the hints leave to the driver. */
void ofs_settle_hints(const struct ofs_file *file, struct ofs_hints *hints);

/* Collective, with no operation under way. Gives the file the topology that `hints` call for, and
 * makes them its hints. Rank 0 may offer a topology from the pool, whose id all pass. Nothing
 * changes on an error. */
ofs_error ofs_adopt_hints(struct ofs_file *file, const struct ofs_hints *hints,
                          struct ofs_topology *offered, uint64_t offered_id);

/* All zero if there is no new view. */
struct ofs_view_news {
    uint64_t datarep;      /* a hash of its name */
    MPI_Aint etype_extent; /* in the file; 0 if the view selects nothing */
    bool holes;
};

/* Collective. Agrees on `error`, and takes in `info` and a new view. It costs one
 * allreduce, and waits for no operation, unless that changes something: HDF5 and PnetCDF set a view
 * around every write, and hand back every hint with it. */
ofs_error ofs_reconsider(struct ofs_file *file, ofs_error error, MPI_Info info,
                         struct ofs_view_news view);

/* These speak on rank 0 only. */
void ofs_voice_complaints(const struct ofs_file *file, const struct ofs_complaints *complaints,
                          bool ranks_differ);
void ofs_warn_of_group(const struct ofs_file *file, ofs_error failure);

#endif
