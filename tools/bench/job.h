/* The running MPI job, and how it fails.
 *
 * A rank that meets an error notes it and stays in step with the others. At the next job_check()
 * one message is printed for the whole job and every rank exits, so nothing hangs or aborts. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>

enum {
    EXIT_USAGE = 2
};

/* Starts MPI. `program` begins every message. */
void job_start(const char *program);

/* The same with MPI_THREAD_MULTIPLE, or it notes a failure. */
void job_start_threaded(const char *program);

/* Collective. Checks that standard output was written, then stops MPI. */
void job_finish(void);

/* Checks the same and exits, for a program that has its answer before job_start(). */
_Noreturn void job_finish_early(const char *program);

int job_rank(void);
int job_ranks(void);

/* Notes a failure on this rank; the first one is kept. These may be called before job_start(). */
void job_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void job_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Notes a failure, with errno's text, unless `ok`. Returns `ok`. */
bool job_system(bool ok, const char *action, const char *path);

/* Notes a failure unless `code` is MPI_SUCCESS. Returns whether it is. */
bool job_mpi(int code, const char *action);

/* Whether this rank has noted a failure. */
bool job_failed_here(void);

/* Collective. Whether any rank has noted a failure. */
bool job_failed(void);

/* Collective, and a barrier. Returns only if no rank has noted a failure. */
void job_check(void);

/* Collective. Returns zeroed memory, or ends the job. */
void *job_allocate(size_t count, size_t item_bytes);

/* Collective. The greatest `value` of any rank. */
double job_max(double value);

#endif
