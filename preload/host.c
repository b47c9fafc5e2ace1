/* Finding the host's functions, and making sure that it is the host we were built for. */
#define _GNU_SOURCE
#include "face.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define BUILT_FOR "Open MPI"
#define OTHER_FAMILY "MPICH or a library with its ABI"
static const char *const other_libraries[] = {"libmpi.so.12", "libmpich.so.12"};
#else
#define BUILT_FOR "MPICH"
#define OTHER_FAMILY "Open MPI"
static const char *const other_libraries[] = {"libmpi.so.40", "libmpi.so.20"};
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

__attribute__((constructor)) void face_check_host(void)
{
    int version = 0, subversion;

    for (size_t i = 0; i < sizeof other_libraries / sizeof *other_libraries; i++)
        if (dlopen(other_libraries[i], RTLD_LAZY | RTLD_NOLOAD))
            refuse(OTHER_FAMILY);
    /* MPI 4 added the large-count calls, which we must neither lack nor rely on in vain. */
    if (PMPI_Get_version(&version, &subversion) == MPI_SUCCESS &&
        (version >= 4) != (MPI_VERSION >= 4))
        refuse(version >= 4 ? "MPI 4 or later" : "MPI 3 or earlier");
}

/* An interpreter loads its MPI library long after our constructor has run. */
FACE_HOST(MPI_Init)
FACE_HOST(MPI_Init_thread)

int MPI_Init(int *argc, char ***argv)
{
    face_check_host();
    return host_MPI_Init()(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    face_check_host();
    return host_MPI_Init_thread()(argc, argv, required, provided);
}
