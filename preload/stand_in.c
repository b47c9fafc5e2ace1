/* A file of the host's, open for a moment, through which the host checks or calls an error handler
 * that only it knows, such as one of C++. */
#include "face.h"

#include <stdio.h>
#include <unistd.h>

static MPI_File open_any(void)
{
    /* The host reads ROMIO_HINTS too, and fails or crashes on some values of these. */
    static const char *const safe_hints[][2] = {{"cb_buffer_size", "4096"},
                                                {"cb_config_list", "*:1"},
                                                {"cb_nodes", "1"},
                                                {"romio_cb_pfr", "disable"}};
    char name[32] = "/dev/null";
    MPI_File fh = MPI_FILE_NULL;
    MPI_Info info;
    int code = PMPI_Info_create(&info);

    if (code != MPI_SUCCESS)
        return MPI_FILE_NULL;
#ifdef OPEN_MPI
    /* It names a semaphore after the last part, and would fail on one of another user's. */
    (void)snprintf(name, sizeof name, "/proc/%ld", (long)getpid());
#endif
    for (size_t i = 0; i < sizeof safe_hints / sizeof *safe_hints && code == MPI_SUCCESS; i++)
        code = PMPI_Info_set(info, safe_hints[i][0], safe_hints[i][1]);
    if (code == MPI_SUCCESS)
        code = face_host_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, info, &fh);
    PMPI_Info_free(&info);
#ifdef MPICH_VERSION
    /* ROMIO drops a reference to the inherited handler at close, without having taken one. */
    if (code == MPI_SUCCESS)
        PMPI_File_get_errhandler(fh, &(MPI_Errhandler){0});
#endif
    return code == MPI_SUCCESS ? fh : MPI_FILE_NULL;
}

MPI_File face_open_stand_in(MPI_Errhandler handler, bool *refused)
{
    MPI_File fh = open_any();

    *refused =
        fh != MPI_FILE_NULL && (PMPI_File_set_errhandler(fh, MPI_ERRORS_RETURN) != MPI_SUCCESS ||
                                PMPI_File_set_errhandler(fh, handler) != MPI_SUCCESS);
    if (*refused)
        PMPI_File_close(&fh);
    return fh;
}
