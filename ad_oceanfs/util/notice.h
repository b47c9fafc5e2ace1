/* Warnings: one line on standard error, once a job.
 *
 * Only a file's rank 0 gives them. When a job has many such ranks, as with a file for each process,
 * the first on each host speaks for it. */
#ifndef OFS_NOTICE_H
#define OFS_NOTICE_H

#include <stdbool.h>
#include <stdint.h>

/* `topic` tells repeats apart, and is the text itself if NULL. */
void ofs_notice(bool whole_job, const char *topic, const char *text);

/* A descriptor, and while it is open no other rank of the job on this host gets one for the number.
 * Fails with -1 and errno. */
int ofs_claim_on_host(uint64_t number);

#endif
