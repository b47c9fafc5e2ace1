/* A report on its way from rank 0 to the report file or standard error. */
#ifndef OFS_OUTPUT_H
#define OFS_OUTPUT_H

#include "totals.h"

/* Writes the report of a closed file at once, in one piece.
 *
 * That of an open file is held until MPI_Finalize ends, or else the process. A library such as HDF5
 * may yet close the file from its own step of MPI_Finalize, and that report then replaces it.
 *
 * Warns instead if a closed file lacks some ranks' figures, or the totals has no `aggregators`. */
void ofs_output(struct ofs_totals *totals);

#endif
