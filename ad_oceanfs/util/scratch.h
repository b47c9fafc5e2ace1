/* Memory of one thread that is kept between requests, since fresh pages cost more than the I/O. It
 * counts against the node's budget. */
#ifndef OFS_SCRATCH_H
#define OFS_SCRATCH_H

#include <stdbool.h>
#include <stdint.h>

struct ofs_scratch {
    char *data;
    int64_t bytes;
};

/* Starts a page. NULL if there is no memory. Earlier contents are lost. */
char *ofs_scratch_get(struct ofs_scratch *scratch, int64_t bytes);
void ofs_scratch_free(struct ofs_scratch *scratch);

/* Only one worker of a process at a time may overdraw the budget, and others wait for it. So after
 * each request, one that has done so frees its memory and ends the overdraft. */
void ofs_scratch_be_worker(void);
bool ofs_scratch_has_overdrawn(void);
void ofs_scratch_end_overdraft(void);

#endif
