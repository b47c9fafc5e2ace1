#include "thread.h"
#include "arith.h"
#include "notice.h"

#include <link.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define STACK_BYTES (2 * OFS_MIB)
#define SCRATCH_BYTES (4 * OFS_MIB) /* of a worker, by default */

enum {
    OWN_THREADS = 3, /* one for the background, and two workers */
    MOST_PLACES = 32 /* as many as a node has requests in flight */
};

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static int64_t budget_bytes = MOST_PLACES * SCRATCH_BYTES;
static int node_name, threads, held, claims[MOST_PLACES];
static cpu_set_t cores;

void ofs_threads_add_cores(const cpu_set_t *more)
{
    pthread_mutex_lock(&counting);
    CPU_OR(&cores, &cores, more);
    pthread_mutex_unlock(&counting);
}

void ofs_threads_bound(int64_t node_bytes, int node)
{
    pthread_mutex_lock(&counting);
    budget_bytes = node_bytes / 2;
    node_name = node < 0 ? node_name : node;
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
    int64_t places = ofs_min(budget_bytes / (SCRATCH_BYTES + (int64_t)local_bytes), MOST_PLACES);

    for (int place = 0; place < places && held < places; place++) {
        claims[held] = ofs_claim_on_host((uint64_t)node_name * MOST_PLACES + (uint64_t)place);
        if (claims[held] >= 0)
            return ++held;
    }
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
    bool allowed = threads - held < ofs_max(own, OWN_THREADS) || claim_place(local_bytes);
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
    if (held > 0)
        close(claims[--held]);
    pthread_mutex_unlock(&counting);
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
