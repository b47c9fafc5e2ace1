/* PnetCDF, with a variable for each array. */
#include "apps.h"

#include <pnetcdf.h>
#include <stdio.h>

static void must(int code)
{
    demand(code == NC_NOERR, ncmpi_strerror(code));
}

static void define(const struct application *application, int file, int number)
{
    const struct array *array = &application->arrays[number];
    MPI_Offset sizes[] = {array->rows, array->columns * (array->common ? 1 : application->ranks)};
    int dimensions[2];
    char name[24];

    for (int i = 0; i < 2; i++) {
        snprintf(name, sizeof name, "a%d_%d", number, i);
        must(ncmpi_def_dim(file, name, sizes[i], &dimensions[i]));
    }
    must(ncmpi_def_var(file, name, NC_INT, 2, dimensions, &(int){0}));
}

static void move(const struct application *application, int file, int number)
{
    const struct array *array = &application->arrays[number];
    bool writing = application->writing;
    MPI_Offset start[] = {0, array->common ? 0 : application->rank * array->columns};
    MPI_Offset own[] = {array->common && writing && application->rank > 0 ? 0 : array->rows,
                        array->columns};

    if (application->joins) {
        must(writing ? ncmpi_iput_vara_int(file, number, start, own, array->values, NULL)
                     : ncmpi_iget_vara_int(file, number, start, own, array->values, NULL));
    } else if (array->collective || array->common) {
        must(writing ? ncmpi_put_vara_int_all(file, number, start, own, array->values)
                     : ncmpi_get_vara_int_all(file, number, start, own, array->values));
    } else {
        must(ncmpi_begin_indep_data(file));
        must(writing ? ncmpi_put_vara_int(file, number, start, own, array->values)
                     : ncmpi_get_vara_int(file, number, start, own, array->values));
        must(ncmpi_end_indep_data(file));
    }
}

void run_application(const struct application *application)
{
    bool writing = application->writing;
    int file;

    must(writing
             ? ncmpi_create(MPI_COMM_WORLD, application->path, NC_64BIT_DATA, MPI_INFO_NULL, &file)
             : ncmpi_open(MPI_COMM_WORLD, application->path, NC_NOWRITE, MPI_INFO_NULL, &file));
    for (int i = 0; writing && i < application->count; i++)
        define(application, file, i);
    if (writing)
        must(ncmpi__enddef(file, 0, application->alignment, 0, 0));
    for (int i = 0; i < application->count; i++)
        move(application, file, i);
    if (application->joins)
        must(ncmpi_wait_all(file, NC_REQ_ALL, NULL, NULL));
    if (writing)
        must(ncmpi_sync(file));
    must(ncmpi_close(file));
}
