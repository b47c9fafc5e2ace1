/*
 * Makes known requests of the storage model, for model.test.
 *
 *   probe steps DIRECTORY STEP...   under the model; the ranks take the steps in order
 *   probe routes DIRECTORY          under the model; reaches one file in every way
 *   probe threads DIRECTORY         under the model; many requests at once
 *   probe facts DIRECTORY           under the model; prints what the file system says of itself
 *   probe times CONSTANTS STEP...   prints when each would end, had all begun at 0, in ms
 *
 * A step is WHO:w|r|l:FILE:OFFSET:LENGTH, in KiB, where WHO is a rank, or for `times` a node.  l
 * locks ahead.
 */
#define _GNU_SOURCE
#include "cache.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    THREADS = 4,
    THREAD_REQUESTS = 500
};

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), exit(EXIT_FAILURE)))

static struct request parse_step(char *text)
{
    struct request step = {.node = (int)strtol(text, &text, 10)};

    MUST(strlen(text) > 3);
    step.writing = text[1] != 'r';
    step.file = strtoul(text + 3, &text, 10);
    step.offset = strtol(text + 1, &text, 10) << 10;
    step.bytes = strtol(text + 1, &text, 10) << 10;
    return step;
}

static void print_times(const char *settings, char **steps)
{
    static struct storage storage;
    struct constants constants;

    if (!storage_parse(settings, &constants))
        exit(EXIT_FAILURE);
    for (; *steps; steps++)
        printf("%g%s",
               1e3 * (strchr(*steps, 'l') ? storage_lock_ahead : cache_charge)(&storage, &constants,
                                                                               parse_step(*steps)),
               steps[1] ? " " : "\n");
}

static int open_file(uint64_t number)
{
    char name[24];
    snprintf(name, sizeof name, "%d", (int)number);
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    MUST(fd >= 0);
    return fd;
}

static void take_step(struct request step)
{
    char *buffer = calloc((size_t)step.bytes, 1);
    int fd = open_file(step.file);

    MUST(buffer);
    MUST((step.writing ? pwrite(fd, buffer, (size_t)step.bytes, step.offset)
                       : pread(fd, buffer, (size_t)step.bytes, step.offset)) >= 0);
    MUST(close(fd) == 0);
    free(buffer);
}

static void take_steps(char **steps)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (; *steps; steps++) {
        struct request step = parse_step(*steps);
        if (step.node == rank)
            take_step(step);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Each write's length is a bit of its own, so the count of bytes says which were charged. None is
 * aligned, so real direct I/O would refuse them. */
static void take_routes(void)
{
    static char data[1024];
    char link[32];
    int fd = open_file(0), directory = open(".", O_PATH);

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const int routes[] = {fd, dup(fd), fcntl(fd, F_DUPFD_CLOEXEC, 100),
                          openat(directory, "0", O_RDWR), open(link, O_RDWR | O_DIRECT)};
    MUST(fcntl(routes[3], F_SETFL, O_DIRECT) == 0);
    for (int i = 0; i < 5; i++)
        MUST(pwrite(routes[i], data, 1U << i, 1) == 1 << i);
    MUST(pwritev(fd, &(struct iovec){data, 32}, 1, 0) == 32);
    MUST(pwritev2(fd, &(struct iovec){data, 64}, 1, -1, 0) == 64);

    /* These two are free. */
    MPI_Pcontrol(0);
    MUST(pwrite(fd, data, 128, 0) == 128 && fsync(fd) == 0);
    MPI_Pcontrol(1);
    MUST(dup2(open("outside", O_WRONLY), routes[1]) >= 0 && pwrite(routes[1], data, 256, 0) == 256);

    MUST(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    MUST(fsync(fd) == 0 && fdatasync(fd) == 0);
}

static void *write_often(void *unused)
{
    for (int i = 0; i < THREAD_REQUESTS; i++)
        take_step((struct request){.writing = true, .bytes = 1});
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, write_often, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(threads[i], NULL) == 0);
}

static void print_facts(void)
{
    struct statfs by_fd, by_name;
    struct stat status;
    struct statx extended;
    uint32_t layout[8] = {0};
    uint16_t stripes;
    int fd = open_file(0);

    MUST(fstatfs(fd, &by_fd) == 0 && statfs(".", &by_name) == 0 && fstat(fd, &status) == 0);
    MUST(statx(fd, "", AT_EMPTY_PATH, STATX_SIZE, &extended) == 0);
    printf("type %lX %lX, block %ld %u", (long)by_fd.f_type, (long)by_name.f_type,
           (long)status.st_blksize, extended.stx_blksize);
    if (fgetxattr(fd, "lustre.lov", layout, sizeof layout) > 0) {
        memcpy(&stripes, &layout[7], sizeof stripes);
        printf(", %u stripes of %u", stripes, layout[6]);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    MUST(argc >= 3);
    if (strcmp(argv[1], "times") == 0) {
        print_times(argv[2], argv + 3);
        return EXIT_SUCCESS;
    }
    MPI_Init(NULL, NULL);
    MUST(chdir(argv[2]) == 0);
    if (strcmp(argv[1], "steps") == 0)
        take_steps(argv + 3);
    else if (strcmp(argv[1], "routes") == 0)
        take_routes();
    else if (strcmp(argv[1], "threads") == 0)
        run_threads();
    else
        print_facts();
    /* Rank 0 prints the counts as it exits. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
