#include "thread.h"
#include "arith.h"
#include "budget.h"

#include <link.h>
#include <signal.h>
#include <time.h>

#define STACK_BYTES (2 * OFS_MIB)
#define TOUCHED_BYTES (256 * OFS_KIB) /* of the stack and the heap */

enum {
    OWN_THREADS = 3 /* one for the background, and two workers */
};

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static int64_t threads, placed, placed_bytes; /* all; those of the node's; their memory */
static cpu_set_t cores;

void ofs_threads_add_cores(const cpu_set_t *more)
{
    pthread_mutex_lock(&counting);
    CPU_OR(&cores, &cores, more);
    pthread_mutex_unlock(&counting);
}

/* Each thread gets a copy of the program's thread-local data, which glibc takes out of its stack.
 */
static int add_local_data(struct dl_phdr_info *library, size_t unused, void *bytes)
{
    (void)unused;
    for (int i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)bytes += library->dlpi_phdr[i].p_memsz + library->dlpi_phdr[i].p_align;
    return 0;
}

static bool claim_place(size_t local_bytes)
{
    if (!ofs_reserve(OFS_NODE_THREADS, &placed, placed + 1, false))
        return false;
    if (ofs_reserve(OFS_NODE_BYTES, &placed_bytes,
                    placed_bytes + TOUCHED_BYTES + (int64_t)local_bytes, false))
        return true;
    ofs_reserve(OFS_NODE_THREADS, &placed, placed - 1, true);
    return false;
}

static bool create(void *(*run)(void *), void *state, size_t stack_bytes, const cpu_set_t *where)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, usual;

    if (pthread_attr_init(&attributes) != 0)
        return false;
    if (CPU_COUNT(where) > 0)
        (void)pthread_attr_setaffinity_np(&attributes, sizeof *where, where);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    bool started = pthread_attr_setstacksize(&attributes, stack_bytes) == 0 &&
                   pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                   pthread_create(&thread, &attributes, run, state) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool ofs_thread_start(void *(*run)(void *), void *state, int own)
{
    size_t local_bytes = 0;

    dl_iterate_phdr(add_local_data, &local_bytes);
    pthread_mutex_lock(&counting);
    bool allowed = threads - placed < ofs_max(own, OWN_THREADS) || claim_place(local_bytes);
    cpu_set_t allowed_cores = cores;
    threads += allowed;
    pthread_mutex_unlock(&counting);
    if (allowed && create(run, state, STACK_BYTES + local_bytes, &allowed_cores))
        return true;
    if (allowed)
        ofs_thread_end();
    return false;
}

void ofs_thread_end(void)
{
    pthread_mutex_lock(&counting);
    threads--;
    if (placed > 0) {
        ofs_reserve(OFS_NODE_BYTES, &placed_bytes, placed_bytes - placed_bytes / placed, true);
        ofs_reserve(OFS_NODE_THREADS, &placed, placed - 1, true);
    }
    pthread_mutex_unlock(&counting);
}

void ofs_sleep(double seconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

bool ofs_wait_at_most(pthread_cond_t *condition, pthread_mutex_t *mutex, double seconds)
{
    struct timespec until = {0};

    (void)timespec_get(&until, TIME_UTC);
    long long nanoseconds = until.tv_nsec + (long long)(seconds * 1e9);
    until.tv_sec += (time_t)(nanoseconds / 1000000000);
    until.tv_nsec = (long)(nanoseconds % 1000000000);
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}
