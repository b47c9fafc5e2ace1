/* The report at close: gathers the ranks' figures on rank 0, which writes them. */
#ifndef OFS_REPORT_H
#define OFS_REPORT_H

#include "../comm/wait.h"
#include "totals.h"

/* Collective. The totals comes with this rank's figures, and without `aggregators`. */
void ofs_report(struct ofs_comm *comm, struct ofs_totals *totals);

#endif
