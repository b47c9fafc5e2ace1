#include "caller.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

/* Ours, MPICH's, and those of a few profilers. */
enum {
    FRAMES = 16
};

bool ofs_called_from(const char *library)
{
    void *frames[FRAMES];
    Dl_info caller;

    for (int i = backtrace(frames, FRAMES) - 1; i > 0; i--)
        if (dladdr(frames[i], &caller) && strstr(caller.dli_fname, library))
            return true;
    return false;
}
