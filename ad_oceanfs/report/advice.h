/* What to change, drawn from the totals.
 *
 * A rule speaks only where following it has been seen to help. Each has its cases in
 * test/model/workloads.sh, with others near them where it must stay silent. A setting comes before
 * a change to the program. */
#ifndef OFS_ADVICE_H
#define OFS_ADVICE_H

#include "totals.h"

enum {
    OFS_MOST_ADVICE = 8
};

struct ofs_advice {
    int count;
    struct {
        const char *id;
        char text[320];
    } items[OFS_MOST_ADVICE];
};

void ofs_advise(const struct ofs_totals *totals, struct ofs_advice *advice);

#endif
