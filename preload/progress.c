/* How the host moves our calls on while the program waits in it. */
#define _GNU_SOURCE
#include "face.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#ifdef OPEN_MPI
static bool is_polled;

static int on_progress(void)
{
    ofs_progress();
    return 0; /* events */
}

/* Open MPI calls a list of functions in every wait, as its own MPI-IO has it do. */
static void register_with_host(void)
{
    void *address = dlsym(RTLD_DEFAULT, "opal_progress_register");
    int (*add)(int (*)(void));

    memcpy(&add, &address, sizeof add);
    is_polled = add && add(on_progress) == 0;
}

static bool keep_moving(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_with_host);
    return is_polled;
}

struct ofs_face face_abilities(void)
{
    return (struct ofs_face){keep_moving(),       face_code, keep_moving,
                             face_request_failed, NULL,      true};
}
#else
/* MPICH polls a request only in a wait for that request, and keeps its list of functions hidden. */
struct ofs_face face_abilities(void)
{
    return (struct ofs_face){true, face_code, NULL, face_request_failed, NULL, true};
}
#endif
