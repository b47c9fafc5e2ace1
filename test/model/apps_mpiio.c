/* Plain MPI-IO, with a view around each strided call as HDF5 and PnetCDF set one. */
#include "apps.h"

static void move(const struct application *application, MPI_File fh, const struct array *array)
{
    bool is_idle = array->common && application->writing && application->rank > 0;
    int count = is_idle ? 0 : (int)(array->rows * array->columns);
    MPI_Offset at = (array->place + (array->common ? 0 : application->rank * array->columns)) *
                    (MPI_Offset)sizeof(int);

    if (array->rows > 1) {
        MPI_Datatype columns;
        MPI_Type_vector((int)array->rows, (int)array->columns,
                        (int)array->columns * application->ranks, MPI_INT, &columns);
        MPI_Type_commit(&columns);
        MPI_File_set_view(fh, at, MPI_BYTE, columns, "native", MPI_INFO_NULL);
        MPI_Type_free(&columns);
        at = 0;
    }
    if (application->writing)
        (array->collective ? MPI_File_write_at_all : MPI_File_write_at)(
            fh, at, array->values, count, MPI_INT, MPI_STATUS_IGNORE);
    else
        (array->collective ? MPI_File_read_at_all : MPI_File_read_at)(fh, at, array->values, count,
                                                                      MPI_INT, MPI_STATUS_IGNORE);
    if (array->rows > 1)
        MPI_File_set_view(fh, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    if (array->then_meets)
        MPI_Barrier(MPI_COMM_WORLD);
}

void run_application(const struct application *application)
{
    MPI_File fh;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, application->path,
                  application->writing ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY,
                  MPI_INFO_NULL, &fh);
    for (int i = 0; i < application->count; i++)
        move(application, fh, &application->arrays[i]);
    if (application->writing)
        MPI_File_sync(fh);
    MPI_File_close(&fh);
}
