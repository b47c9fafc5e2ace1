/* PnetCDF's blocking collective calls, with a variable for each array. */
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
        must(ncmpi_enddef(file));
    for (int i = 0; i < application->count; i++) {
        const struct array *array = &application->arrays[i];
        MPI_Offset start[] = {0, array->common ? 0 : application->rank * array->columns};
        MPI_Offset own[] = {array->common && writing && application->rank > 0 ? 0 : array->rows,
                            array->columns};
        must(writing ? ncmpi_put_vara_int_all(file, i, start, own, array->values)
                     : ncmpi_get_vara_int_all(file, i, start, own, array->values));
    }
    if (writing)
        must(ncmpi_sync(file));
    must(ncmpi_close(file));
}
