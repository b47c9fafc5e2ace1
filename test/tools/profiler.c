/* A small PMPI tool. At MPI_Finalize each rank prints "NAME saw N opens, N writes, N waits".
 *
 * With -DBY_NEXT it looks for the PMPI_ names in the libraries after itself, as Darshan does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifndef NAME
#define NAME "profiler"
#endif

#ifdef BY_NEXT
#define ONWARD(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, "P" #name))
#else
#define ONWARD(name) P##name
#endif

static int opens, writes, waits;

int MPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    opens++;
    return ONWARD(MPI_File_open)(comm, filename, amode, info, fh);
}

int MPI_File_iwrite_at_all(MPI_File fh, MPI_Offset offset, const void *buf, int count,
                           MPI_Datatype datatype, MPI_Request *request)
{
    writes++;
    return ONWARD(MPI_File_iwrite_at_all)(fh, offset, buf, count, datatype, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits++;
    return ONWARD(MPI_Wait)(request, status);
}

int MPI_Finalize(void)
{
    printf(NAME " saw %d opens, %d writes, %d waits\n", opens, writes, waits);
    return ONWARD(MPI_Finalize)();
}
