/* Warnings: one line on standard error, once a job.
 *
 * Only a file's rank 0 gives them. When a job has many such ranks, as with a file for each process,
 * the first on each host speaks for it. */
#ifndef OFS_NOTICE_H
#define OFS_NOTICE_H

#include <stdbool.h>

/* `topic` tells repeats apart, and is the text itself if NULL. */
void ofs_notice(bool whole_job, const char *topic, const char *text);

#endif
