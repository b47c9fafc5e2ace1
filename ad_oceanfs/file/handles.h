/* The open files of this process.
 *
 * PnetCDF makes its independent calls through a second handle of the same file, and expects them to
 * be in order with those through the first. So one handle's call first settles what the others keep
 * in memory. At MPI_Finalize, what was written behind to files that are still open is stored, and
 * they are reported. */
#ifndef OFS_HANDLES_H
#define OFS_HANDLES_H

#include "file.h"

void ofs_handles_add(struct ofs_file *file);
void ofs_handles_remove(struct ofs_file *file);

void ofs_settle_other_handles(const struct ofs_file *file);

/* A request that the program frees unseen leaves its failure with the file, if that is still open.
 */
void ofs_leave_unclaimed(uint64_t id, ofs_error error);
ofs_error ofs_take_unclaimed(struct ofs_file *file);

#endif
