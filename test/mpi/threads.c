/* MPI_THREAD_MULTIPLE: threads that each open, use and close files of their own, all at once. */
#define _GNU_SOURCE
#include "slots.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    THREADS = 3,
    N = 2000
};

struct worker {
    pthread_t thread;
    MPI_Comm comm;
    int id;
};

static void write_and_read_back(MPI_File fh, int turn, struct slots slots)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int *values = new_values(slots), *got = allocate(N, sizeof *got);
    if (turn % 3 == 0)
        CHECK(MPI_File_write_all(fh, values, N, MPI_INT, MPI_STATUS_IGNORE));
    else if (turn % 3 == 1)
        CHECK(MPI_File_iwrite_all(fh, values, N, MPI_INT, &request));
    else
        CHECK(MPI_File_write(fh, values, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (turn % 2)
        CHECK(MPI_File_read_at_all(fh, 0, got, N, MPI_INT, MPI_STATUS_IGNORE));
    else
        CHECK(MPI_File_iread_at_all(fh, 0, got, N, MPI_INT, &request));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    expect_values(got, slots, new_value);
    free(values);
    free(got);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    int place = 0, size = 0;
    CHECK(MPI_Comm_rank(worker->comm, &place));
    CHECK(MPI_Comm_size(worker->comm, &size));
    for (int turn = 0; turn < (long_run() ? 24 : 3); turn++) {
        char path[PATH_MAX];
        /* Each rank's threads arrive in another order, which a process-wide lock cannot survive. */
        nanosleep(&(struct timespec){.tv_nsec = (worker->id + rank + turn) % THREADS * 2000000},
                  NULL);
        FORMAT(path, "%s.%d.%d.%d", mpi_path, worker->id, turn, size == 1 ? rank : 0);
        MPI_File fh = open_on(worker->comm, path,
                              MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, "");
        CHECK(try_view(fh, INTS(place), every_nth_int(size)));
        write_and_read_back(fh, turn + worker->id,
                            (struct slots){100000 * worker->id + turn + place, size, N});
        CHECK(MPI_File_sync(fh));
        CHECK(MPI_File_close(&fh));
    }
    return NULL;
}

static void run_workers(MPI_Comm parent)
{
    struct worker workers[THREADS];
    if (!threads_allowed()) {
        skip_case("it needs TEST_THREADS=1 and an MPI with MPI_THREAD_MULTIPLE");
        return;
    }
    for (int id = 0; id < THREADS; id++) {
        workers[id].id = id;
        CHECK(MPI_Comm_dup(parent, &workers[id].comm));
    }
    for (int id = 0; id < THREADS; id++)
        REQUIRE(pthread_create(&workers[id].thread, NULL, work, &workers[id]) == 0);
    for (int id = 0; id < THREADS; id++) {
        REQUIRE(pthread_join(workers[id].thread, NULL) == 0);
        CHECK(MPI_Comm_free(&workers[id].comm));
    }
}

static void private_files(void)
{
    run_workers(MPI_COMM_SELF);
}

static void shared_files(void)
{
    run_workers(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(shared_files, EACH_TUNING, 2),
        CASE(private_files, EACH_TUNING, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
