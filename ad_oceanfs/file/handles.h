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

/* With the file's mutex for calls held. */
void ofs_handles_remove(struct ofs_file *file);

/* Before taking that mutex, if the file `has_other_handles`. */
void ofs_settle_other_handles(const struct ofs_file *file);

#endif
