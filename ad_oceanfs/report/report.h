/* The report at close: gathers the ranks' figures on rank 0, which writes them in one piece. */
#ifndef OFS_REPORT_H
#define OFS_REPORT_H

#include "../comm/wait.h"
#include "summary.h"

/* Collective. The caller gives what is known of the file; this adds what is known of its ranks. */
void ofs_report(struct ofs_comm *comm, struct ofs_summary *summary);

#endif
