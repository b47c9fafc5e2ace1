/* How errors reach the program: as codes with our message, and through its error handlers. */
#include "face.h"

#include <pthread.h>

#ifndef MPICH_VERSION
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#endif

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
    if (handle->fh != MPI_FILE_NULL)
        PMPI_File_call_errhandler(handle->fh, code);
    return code;
}

#ifdef MPICH_VERSION
static bool call_on_null(MPI_Errhandler handler, int code)
{
    (void)handler;
    return PMPI_File_call_errhandler(MPI_FILE_NULL, code) == MPI_SUCCESS;
}
#else
/* Open MPI will not call a handler for MPI_FILE_NULL, so we note the latest functions ourselves. */
enum {
    MOST_HANDLERS = 64
};

static struct {
    MPI_Errhandler handler;
    MPI_File_errhandler_function *function;
} handlers[MOST_HANDLERS];
static unsigned handler_count;

FACE_HOST(MPI_File_create_errhandler)

int MPI_File_create_errhandler(MPI_File_errhandler_function *function, MPI_Errhandler *errhandler)
{
    int code = host_MPI_File_create_errhandler()(function, errhandler);

    if (code == MPI_SUCCESS) {
        pthread_mutex_lock(&mutex);
        handlers[handler_count % MOST_HANDLERS].handler = *errhandler;
        handlers[handler_count++ % MOST_HANDLERS].function = function;
        pthread_mutex_unlock(&mutex);
    }
    return code;
}

static bool call_on_null(MPI_Errhandler handler, int code)
{
    MPI_File_errhandler_function *function = NULL;

    pthread_mutex_lock(&mutex);
    for (unsigned i = 0; i < MOST_HANDLERS; i++)
        if (handlers[(handler_count + i) % MOST_HANDLERS].handler == handler)
            function = handlers[(handler_count + i) % MOST_HANDLERS].function;
    pthread_mutex_unlock(&mutex);
    if (function)
        function(&(MPI_File){MPI_FILE_NULL}, &code);
    return function != NULL;
}
#endif

/* The handle has the same handler, and stands in for the predefined ones, which need a file. */
int face_raise_on_null(const struct handle *handle, ofs_error error)
{
    MPI_Errhandler handler;

    if (!error || PMPI_File_get_errhandler(MPI_FILE_NULL, &handler) != MPI_SUCCESS)
        return face_raise(handle, error);

    int code = face_code(error, handle->name);
    bool predefined = handler == MPI_ERRORS_RETURN || handler == MPI_ERRORS_ARE_FATAL;
#ifdef MPI_ERRORS_ABORT
    predefined |= handler == MPI_ERRORS_ABORT;
#endif
    bool called = !predefined && call_on_null(handler, code);
    PMPI_Errhandler_free(&handler);
    return called ? code : face_raise(handle, error);
}
