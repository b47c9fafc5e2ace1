/* The engine's face for an MPI library that cannot be rebuilt.
 *
 * It defines the MPI_File_ calls under their MPI_ and their PMPI_ names, since Fortran bindings use
 * either. The handle of one of our files is the host's own, for a stand-in: it carries the error
 * handler and converts to Fortran, and the host never touches the real file. */
#ifndef OFS_FACE_H
#define OFS_FACE_H

#include "file/oceanfs.h"

#include <stdatomic.h>

struct handle {
    MPI_File fh;
    struct ofs_file *file;
    MPI_Comm comm;
    int amode;
    char name[];
};

/* NULL for a file of the host's. */
struct handle *face_find(MPI_File fh);
bool face_remember(struct handle *handle);
void face_forget(struct handle *handle);

int face_code(ofs_error error, const char *name);

/* Calls the file's error handler if there is an error, and returns its code. */
int face_raise(const struct handle *handle, ofs_error error);

/* The same for a call that leaves no file, whose handler is that of MPI_FILE_NULL. */
int face_raise_on_null(const struct handle *handle, ofs_error error);

struct ofs_face face_abilities(void);

typedef void face_function(void);

/* The next definition of a symbol after ours, which is looked up once. */
face_function *face_next(face_function *_Atomic *cache, const char *symbol);

/* Defines host_NAME(), which gives the host's NAME. */
#define FACE_HOST(name)                                                                            \
    static __typeof__(name) *host_##name(void)                                                     \
    {                                                                                              \
        static face_function *_Atomic cache;                                                       \
        return (__typeof__(name) *)face_next(&cache, #name);                                       \
    }

/* Ends the program with a message if it uses another MPI than we were built for. */
void face_check_host(void);

#endif
