/* Parallel HDF5 writes and reads hyperslabs of contiguous, chunked and compressed datasets. */
#include "harness.h"

#include <hdf5.h>
#include <stdlib.h>

enum {
    DEPTH = 11,
    ROWS = 37,
    COLUMNS_A_RANK = 12,
    GHOSTS = 2
};

enum layout {
    CONTIGUOUS,
    CHUNKED,
    COMPRESSED
};

struct slab {
    hsize_t start[3], stride[3], count[3], block[3];
};

/* HDF5 has printed the reason for a failure, and nothing after it would make sense. */
#define H5(call) checked((call), #call)
static hid_t checked(hid_t result, const char *call)
{
    if (result < 0)
        give_up(call);
    return result;
}

static hsize_t columns(void)
{
    return (hsize_t)ranks * COLUMNS_A_RANK;
}

static int value_at(hsize_t z, hsize_t y, hsize_t x)
{
    return (int)(1 + (z * ROWS + y) * columns() + x);
}

/* Writers take turns along the fastest axis, three columns at a time. */
static struct slab writers_slab(void)
{
    return (struct slab){{0, 0, 3 * (hsize_t)rank},
                         {1, 1, 3 * (hsize_t)ranks},
                         {DEPTH, ROWS, COLUMNS_A_RANK / 3},
                         {1, 1, 3}};
}

/* Readers take rows in turn, so each needs every writer's data. */
static struct slab readers_slab(void)
{
    hsize_t rows = (hsize_t)(ROWS - rank + ranks - 1) / (hsize_t)ranks;
    return (struct slab){
        {0, (hsize_t)rank, 0}, {1, (hsize_t)ranks, 1}, {DEPTH, rows, 1}, {1, 1, columns()}};
}

static hsize_t coordinate(const struct slab *slab, int axis, hsize_t index)
{
    return slab->start[axis] + index / slab->block[axis] * slab->stride[axis] +
           index % slab->block[axis];
}

/* The slab's values with ghost cells, which hold 0, at both ends of each row. */
static int *slab_values(const struct slab *slab, const hsize_t shape[3])
{
    int *values = allocate(shape[0] * shape[1] * shape[2], sizeof *values);
    for (hsize_t z = 0; z < shape[0]; z++)
        for (hsize_t y = 0; y < shape[1]; y++)
            for (hsize_t x = 0; x < shape[2] - 2 * GHOSTS; x++)
                values[(z * shape[1] + y) * shape[2] + GHOSTS + x] = value_at(
                    coordinate(slab, 0, z), coordinate(slab, 1, y), coordinate(slab, 2, x));
    return values;
}

static void move_slab(hid_t dataset, bool writing, H5FD_mpio_xfer_t mode)
{
    struct slab slab = writing ? writers_slab() : readers_slab();
    hsize_t inner[3] = {slab.count[0], slab.count[1], slab.count[2] * slab.block[2]};
    hsize_t shape[3] = {inner[0], inner[1], inner[2] + 2 * GHOSTS};
    size_t cells = shape[0] * shape[1] * shape[2];
    int *want = slab_values(&slab, shape), *got = allocate(cells, sizeof *got);
    hid_t in_file = H5(H5Dget_space(dataset)), in_memory = H5(H5Screate_simple(3, shape, NULL));
    hid_t how = H5(H5Pcreate(H5P_DATASET_XFER));
    H5D_mpio_actual_io_mode_t actual = H5D_MPIO_NO_COLLECTIVE;
    H5(H5Pset_dxpl_mpio(how, mode));
    H5(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, slab.start, slab.stride, slab.count,
                           slab.block));
    H5(H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, (hsize_t[]){0, 0, GHOSTS}, NULL, inner,
                           NULL));
    if (writing)
        H5(H5Dwrite(dataset, H5T_NATIVE_INT, in_memory, in_file, how, want));
    else
        H5(H5Dread(dataset, H5T_NATIVE_INT, in_memory, in_file, how, got));
    for (size_t i = 0; !writing && i < cells && EXPECT(got[i], want[i]);)
        i++;
    H5(H5Pget_mpio_actual_io_mode(how, &actual));
    if (writing)
        EXPECT(actual != H5D_MPIO_NO_COLLECTIVE, mode == H5FD_MPIO_COLLECTIVE);
    H5(H5Pclose(how));
    H5(H5Sclose(in_memory));
    H5(H5Sclose(in_file));
    free(want);
    free(got);
}

