/* What an open file tells the report about itself. */
#ifndef OFS_FILE_SUMMARY_H
#define OFS_FILE_SUMMARY_H

#include "file.h"

/* Collective. Writes the file's report, if the hints ask for one. */
void ofs_summarize(struct ofs_file *file);

/* The same at MPI_Finalize, with the mutex for calls held; see report/unclosed.h. */
void ofs_summarize_unclosed(struct ofs_file *file);

#endif
