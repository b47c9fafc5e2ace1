/*
 * Leaves files open at MPI_Finalize. Each rank writes one int to each file that it has.
 *
 *   unclosed DIRECTORY CASE
 */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char *directory;
static int rank;

static MPI_File use(MPI_Comm comm, const char *name, int number)
{
    char path[4096];
    MPI_File fh;

    snprintf(path, sizeof path, "oceanfs:%s/%s%d", directory, name, number);
    MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &fh);
    MPI_File_write_at(fh, rank * (MPI_Offset)sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    return fh;
}

/* Three ranks make three pairs, in which each is first once. So each waits for the next. */
static void ring(void)
{
    MPI_File closed = use(MPI_COMM_WORLD, "closed", 0);

    if (rank == 1)
        use(MPI_COMM_SELF, "own", rank);
    for (int first = 0; first < 3; first++) {
        int place = (rank - first + 3) % 3;
        MPI_Comm pair;

        MPI_Comm_split(MPI_COMM_WORLD, place < 2 ? 0 : MPI_UNDEFINED, place, &pair);
        if (pair == MPI_COMM_NULL)
            continue;
        use(pair, "pair", first);
        MPI_Comm_free(&pair);
    }
    use(MPI_COMM_WORLD, "all", 0);
    MPI_File_close(&closed);
    if (rank == 2)
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}

static int last_step(MPI_Comm comm, int key, void *value, void *state)
{
    MPI_File *fh = value;

    (void)comm, (void)key, (void)state;
    MPI_Barrier(MPI_COMM_WORLD);
    if (*fh == MPI_FILE_NULL)
        return MPI_SUCCESS;
    MPI_File_write_at_all(*fh, 64, &rank, rank == 0, MPI_INT, MPI_STATUS_IGNORE);
    return MPI_File_close(fh);
}

/* As HDF5 does, a library takes a last step. On rank `early` the driver was in use before the
 * library, so there the library's step comes first. */
static void library(int early, int closes)
{
    static MPI_File fh;
    int key;

    if (rank == early) {
        fh = use(MPI_COMM_SELF, "own", rank);
        MPI_File_close(&fh);
    }
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_step, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &fh);
    MPI_Comm_free_keyval(&key);
    fh = use(MPI_COMM_WORLD, "all", 0);
    if (!closes)
        fh = MPI_FILE_NULL;
}

/* Rank 1 is in the library's step, and stays there until rank 0 has given up on all files. */
static void stalled(void)
{
    library(1, 0);
    for (int i = 0; i < 10; i++)
        use(MPI_COMM_WORLD, "more", i);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    if (argc != 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    directory = argv[1];
    if (strcmp(argv[2], "ring") == 0)
        ring();
    else if (strcmp(argv[2], "library") == 0)
        library(-1, 1);
    else if (strcmp(argv[2], "uneven") == 0)
        library(0, 1);
    else
        stalled();
    MPI_Finalize();
    if (getenv("QUICK_EXIT"))
        _Exit(0);
    if (getenv("FORK")) {
        pid_t child = fork();

        return child < 0 || (child > 0 && waitpid(child, NULL, 0) != child);
    }
    return 0;
}
