/* The engine's face for an MPI library that cannot be rebuilt.
 *
 * It defines the MPI_File_ calls under their MPI_ and their PMPI_ names, since profilers and
 * Fortran bindings use either. The host never sees a handle of ours, so a file costs it nothing. */
#ifndef OFS_FACE_H
#define OFS_FACE_H

#include "file/selection.h"

#include <pthread.h>
#include <stdatomic.h>

/* A file whose ranks can meet in the program's barriers; see meeting.c. All zero for another. */
struct guest {
    uintptr_t venue;
    bool spans_world;
    pthread_t opener;
    atomic_bool has_other_threads, is_meeting;
    struct handle *next;
};

struct handle {
    MPI_File fh;
    struct ofs_file *file;
    _Atomic(MPI_Errhandler) handler;
    struct guest guest;
    char name[];
};

/* Every handle of the host's is an aligned address. */
static inline bool face_owns(MPI_File fh)
{
    return (uintptr_t)fh & 1;
}

/* Has no file yet, and the error handler of MPI_FILE_NULL. NULL without memory. */
struct handle *face_new_handle(const char *name);
void face_free_handle(struct handle *handle);

/* NULL unless `fh` is an open file of ours. */
struct handle *face_find(MPI_File fh);

/* While set, this thread takes the host's `stand_in` for `fh`. Both null to end that. */
void face_alias(MPI_File stand_in, MPI_File fh);
MPI_File face_resolve(MPI_File fh);

int face_code(ofs_error error, const char *name);

/* If there is an error, these call the handler of the file or of MPI_FILE_NULL. They return its
 * code. */
int face_raise(const struct handle *handle, ofs_error error);
int face_raise_on_null(const char *name, ofs_error error);

static inline int face_raise_closed(void)
{
    return face_raise_on_null(NULL, ofs_fail(OFS_E_CLOSED));
}

/* The host's own calls, which work whatever ROMIO_FSTYPE_FORCE says. */
int face_host_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *fh);
int face_host_delete(const char *name, MPI_Info info);
struct ofs_rules face_rules(void);

/* After an open on `comm`, and collective over it; before every call on the file; before its close.
 */
void face_invite(struct handle *handle, MPI_Comm comm);
void face_note_thread(struct handle *handle);
void face_dismiss(struct handle *handle);

bool face_adds_threads(void);

/* Whether the program gave PnetCDF this name with our prefix. */
bool face_had_prefix(const char *name);

struct ofs_face face_abilities(void);
int face_request_failed(int code);

/* As a library or those that it needs define it. NULL if the library is not loaded. */
void *face_symbol_in(const char *name, const char *symbol);

/* As the dynamic linker knows the library with this address, and liboceanfs; or NULL. */
const char *face_path_of(const void *address);
const char *face_own_path(void);

/* Before MPI starts. Returns only if the program's MPI is the one that we were built for. */
void face_check_host(void);

/* Starts the program again with this LD_PRELOAD, which it sees itself only `for_good`. Returns if
 * that is not possible. */
void face_restart(const char *preload, bool for_good);
bool face_can_restart(void);

/* LD_PRELOAD as it was before such starts; and, once no other is to come, a way to put that back.
 */
const char *face_users_preload(void);
void face_restore_preload(void);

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

/* Before the definition of P##name: gives it the name without the P too. */
#define FACE_ALIAS(name) __typeof__(P##name)(name) __attribute__((alias("P" #name)));
#define FACE_WRAPS(name) FACE_ALIAS(name) FACE_HOST(P##name)

#endif
