/* The report of a file that is still open at MPI_Finalize.
 *
 * No collective call is safe there. Another library's step of MPI_Finalize may come before ours on
 * one rank and after it on the next, and wait for both. So each rank sends its figures to rank 0,
 * and every wait has a time limit. */
#ifndef OFS_UNCLOSED_H
#define OFS_UNCLOSED_H

#include "../comm/wait.h"
#include "totals.h"

/* Takes totals as ofs_report does. Only rank 0 waits. */
void ofs_report_unclosed(const struct ofs_comm *comm, struct ofs_totals *totals);

/* After the last file. Waits for what this rank has sent. */
void ofs_unclosed_end(void);

#endif
