/* How the host moves our calls on while the program waits in it. */
#include "face.h"
#include "file/request.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool is_polled;

static int on_progress(void)
{
    ofs_progress();
    ofs_give_way();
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

/* MPI has no call that asks, but packing none of a type checks it. */
static bool is_committed(MPI_Datatype type, MPI_Comm comm)
{
    char none = 0;

    return PMPI_Pack(&none, 0, type, &(char){0}, 1, &(int){0}, comm) == MPI_SUCCESS;
}

/* MPICH polls a request only in a wait for that request, and keeps its list of functions hidden. */
struct ofs_face face_abilities(void)
{
    bool polls = ofs_library_polls_requests();

    return (struct ofs_face){.defers = polls || keep_moving(),
                             .make_code = face_code,
                             .keep_moving = polls ? NULL : keep_moving,
                             .request_failed = face_request_failed,
                             .is_committed = is_committed,
                             .releases = true,
                             .adds_threads = face_adds_threads()};
}
