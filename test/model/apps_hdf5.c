/* HDF5, with a dataset for each array and its defaults for all else. */
#include "apps.h"

#include <hdf5.h>
#include <stdio.h>

static hid_t must(hid_t result)
{
    demand(result >= 0, "HDF5 failed");
    return result;
}

static void move(const struct application *application, hid_t file, int number)
{
    const struct array *array = &application->arrays[number];
    hsize_t own[] = {array->rows, array->columns},
            start[] = {0, array->common ? 0 : application->rank * own[1]};
    hid_t memory = must(H5Screate_simple(2, own, NULL)),
          transfer = must(H5Pcreate(H5P_DATASET_XFER));
    hid_t space = must(H5Screate_simple(
        2, (hsize_t[]){own[0], own[1] * (array->common ? 1 : application->ranks)}, NULL));
    char name[16];

    snprintf(name, sizeof name, "a%d", number);
    hid_t set = must(application->writing ? H5Dcreate(file, name, H5T_NATIVE_INT, space,
                                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                                          : H5Dopen(file, name, H5P_DEFAULT));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, own, NULL));
    if (array->common && application->writing && application->rank > 0)
        must(H5Sselect_none(space) | H5Sselect_none(memory));
    must(H5Pset_dxpl_mpio(transfer,
                          array->collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
    must(application->writing
             ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, transfer, array->values)
             : H5Dread(set, H5T_NATIVE_INT, memory, space, transfer, array->values));
    must(H5Dclose(set) | H5Sclose(space) | H5Sclose(memory) | H5Pclose(transfer));
    if (array->then_meets)
        MPI_Barrier(MPI_COMM_WORLD);
}

void run_application(const struct application *application)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));

    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    if (application->alignment)
        must(H5Pset_alignment(access, application->alignment, application->alignment));
    if (application->collective_metadata)
        must(H5Pset_all_coll_metadata_ops(access, true));

    hid_t file =
        must(application->writing ? H5Fcreate(application->path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                  : H5Fopen(application->path, H5F_ACC_RDONLY, access));
    for (int i = 0; i < application->count; i++)
        move(application, file, i);
    if (application->writing)
        must(H5Fflush(file, H5F_SCOPE_GLOBAL));
    must(H5Fclose(file) | H5Pclose(access));
}
