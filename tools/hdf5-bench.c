/* hdf5-bench: times the small calls that HDF5 makes by the thousand, through oceanfs: and ufs:.
 *
 * HDF5's own work is in both times. Every value is read back and compared. */
#include "bench/command.h"
#include "bench/job.h"
#include "bench/scratch.h"
#include "bench/series.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REPETITIONS = 7,
    VALUES = 64, /* that a rank moves in one call */
    OPENS = 100,
    DATASETS = 300,
    INDEPENDENT_CALLS = 4000,
    COLLECTIVE_CALLS = 1000
};

static const char help[] =
    "Usage: mpiexec -n RANKS hdf5-bench DIRECTORY\n"
    "Time HDF5's opens, small datasets and small transfers through oceanfs: and ufs:.\n"
    "\n"
    "  -h, --help      print this help\n"
    "  -V, --version   print the version\n";

struct run {
    char name[sizeof "oceanfs:" + FILENAME_MAX];
    hid_t access, transfer;
    hid_t file;
    int stamp; /* makes each run's values its own */
    int count;
    bool writing;
};

static hid_t must(hid_t result)
{
    if (result < 0)
        job_fail("an HDF5 call failed");
    return result;
}

/* Writes or checks this rank's part of a row. The ranks' parts lie side by side. */
static void move_part(const struct run *run, hid_t dataset, int row, int serial)
{
    const hsize_t start[] = {(hsize_t)row, (hsize_t)job_rank() * VALUES};
    const hsize_t count[] = {1, VALUES};
    const int64_t first =
        ((int64_t)run->stamp << 48) + ((int64_t)serial * job_ranks() + job_rank()) * VALUES;
    hid_t in_memory = must(H5Screate_simple(2, count, NULL));
    hid_t in_file = must(H5Dget_space(dataset));
    int64_t values[VALUES];

    for (int i = 0; i < VALUES; i++)
        values[i] = run->writing ? first + i : -1;
    must(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    must(run->writing
             ? H5Dwrite(dataset, H5T_NATIVE_INT64, in_memory, in_file, run->transfer, values)
             : H5Dread(dataset, H5T_NATIVE_INT64, in_memory, in_file, run->transfer, values));
    for (int i = 0; i < VALUES; i++)
        if (values[i] != first + i)
            job_fail("wrong data in %s", run->name);
    must(H5Sclose(in_file));
    must(H5Sclose(in_memory));
}

static hid_t get_dataset(const struct run *run, int number, int rows)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    if (!run->writing)
        return must(H5Dopen2(run->file, name, H5P_DEFAULT));

    const hsize_t shape[] = {(hsize_t)rows, (hsize_t)job_ranks() * VALUES};
    hid_t space = must(H5Screate_simple(2, shape, NULL));
    hid_t dataset = must(H5Dcreate2(run->file, name, H5T_NATIVE_INT64, space, H5P_DEFAULT,
                                    H5P_DEFAULT, H5P_DEFAULT));
    must(H5Sclose(space));
    return dataset;
}

static void move_attribute(const struct run *run, hid_t dataset, int expected)
{
    int value = run->writing ? expected : -1;
    hid_t space = must(H5Screate(H5S_SCALAR));
    hid_t attribute = must(
        run->writing ? H5Acreate2(dataset, "a", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT)
                     : H5Aopen(dataset, "a", H5P_DEFAULT));

    must(run->writing ? H5Awrite(attribute, H5T_NATIVE_INT, &value)
                      : H5Aread(attribute, H5T_NATIVE_INT, &value));
    if (value != expected)
        job_fail("wrong attribute in %s", run->name);
    must(H5Aclose(attribute));
    must(H5Sclose(space));
}

static void open_file(struct run *run)
{
    run->file = must(H5Fopen(run->name, run->writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY, run->access));
}

static void many_opens(struct run *run)
{
    for (int i = 0; i < run->count; i++) {
        must(H5Fclose(run->file));
        open_file(run);
    }
}

static void many_datasets(struct run *run)
{
    for (int i = 0; i < run->count; i++) {
        hid_t dataset = get_dataset(run, i, 1);
        move_attribute(run, dataset, run->stamp + i);
        move_part(run, dataset, 0, i);
        must(H5Dclose(dataset));
    }
}

