/* The totals as text and as JSON. */
#ifndef OFS_FORMAT_H
#define OFS_FORMAT_H

#include "totals.h"

#include <stdio.h>

enum {
    OFS_REPORT_SCHEMA = 1
};

void ofs_totals_text(const struct ofs_totals *totals, FILE *out);
void ofs_totals_json(const struct ofs_totals *totals, FILE *out);

/* For a file of one rank. Without `with_advice` it gives only the ids. */
void ofs_totals_line(const struct ofs_totals *totals, bool with_advice, FILE *out);

#endif
