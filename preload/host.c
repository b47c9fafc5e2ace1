/* Finding the host's functions, and making sure that it is the host we were built for. */
#define _GNU_SOURCE
#include "face.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define MPICH_NAMES {"libmpi.so.12", "libmpich.so.12"}
#define OPEN_MPI_NAMES {"libmpi.so.40", "libmpi.so.20"}
/* clang-format on */

#ifdef OPEN_MPI
#define BUILT_FOR "Open MPI"
#define OTHER_FAMILY "MPICH or a library with its ABI"
static const char *const own_libraries[] = OPEN_MPI_NAMES, *const other_libraries[] = MPICH_NAMES;
#else
#define BUILT_FOR "MPICH"
#define OTHER_FAMILY "Open MPI"
static const char *const own_libraries[] = MPICH_NAMES, *const other_libraries[] = OPEN_MPI_NAMES;
#endif

/* Handles of one library mean nothing to another, so not even passing calls on is safe. */
static void refuse(const char *found)
{
    fprintf(stderr,
            "oceanfs: liboceanfs was built for " BUILT_FOR " (MPI %d), but this program uses %s. "
            "Build it again with ./configure MPICC= and the program's own mpicc.\n",
            MPI_VERSION, found);
    _exit(EXIT_FAILURE);
}

face_function *face_next(face_function *_Atomic *cache, const char *symbol)
{
    face_function *function = *cache;

    if (!function) {
        void *address = dlsym(RTLD_NEXT, symbol);
        if (!address)
            refuse("a library that lacks some of its calls");
        memcpy(&function, &address, sizeof function);
        *cache = function;
    }
    return function;
}

/* Tells loaded libraries apart, and is NULL for one that is not loaded. */
static void *identity(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);

    return library ? dlsym(library, "PMPI_Init") : NULL;
}

__attribute__((constructor)) static void check_host(void)
{
    void *one = identity(own_libraries[0]), *two = identity(own_libraries[1]);
    int version = 0, subversion;

    if (identity(other_libraries[0]) || identity(other_libraries[1]))
        refuse(OTHER_FAMILY);
    /* The one that we brought along could take the place of the program's. */
    if (one && two && one != two)
        refuse("another build of it");
    /* MPI 4 added the large-count calls, which we must neither lack nor rely on in vain. */
    if (PMPI_Get_version(&version, &subversion) == MPI_SUCCESS &&
        (version >= 4) != (MPI_VERSION >= 4))
        refuse(version >= 4 ? "MPI 4 or later" : "MPI 3 or earlier");
}

/* An interpreter loads its MPI library long after our constructor has run. */
FACE_WRAPS(MPI_Init)
FACE_WRAPS(MPI_Init_thread)

int PMPI_Init(int *argc, char ***argv)
{
    check_host();
    if (face_thread_level(MPI_THREAD_SINGLE) == MPI_THREAD_MULTIPLE)
        return host_PMPI_Init_thread()(argc, argv, MPI_THREAD_MULTIPLE, &(int){0});
    return host_PMPI_Init()(argc, argv);
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    check_host();
    return host_PMPI_Init_thread()(argc, argv, face_thread_level(required), provided);
}