static void many_rows(struct run *run)
{
    hid_t dataset = get_dataset(run, 0, run->count);
    for (int i = 0; i < run->count; i++)
        move_part(run, dataset, i, i);
    must(H5Dclose(dataset));
}

static const struct workload {
    const char *name;
    void (*work)(struct run *);
    int count;
    H5FD_mpio_xfer_t mode;
} workloads[] = {
    {"opens", many_opens, OPENS, H5FD_MPIO_INDEPENDENT},
    {"datasets", many_datasets, DATASETS, H5FD_MPIO_COLLECTIVE},
    {"independent", many_rows, INDEPENDENT_CALLS, H5FD_MPIO_INDEPENDENT},
    {"collective", many_rows, COLLECTIVE_CALLS, H5FD_MPIO_COLLECTIVE},
};

static void create_file(struct run *run, enum driver driver, const char *directory)
{
    const char *path = scratch_create(directory);
    void *handle;

    snprintf(run->name, sizeof run->name, "%s%s", driver_prefix(driver), path);
    /* Without the driver, HDF5 could create a file with the prefix in its name. */
    MPI_File probe = driver_open(driver, path, MPI_MODE_RDONLY, MPI_INFO_NULL);
    job_check();
    job_mpi(MPI_File_close(&probe), "close the file");

    run->file = must(H5Fcreate(run->name, H5F_ACC_TRUNC, H5P_DEFAULT, run->access));
    if (must(H5Fget_vfd_handle(run->file, run->access, &handle)) >= 0)
        driver_confirm(driver, *(MPI_File *)handle);
    must(H5Fclose(run->file));
}

/* The time runs from open to close, since HDF5 holds metadata back until then. */
static double time_workload(struct run *run, const struct workload *workload, bool writing)
{
    run->writing = writing;
    run->count = workload->count;
    must(H5Pset_dxpl_mpio(run->transfer, workload->mode));
    job_check();

    double start = MPI_Wtime();
    open_file(run);
    workload->work(run);
    must(H5Fclose(run->file));
    return job_max(MPI_Wtime() - start);
}

static void compare(struct run *run, const struct workload *workload, const char *directory,
                    enum driver stock)
{
    const enum driver pair[] = {DRIVER_OCEANFS, stock};
    double seconds[2][DRIVERS][1 + REPETITIONS]; /* writes, then reads; the first run warms up */

    for (int round = 0; round <= REPETITIONS; round++) {
        for (int turn = 0; turn < 2; turn++) {
            enum driver driver = pair[(round + turn) % 2];
            run->stamp++;
            create_file(run, driver, directory);
            seconds[0][driver][round] = time_workload(run, workload, true);
            seconds[1][driver][round] = time_workload(run, workload, false);
            scratch_remove();
        }
    }
    for (int reading = 0; reading < 2 && job_rank() == 0; reading++) {
        double ours = series_median(seconds[reading][DRIVER_OCEANFS] + 1, REPETITIONS);
        double theirs = series_median(seconds[reading][stock] + 1, REPETITIONS);
        printf("%-12s %6d %-5s %11.2f %9.2f %7.2f\n", workload->name, workload->count,
               reading ? "read" : "write", ours * 1e3, theirs * 1e3, ours / theirs);
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    const char *directory = command_plain(argc, argv, "hdf5-bench", help);

    job_start("hdf5-bench");
    struct run run = {.access = must(H5Pcreate(H5P_FILE_ACCESS)),
                      .transfer = must(H5Pcreate(H5P_DATASET_XFER))};
    must(H5Pset_fapl_mpio(run.access, MPI_COMM_WORLD, MPI_INFO_NULL));
    job_check();

    const enum driver stock = driver_stock(directory);
    if (job_rank() == 0)
        printf("%-12s %6s %-5s %11s %6s ms %7s\n", "workload", "count", "op", "oceanfs ms",
               driver_name(stock), "ratio");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        compare(&run, &workloads[i], directory, stock);
    must(H5Pclose(run.transfer));
    must(H5Pclose(run.access));
    job_finish();
    return EXIT_SUCCESS;
}
