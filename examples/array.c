/* Writes a distributed 2-D array with one collective call, and reads it back.
 *
 *     mpicc array.c -o array
 *     mpiexec -n 4 ./array oceanfs:/scratch/array.dat
 *
 * Nothing here is special to the driver: the prefix of the file's name selects it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 1000,
    COLUMNS = 50 /* of each rank */
};

static int written[ROWS][COLUMNS], read_back[ROWS][COLUMNS];

/* File errors are silent unless each call is checked, or they are made fatal. */
static MPI_File create(const char *name)
{
    MPI_File file;
    int code =
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);

    if (code != MPI_SUCCESS)
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static void print_driver(MPI_File file)
{
    char name[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;
    int found;

    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "romio_filesystem_type", MPI_MAX_INFO_VAL, name, &found);
    MPI_Info_free(&info);
    printf("driver: %s\n", found ? name : "unknown");
}

int main(int argc, char **argv)
{
    int rank, ranks;

    if (argc != 2) {
        fprintf(stderr, "Usage: %s FILE\n", argv[0]);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Each rank owns a band of columns, and each cell holds its place in the whole array. */
    const int whole[] = {ROWS, COLUMNS * ranks};
    const int part[] = {ROWS, COLUMNS};
    const int start[] = {0, COLUMNS * rank};
    MPI_Datatype band;
    MPI_Type_create_subarray(2, whole, part, start, MPI_ORDER_C, MPI_INT, &band);
    MPI_Type_commit(&band);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            written[row][column] = row * whole[1] + start[1] + column;

    MPI_File file = create(argv[1]);
    MPI_File_set_view(file, 0, MPI_INT, band, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, written, ROWS * COLUMNS, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, read_back, ROWS * COLUMNS, MPI_INT, MPI_STATUS_IGNORE);
    if (rank == 0)
        print_driver(file);
    MPI_File_close(&file);
    MPI_Type_free(&band);

    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            wrong += read_back[row][column] != written[row][column];
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("wrong values: %d\n", wrong);
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
