/* Finding the host's functions, and stepping aside if it is not the host that we were built for. */
#include "face.h"
#include "util/notice.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* One name for each ABI. */
static const char *const mpi_libraries[] = {"libmpi.so.12", "libmpich.so.12",  "libmpi.so.40",
                                            "libmpi.so.20", "libmpi_abi.so.1", "libmpi_abi.so.0"};

/* As a library or those that it needs define it. NULL if the library is not loaded. */
static void *symbol_in(const char *name, const char *symbol)
{
    void *library = name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    return library ? dlsym(library, symbol) : NULL;
}

static const char *path_of(const void *address)
{
    Dl_info library;

    return address && dladdr(address, &library) ? library.dli_fname : NULL;
}

const char *face_own_path(void)
{
    return path_of(mpi_libraries);
}

static const char *own_host(void)
{
    return path_of(symbol_in(face_own_path(), "PMPI_Get_version"));
}

static void say_misfit(const char *found, const char *outcome)
{
    const char *host = own_host();
    int claim = ofs_claim_on_host(UINT64_MAX);
    char text[512];

    /* One rank speaks for its host, and its claim to that must outlast a new start. */
    if (claim < 0 && errno == EADDRINUSE)
        return;
    if (claim >= 0)
        (void)fcntl(claim, F_SETFD, 0);
    (void)snprintf(text, sizeof text,
                   "liboceanfs was built for %.100s, but %.100s uses %s, %s. Build it again "
                   "with ./configure MPICC= and the program's own mpicc",
                   host ? host : "another MPI", program_invocation_short_name, found, outcome);
    ofs_notice(true, NULL, text);
}

/* Handles of one library mean nothing to another, so not even passing calls on is safe. */
static void refuse(const char *found)
{
    say_misfit(found, "and cannot run with it");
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

/* What the program uses in place of our host, or NULL. */
static const char *find_misfit(void)
{
    void *ours = symbol_in(own_host(), "PMPI_Init");
    int version = 0, subversion;

    for (size_t i = 0; ours && i < sizeof mpi_libraries / sizeof *mpi_libraries; i++) {
        void *loaded = symbol_in(mpi_libraries[i], "PMPI_Init");
        if (loaded && loaded != ours)
            return mpi_libraries[i];
    }
    /* MPI 4 added the large-count calls, which we must neither lack nor rely on in vain. */
    if (PMPI_Get_version(&version, &subversion) == MPI_SUCCESS &&
        (version >= 4) != (MPI_VERSION >= 4))
        return version >= 4 ? "MPI 4 or later" : "MPI 3 or earlier";
    return NULL;
}

/* Puts `other`, which may be empty, in our place in LD_PRELOAD. False if we are not in it. */
static bool leave_preload(const char *other)
{
    const char *users_list = getenv("LD_PRELOAD");
    char *copy = users_list ? strdup(users_list) : NULL, *list = NULL;
    size_t bytes;
    FILE *out = copy ? open_memstream(&list, &bytes) : NULL;
    bool found = false;

    for (char *rest = copy; out && rest;) {
        const char *entry = strsep(&rest, " :"),
                   *path = *entry ? path_of(symbol_in(entry, "PMPI_Init")) : NULL;
        bool is_us = path && path == face_own_path();
        found |= is_us;
        (void)fprintf(out, "%s ", is_us ? other : entry);
    }
    found = out && fclose(out) == 0 && found && setenv("LD_PRELOAD", list, 1) == 0;
    free(list);
    free(copy);
    return found;
}

/* Starts the program again, with the build that is installed for its MPI or else with none. That
 * build finds no others beside itself, so this comes to an end. */
__attribute__((constructor(101))) static void step_aside(int argc, char **argv)
{
    const char *found = find_misfit(), *own = face_own_path(),
               *slash = own ? strrchr(own, '/') : NULL;
    char other[PATH_MAX] = "";

    (void)argc;
    if (!found)
        return;
    if (slash)
        (void)snprintf(other, sizeof other, "%.*s/ad_oceanfs/for-%s", (int)(slash - own), own,
                       found);

    bool has_other = access(other, R_OK) == 0;
    char *program = realpath("/proc/self/exe", NULL);
    if (program && !getauxval(AT_SECURE) && leave_preload(has_other ? other : "")) {
        if (!has_other)
            say_misfit(found, "and runs without the driver");
        execv(program, argv);
    }
    free(program);
    refuse(found);
}

/* An interpreter loads its MPI library long after our constructor, when it cannot be started again.
 */
static void check_host(void)
{
    const char *found = find_misfit();

    if (found)
        refuse(found);
}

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
