/* A summary as text and as JSON. */
#ifndef OFS_FORMAT_H
#define OFS_FORMAT_H

#include "summary.h"

#include <stdio.h>

enum {
    OFS_REPORT_SCHEMA = 1
};

void ofs_summary_text(const struct ofs_summary *summary, FILE *out);
void ofs_summary_json(const struct ofs_summary *summary, FILE *out);

/* For a file of one rank. Without `with_advice` it gives only the ids. */
void ofs_summary_line(const struct ofs_summary *summary, bool with_advice, FILE *out);

#endif
