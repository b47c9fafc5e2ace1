/* MPICH gives the driver no turns while the program waits in it, so across nodes a write can stay
 * behind only if a thread of the driver may call MPI. That is settled in MPI_Init, when the only
 * hints to go by are the variables. */
#include "face.h"
#include "util/parse.h"

#include <stdlib.h>
#include <string.h>

static bool wants_threads(void)
{
#ifdef OPEN_MPI
    /* It does give turns, and with threads some of its components refuse to run. */
    return false;
#else
    const char *value = getenv("OCEANFS_WRITE_BEHIND"), *hints = getenv("OCEANFS_HINTS");

    return (value && *value && ofs_parse_switch(value) != OFS_DISABLE) ||
           (hints && strcasestr(hints, "write_behind"));
#endif
}

int face_thread_level(int required)
{
    return wants_threads() ? MPI_THREAD_MULTIPLE : required;
}
