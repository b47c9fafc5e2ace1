/* Who writes a report, and when: what a site needs to file it. */
#ifndef OFS_JOB_H
#define OFS_JOB_H

#include <stdbool.h>
#include <stddef.h>

/* What is not known is empty. */
struct ofs_job {
    char id[256], host[256], program[256];
    int rank, ranks; /* in MPI_COMM_WORLD; 0 without one */
    char time[24];   /* as in 2025-01-31T23:59:59Z */
};

void ofs_job_now(struct ofs_job *job);

/* Replaces %j, %h and %%, and keeps any other %. What it puts in stays within one part of the path.
 * Returns false if the result is too long. */
bool ofs_job_expand(const struct ofs_job *job, const char *pattern, char *path, size_t room);

#endif
