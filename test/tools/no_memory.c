/* no_memory FILE: for each rank in turn, fails each allocation that liboceanfs makes in an open, a
 * view, a collective write and a close. Each call must end with one class on all ranks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's names */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static _Thread_local int countdown;
static int failed_calls;

static bool is_due(const void *caller)
{
    Dl_info library;

    return countdown > 0 && dladdr(caller, &library) && strstr(library.dli_fname, "liboceanfs") &&
           --countdown == 0;
}

void *malloc(size_t size)
{
    return is_due(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return is_due(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

static bool succeeds(int code)
{
    int class, bounds[2];

    MPI_Error_class(code, &class);
    MPI_Allreduce((int[]){class, -class}, bounds, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (bounds[0] != -bounds[1] || (class != MPI_SUCCESS && class != MPI_ERR_NO_MEM)) {
        printf("wrong: class %d here, and from %d to %d in all\n", class, -bounds[1], bounds[0]);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    failed_calls += class != MPI_SUCCESS;
    return class == MPI_SUCCESS;
}

/* Each open has a buffer size of its own, so that it finds no topology to reuse. */
static void use_file(const char *name, int rank, MPI_Datatype filetype)
{
    static int values[100], serial;
    char size[16];
    MPI_Info info;
    MPI_File fh;

    (void)snprintf(size, sizeof size, "%dK", 64 * ++serial);
    MPI_Info_create(&info);
    MPI_Info_set(info, "oceanfs_window_size", size);
    if (succeeds(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &fh))) {
        if (succeeds(MPI_File_set_view(fh, 4LL * rank, MPI_INT, filetype, "native", MPI_INFO_NULL)))
            succeeds(MPI_File_write_all(fh, values, 100, MPI_INT, MPI_STATUS_IGNORE));
        succeeds(MPI_File_close(&fh));
    }
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    MPI_Datatype filetype;
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Type_vector(100, 1, ranks, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    for (int culprit = 0; culprit < ranks; culprit++) {
        for (int nth = 1, left = 0; left == 0; nth++) {
            countdown = rank == culprit ? nth : 0;
            use_file(argv[1], rank, filetype);
            MPI_Allreduce(&countdown, &left, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        }
    }
    countdown = 0;
    if (rank == 0)
        printf("%d calls failed\n", failed_calls);
    MPI_Finalize();
    return failed_calls < 5 * ranks;
}
