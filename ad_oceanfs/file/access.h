/* Carries out a call's data. Staged data is converted or copied here, by the calling thread, and
 * becomes one operation for each piece. */
#ifndef OFS_ACCESS_H
#define OFS_ACCESS_H

#include "data.h"

/* Returns when the operation has reached the milestone that it awaits, which is not OFS_QUEUED. If
 * any rank's data is staged, it is stored by then. */
void ofs_run(struct ofs_file *file, struct ofs_data *data);

/* Waits until it is stored, and finishes the data. Returns the bytes for the status. */
int64_t ofs_conclude(struct ofs_file *file, struct ofs_data *data);

/* Whether handing an independent operation to a thread would take longer than carrying it out. */
bool ofs_is_tiny(const struct ofs_file *file, const struct ofs_op *op);

#endif
