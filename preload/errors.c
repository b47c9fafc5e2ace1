/* How errors reach the program: as codes with our message, and through its error handlers. */
#include "face.h"

#include <pthread.h>

#ifdef MPICH_VERSION
/* MPICH garbles the text of a code that MPI_Add_error_code adds to a standard class. This is the
 * function that it exports for ROMIO. */
int MPIR_Err_create_code(int last, int fatal, const char *function, int line, int class,
                         const char *generic, const char *specific, ...);

static int make_code(int class, const char *message)
{
    return MPIR_Err_create_code(MPI_SUCCESS, 0, "oceanfs", __LINE__, class, "**io", "**io %s",
                                message);
}
#else
/* Codes cannot be freed, so each class reuses a few in turn. */
static int make_code(int class, const char *message)
{
    enum {
        CLASSES = 128,
        KEPT = 16
    };
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int codes[CLASSES][KEPT];
    static unsigned turns[CLASSES];

    if (class >= CLASSES)
        return class;
    pthread_mutex_lock(&mutex);
    int *code = &codes[class][turns[class]++ % KEPT];
    bool made = (*code || PMPI_Add_error_code(class, code) == MPI_SUCCESS) &&
                PMPI_Add_error_string(*code, message) == MPI_SUCCESS;
    int result = made ? *code : class;
    pthread_mutex_unlock(&mutex);
    return result;
}
#endif

int face_code(ofs_error error, const char *name)
{
    char message[OFS_MESSAGE_BYTES];

    ofs_error_message(error, name, message);
    return make_code(ofs_error_class(error), message);
}

int face_raise(const struct handle *handle, ofs_error error)
{
    if (!error)
        return MPI_SUCCESS;

    int code = face_code(error, handle->name);
    face_call_handler(handle->handler, handle->fh, code);
    return code;
}

int face_raise_on_null(const char *name, ofs_error error)
{
    MPI_Errhandler handler;

    if (!error)
        return MPI_SUCCESS;

    int code = face_code(error, name);
    if (PMPI_File_get_errhandler(MPI_FILE_NULL, &handler) == MPI_SUCCESS) {
        face_call_handler(handler, MPI_FILE_NULL, code);
        PMPI_Errhandler_free(&handler);
    }
    return code;
}
