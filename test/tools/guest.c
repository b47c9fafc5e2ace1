/* Programs for guest.test.
 *
 *   guest create FILE     opens it as PnetCDF does, and prints the error class
 *   guest spawn FILE      writes it together with spawned ranks, and prints whose it is
 *   guest spawn-two FILE  the same with MPI_Comm_spawn_multiple
 *   guest hurry FILE      opens it with a fast clock, and ends after the first line of warning
 *   guest late FILE       the same, but the other ranks come after that line
 *   guest level FILE      writes it together, and prints whether MPI allows it threads
 *   guest count FILE      opens it, and prints how many allreduces MPICH made for the vote and mode
 */
#include "../support/interpose.h"

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int create(const char *name);

#ifndef WITHOUT_CREATE
int create(const char *name)
{
    MPI_File file;
    int class = MPI_SUCCESS;

    MPI_Error_class(
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file),
        &class);
    (void)fputs(class == MPI_SUCCESS           ? "opened\n"
                : class == MPI_ERR_FILE_EXISTS ? "exists\n"
                                               : "failed\n",
                stdout);
    return class == MPI_SUCCESS ? MPI_File_close(&file) : 0;
}
#endif

static atomic_int speed = 1;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = NEXT(clock_gettime)(clock, now);
    long long nanoseconds = (long long)now->tv_nsec * speed;

    *now =
        (struct timespec){now->tv_sec * speed + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return result;
}

static atomic_bool comes_late;

/* MPI may not allow this thread, so a file tells the late ranks. */
static void *relay_warning(void *pipe_end)
{
    char line[1000];

    while (fgets(line, sizeof line, pipe_end))
        if (strncmp(line, "oceanfs: ", 9) == 0 && fputs(line, stdout) >= 0 && fflush(stdout) == 0 &&
            (!comes_late || mkdir("warned", 0700) != 0))
            _exit(3);
    return NULL;
}

static int hurry(const char *name)
{
    pthread_t thread;
    int ends[2], rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (rank > 0 && access("warned", F_OK) != 0)
        usleep(1000);
    if (rank == 0 && (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 ||
                      pthread_create(&thread, NULL, relay_warning, fdopen(ends[0], "r")) != 0))
        return 1;
    speed = rank == 0 ? 100 : 1;
    return create(name);
}

static int write_together(const char *name)
{
    MPI_File file;
    int rank, level;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Query_thread(&level);
    if (rank == 0)
        puts(level == MPI_THREAD_MULTIPLE ? "threads" : "no threads");
    return MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL,
                         &file) ||
           MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof rank, &rank, 1, MPI_INT,
                                 MPI_STATUS_IGNORE) ||
           MPI_File_close(&file);
}

static int votes, comparisons;

#ifdef COUNTS
int PMPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request)
{
    votes++;
    return NEXT(PMPI_Iallreduce)(from, to, count, type, op, comm, request);
}

/* ROMIO compares the ranks' modes by an operation of its own. */
int PMPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm)
{
    comparisons += op != MPI_MAX && op != MPI_MIN && op != MPI_SUM;
    return NEXT(PMPI_Allreduce)(from, to, count, type, op, comm);
}

#endif

static int count(const char *name)
{
    MPI_File file;
    int rank, class;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int code = create(name);
    printf("%d\n", votes + comparisons);
    MPI_Error_class(MPI_File_open(MPI_COMM_WORLD, name, rank ? MPI_MODE_RDWR : MPI_MODE_RDONLY,
                                  MPI_INFO_NULL, &file),
                    &class);
    return code || class != MPI_ERR_NOT_SAME;
}

static int spawn(char **argv)
{
    char type[MPI_MAX_INFO_VAL + 1] = "";
    MPI_Comm parent, others, all;
    MPI_File file;
    MPI_Info info;
    int rank;

    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        others = parent;
    else if (strcmp(argv[1], "spawn") == 0)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others,
                       MPI_ERRCODES_IGNORE);
    else
        MPI_Comm_spawn_multiple(2, (char *[]){argv[0], argv[0]}, (char **[]){argv + 1, argv + 1},
                                (int[]){1, 1}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0,
                                MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(others, parent != MPI_COMM_NULL, &all);
    MPI_Comm_rank(all, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(all, argv[2], MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof rank, &rank, 1, MPI_INT,
                          MPI_STATUS_IGNORE);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "romio_filesystem_type", MPI_MAX_INFO_VAL, type, &(int){0});
    if (rank == 0)
        printf("driver: %s\n", type);
    MPI_Info_free(&info);
    MPI_File_close(&file);
    MPI_Comm_free(&all);
    return MPI_Comm_disconnect(&others);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);

    comes_late = strcmp(argv[1], "late") == 0;
    int code = strcmp(argv[1], "create") == 0                ? create(argv[2])
               : strcmp(argv[1], "level") == 0               ? write_together(argv[2])
               : strcmp(argv[1], "count") == 0               ? count(argv[2])
               : strcmp(argv[1], "hurry") == 0 || comes_late ? hurry(argv[2])
                                                             : spawn(argv);
    MPI_Finalize();
    return code != 0;
}
