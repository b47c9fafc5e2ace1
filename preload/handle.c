/* Which handles are ours, and how errors reach the program. */
#define _GNU_SOURCE
#include "face.h"

#include <pthread.h>
#include <search.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *handles;

static int compare(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct handle *)a)->fh;
    uintptr_t right = (uintptr_t)((const struct handle *)b)->fh;

    return (left > right) - (left < right);
}

struct handle *face_find(MPI_File fh)
{
    struct handle key = {.fh = fh};

    pthread_mutex_lock(&mutex);
    struct handle **node = tfind(&key, &handles, compare);
    struct handle *found = node ? *node : NULL;
    pthread_mutex_unlock(&mutex);
    return found;
}

bool face_remember(struct handle *handle)
{
    pthread_mutex_lock(&mutex);
    bool kept = tsearch(handle, &handles, compare) != NULL;
    pthread_mutex_unlock(&mutex);
    return kept;
}

void face_forget(struct handle *handle)
{
    pthread_mutex_lock(&mutex);
    tdelete(handle, &handles, compare);
    pthread_mutex_unlock(&mutex);
}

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