static hid_t open_hdf5(bool create, const char *hints)
{
    MPI_Info info = make_info(hints);
    MPI_File *handle = NULL;
    hid_t access = H5(H5Pcreate(H5P_FILE_ACCESS));
    H5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info));
    hid_t file = H5(create ? H5Fcreate(mpi_path, H5F_ACC_EXCL, H5P_DEFAULT, access)
                           : H5Fopen(mpi_path, H5F_ACC_RDONLY, access));
    H5(H5Fget_vfd_handle(file, access, (void **)&handle));
    expect_driver(*handle);
    H5(H5Pclose(access));
    CHECK(MPI_Info_free(&info));
    return file;
}

static hid_t create_dataset(hid_t file, enum layout layout)
{
    hid_t space = H5(H5Screate_simple(3, (hsize_t[]){DEPTH, ROWS, columns()}, NULL));
    hid_t creation = H5(H5Pcreate(H5P_DATASET_CREATE));
    /* One rank's fill must not land after another's data. */
    H5(H5Pset_fill_value(creation, H5T_NATIVE_INT, &(int){-1}));
    if (layout != CONTIGUOUS)
        H5(H5Pset_chunk(creation, 3, (hsize_t[]){4, 10, 7}));
    if (layout == COMPRESSED)
        H5(H5Pset_deflate(creation, 1));
    hid_t dataset =
        H5(H5Dcreate2(file, "field", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5(H5Pclose(creation));
    H5(H5Sclose(space));
    return dataset;
}

/* HDF5's POSIX driver, which owes nothing to ours, must find the same values. */
static void check_without_mpi(void)
{
    size_t cells = columns() * DEPTH * ROWS;
    int *got = allocate(cells, sizeof *got);
    hid_t file = H5(H5Fopen(posix_path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t dataset = H5(H5Dopen2(file, "field", H5P_DEFAULT));
    H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, got));
    for (size_t i = 0; i < cells && EXPECT(got[i], (long long)i + 1);)
        i++;
    H5(H5Dclose(dataset));
    H5(H5Fclose(file));
    free(got);
}

static void write_then_read(enum layout layout, H5FD_mpio_xfer_t mode)
{
    static const char *const hints[] = {"", "cb_nodes=2;striping_unit=1000;cb_buffer_size=4000"};
    for (int i = 0; i < LENGTH(hints); i++) {
        next_file();
        for (int writing = 1; writing >= 0; writing--) {
            hid_t file = open_hdf5(writing, hints[i]);
            hid_t dataset =
                writing ? create_dataset(file, layout) : H5(H5Dopen2(file, "field", H5P_DEFAULT));
            move_slab(dataset, writing, mode);
            H5(H5Dclose(dataset));
            H5(H5Fclose(file));
            barrier();
        }
        if (rank == 0)
            check_without_mpi();
    }
}

static void contiguous_collective(void)
{
    write_then_read(CONTIGUOUS, H5FD_MPIO_COLLECTIVE);
}

static void contiguous_independent(void)
{
    write_then_read(CONTIGUOUS, H5FD_MPIO_INDEPENDENT);
}

static void chunked_collective(void)
{
    write_then_read(CHUNKED, H5FD_MPIO_COLLECTIVE);
}

static void chunked_independent(void)
{
    write_then_read(CHUNKED, H5FD_MPIO_INDEPENDENT);
}

static void compressed_collective(void)
{
    write_then_read(COMPRESSED, H5FD_MPIO_COLLECTIVE);
}

/* A plotting script reads what a running job has flushed. HDF5 refuses if its flock is refused. */
static void viewer_of_a_running_job(void)
{
    hid_t file = open_hdf5(true, "");
    hid_t dataset = create_dataset(file, CONTIGUOUS);
    move_slab(dataset, true, H5FD_MPIO_COLLECTIVE);
    H5(H5Fflush(file, H5F_SCOPE_GLOBAL));
    barrier();
    if (rank == ranks - 1)
        check_without_mpi();
    barrier();
    H5(H5Dclose(dataset));
    H5(H5Fclose(file));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(contiguous_collective, ONCE, 1), CASE(contiguous_independent, ONCE, 1),
        CASE(chunked_collective, ONCE, 1),    CASE(chunked_independent, ONCE, 1),
        CASE(compressed_collective, ONCE, 1), CASE(viewer_of_a_running_job, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
