/* Brings the ranks' figures to rank 0, which writes the report.
 *
 * A file may still be open at MPI_Finalize, where no collective call is safe. Another library's
 * step may come before ours on one rank and after it on the next, and wait for both. So then only
 * rank 0 waits, and with a time limit. */
#ifndef OFS_REPORT_H
#define OFS_REPORT_H

#include "../comm/wait.h"
#include "totals.h"

/* All ranks call. The totals comes with this rank's figures, and without `aggregators`. */
void ofs_report(const struct ofs_comm *comm, struct ofs_totals *totals);

/* After the last file that is not closed. Waits for what this rank has sent. */
void ofs_unclosed_end(void);

#endif
