#include "fortran.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

/* Ours, MPICH's, and those of a few profilers. */
enum {
    FRAMES = 12
};

bool ofs_called_from_mpich_fortran(void)
{
    void *frames[FRAMES];
    Dl_info caller;

    for (int i = backtrace(frames, FRAMES) - 1; i > 0; i--)
        if (dladdr(frames[i], &caller) &&
            (strstr(caller.dli_fname, "/libmpifort") || strstr(caller.dli_fname, "/libmpichfort")))
            return true;
    return false;
}
