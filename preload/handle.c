/* Our handles. Each is an odd serial number, far above the host's Fortran handles, so the handle of
 * a closed file is told from that of any open one. It is the same number in C and in Fortran, since
 * MPICH 4 has a Fortran error handler called with the C handle. */
#define _GNU_SOURCE
#include "face.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_NUMBER = 1 << 30
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *handles;
static _Thread_local MPI_File alias_from, alias_to;

static MPI_File from_number(unsigned number)
{
    return (MPI_File)(uintptr_t)number;
}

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

static bool give_number(struct handle *handle)
{
    static unsigned serial;
    struct handle **node;

    pthread_mutex_lock(&mutex);
    do {
        handle->fh = from_number(FIRST_NUMBER + (2 * serial++ + 1) % FIRST_NUMBER);
        node = tsearch(handle, &handles, compare);
    } while (node && *node != handle);
    pthread_mutex_unlock(&mutex);
    return node != NULL;
}

struct handle *face_new_handle(const char *name)
{
    struct handle *handle = calloc(1, sizeof *handle + strlen(name) + 1);
    MPI_Errhandler inherited;

    if (!handle || PMPI_File_get_errhandler(MPI_FILE_NULL, &inherited) != MPI_SUCCESS) {
        free(handle);
        return NULL;
    }
    handle->handler = inherited;
    memcpy(handle->name, name, strlen(name) + 1);
    if (give_number(handle))
        return handle;
    face_free_handle(handle);
    return NULL;
}

void face_free_handle(struct handle *handle)
{
    if (!handle)
        return;
    pthread_mutex_lock(&mutex);
    tdelete(handle, &handles, compare);
    pthread_mutex_unlock(&mutex);
    PMPI_Errhandler_free(&(MPI_Errhandler){handle->handler});
    free(handle);
}

void face_alias(MPI_File stand_in, MPI_File fh)
{
    alias_from = stand_in;
    alias_to = fh;
}

MPI_File face_resolve(MPI_File fh)
{
    return fh == alias_from ? alias_to : fh;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations */
#define CONVERSIONS(to_number, to_handle, type)                                                    \
    FACE_WRAPS(to_number)                                                                          \
    type P##to_number(MPI_File fh)                                                                 \
    {                                                                                              \
        fh = face_resolve(fh);                                                                     \
        return face_owns(fh) ? (type)(uintptr_t)fh : host_P##to_number()(fh);                      \
    }                                                                                              \
    FACE_WRAPS(to_handle)                                                                          \
    MPI_File P##to_handle(type number)                                                             \
    {                                                                                              \
        if (number < FIRST_NUMBER)                                                                 \
            return host_P##to_handle()(number);                                                    \
        return face_find(from_number((unsigned)number)) ? from_number((unsigned)number)            \
                                                        : MPI_FILE_NULL;                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifndef MPI_ABI_VERSION
CONVERSIONS(MPI_File_c2f, MPI_File_f2c, MPI_Fint)
#endif
#if HAVE_DECL_MPI_FILE_TOINT
CONVERSIONS(MPI_File_toint, MPI_File_fromint, int)
#endif
