/* What to change, drawn from a summary. Each rule needs enough evidence to be worth a line. */
#ifndef OFS_ADVICE_H
#define OFS_ADVICE_H

#include "summary.h"

enum {
    OFS_MOST_ADVICE = 15
};

struct ofs_advice {
    int count;
    struct {
        const char *id;
        char text[320];
    } items[OFS_MOST_ADVICE];
};

void ofs_advise(const struct ofs_summary *summary, struct ofs_advice *advice);

#endif
