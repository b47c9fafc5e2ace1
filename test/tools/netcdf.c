/* For guest.test: with -DLIBRARY, opens files as PnetCDF does; without, a program that calls that.
 *
 *   netcdf FILE   prints what opening it and creating it without clobbering give */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int ncmpi_open(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id);
int ncmpi_create(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id);

enum {
    OURS = 1,
    OTHERS,
    MISSING,
    EXISTS
};

#ifdef LIBRARY
static int whose(MPI_Comm comm, const char *path, int mode)
{
    char type[MPI_MAX_INFO_VAL + 1] = "";
    MPI_File file;
    MPI_Info info;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(comm, path, mode, MPI_INFO_NULL, &file);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "romio_filesystem_type", MPI_MAX_INFO_VAL, type, &(int){0});
    MPI_Info_free(&info);
    MPI_File_close(&file);
    return strstr(type, "OCEANFS") ? OURS : OTHERS;
}

int ncmpi_open(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id)
{
    (void)info;
    *id = access(path, F_OK) == 0 ? whose(comm, path, mode) : MISSING;
    return 0;
}

int ncmpi_create(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id)
{
    (void)info;
    *id = access(path, F_OK) == 0 ? EXISTS : whose(comm, path, mode | MPI_MODE_CREATE);
    return 0;
}
#else
int main(int argc, char **argv)
{
    static const char *const words[] = {"nothing", "ours", "others", "missing", "exists"};
    int opened = 0, created = 0;

    MPI_Init(&argc, &argv);
    int code = ncmpi_open(MPI_COMM_WORLD, argv[1], MPI_MODE_RDONLY, MPI_INFO_NULL, &opened) ||
               ncmpi_create(MPI_COMM_WORLD, argv[1], MPI_MODE_RDWR, MPI_INFO_NULL, &created);
    printf("%s %s\n", words[opened], words[created]);
    return MPI_Finalize() || code;
}
#endif
