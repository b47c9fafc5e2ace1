#include "storage/store.h"
#include "unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#define LUSTRE 0x0BD00BD0
#define WORKERS 4

static struct ofs_store store;
static atomic_int arrived;

static void *ask_with_the_others(void *fd)
{
    for (arrived++; arrived < WORKERS;)
        sched_yield();
    *(int *)fd = ofs_store_reading_fd(&store, true);
    return NULL;
}

static void first_reads_trial(void)
{
    struct ofs_stats stats = {0};
    struct flock lock = {.l_type = F_WRLCK};
    pthread_t workers[WORKERS];
    int fds[WORKERS];

    ofs_store_init(&store, O_RDWR, &stats);
    store.fd = memfd_create("unit", 0);
    ofs_store_set_filesystem(&store, ofs_filesystem(0, LUSTRE));
    EXPECT(fcntl(store.fd, F_SETLK, &lock), 0);
    arrived = 0;
    for (int i = 0; i < WORKERS; i++)
        EXPECT(pthread_create(&workers[i], NULL, ask_with_the_others, &fds[i]), 0);
    for (int i = 0; i < WORKERS; i++)
        EXPECT(pthread_join(workers[i], NULL), 0);
    for (int i = 0; i < WORKERS; i++)
        EXPECT(fds[i] == fds[0] && fds[i] != store.fd, true);
    /* This kind of query sees the process's own locks too. */
    EXPECT(fcntl(store.fd, F_OFD_GETLK, &lock), 0);
    EXPECT(lock.l_type, F_WRLCK);
    EXPECT(ofs_store_close(&store), OFS_OK);
}

static void first_reads(void)
{
    for_seeds(200, first_reads_trial);
}

CU_TestInfo store_tests[] = {
    {"workers that first read at once leave the program's locks in place", first_reads},
    CU_TEST_INFO_NULL,
};
