/* What an open file tells the report about itself. */
#ifndef OFS_FILE_TOTALS_H
#define OFS_FILE_TOTALS_H

#include "file.h"

/* Writes the file's report, if the hints ask for one. Collective at close; for MPI_Finalize see
 * report/report.h. */
void ofs_report_file(struct ofs_file *file, bool closing);

#endif
