/* The driver's own threads. They receive none of the program's signals. Beyond a few of a process's
 * own, the job's ranks on a node have only so many between them. */
#ifndef OFS_THREAD_H
#define OFS_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* Lets later threads run on these cores too. They are those of the node's other ranks, which wait
 * while an aggregator's workers copy, and may be nearer to another network card. */
void ofs_threads_add_cores(const cpu_set_t *more);

/* The process may have `own` threads, and at least a few, whatever the node has. A thread is
 * detached, and says when it ends. */
bool ofs_thread_start(void *(*run)(void *), void *state, int own);
void ofs_thread_end(void);

/* Less than a second. A signal may end it early. */
void ofs_sleep(double seconds);

/* Returns false if the time ran out. */
bool ofs_wait_at_most(pthread_cond_t *condition, pthread_mutex_t *mutex, double seconds);

#endif
