/* Writes an HDF5 dataset by bands of columns, and reads it back by bands of rows.
 *
 *     h5pcc hyperslab.c -o hyperslab
 *     mpiexec -n 4 ./hyperslab oceanfs:/scratch/hyperslab.h5
 *
 * HDF5 hands the name to MPI unchanged, so the prefix selects the driver. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BAND = 64
};

/* HDF5 has already printed why a call failed. */
static hid_t must(hid_t result)
{
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return result;
}

/* Writes or reads one rectangle of the dataset, collectively. */
static void transfer(hid_t dataset, const hsize_t *start, const hsize_t *count, int *values,
                     hbool_t writing)
{
    hid_t in_memory = must(H5Screate_simple(2, count, NULL));
    hid_t in_file = must(H5Dget_space(dataset));
    hid_t how = must(H5Pcreate(H5P_DATASET_XFER));

    must(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    /* HDF5's default is independent I/O, which leaves the driver nothing to aggregate. */
    must(H5Pset_dxpl_mpio(how, H5FD_MPIO_COLLECTIVE));
    must(writing ? H5Dwrite(dataset, H5T_NATIVE_INT, in_memory, in_file, how, values)
                 : H5Dread(dataset, H5T_NATIVE_INT, in_memory, in_file, how, values));
    must(H5Pclose(how));
    must(H5Sclose(in_file));
    must(H5Sclose(in_memory));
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

    const hsize_t side = (hsize_t)BAND * ranks;
    const hsize_t first = (hsize_t)BAND * rank;
    int *values = malloc(side * BAND * sizeof *values);
    if (values == NULL) {
        perror("malloc");
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = must(H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){side, side}, NULL));
    hid_t dataset = must(
        H5Dcreate2(file, "grid", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    /* Each cell holds its place in the whole grid. */
    for (hsize_t i = 0; i < side * BAND; i++)
        values[i] = (int)(i / BAND * side + first + i % BAND);
    transfer(dataset, (hsize_t[]){0, first}, (hsize_t[]){side, BAND}, values, true);

    /* MPI promises one rank's writes to another only after a sync, a barrier and a sync. */
    must(H5Fflush(file, H5F_SCOPE_GLOBAL));
    MPI_Barrier(MPI_COMM_WORLD);
    must(H5Fflush(file, H5F_SCOPE_GLOBAL));
    transfer(dataset, (hsize_t[]){first, 0}, (hsize_t[]){BAND, side}, values, false);

    int wrong = 0;
    for (hsize_t i = 0; i < side * BAND; i++)
        wrong += values[i] != (int)(first * side + i);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("wrong values: %d\n", wrong);

    must(H5Dclose(dataset));
    must(H5Sclose(space));
    must(H5Fclose(file));
    must(H5Pclose(access));
    free(values);
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
