/* Finding the host's functions, and stepping aside if it is not the host that we were built for. */
#include "face.h"
#include "util/notice.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One name for each ABI. */
static const char *const mpi_libraries[] = {"libmpi.so.12", "libmpich.so.12",  "libmpi.so.40",
                                            "libmpi.so.20", "libmpi_abi.so.1", "libmpi_abi.so.0"};

void *face_symbol_in(const char *name, const char *symbol)
{
    void *library = name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    return library ? dlsym(library, symbol) : NULL;
}

const char *face_path_of(const void *address)
{
    Dl_info library;

    return address && dladdr(address, &library) ? library.dli_fname : NULL;
}

const char *face_own_path(void)
{
    return face_path_of(mpi_libraries);
}

static const char *own_host(void)
{
    return face_path_of(face_symbol_in(face_own_path(), "PMPI_Get_version"));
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
    (void)fprintf(
        stderr,
        "oceanfs: liboceanfs does not fit %s, which uses %s, and it cannot be started again "
        "without it. Build it again with ./configure MPICC= and the program's own mpicc\n",
        program_invocation_short_name, found);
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
    void *ours = face_symbol_in(own_host(), "PMPI_Init");
    int version = 0, subversion;

    for (size_t i = 0; ours && i < sizeof mpi_libraries / sizeof *mpi_libraries; i++) {
        void *loaded = face_symbol_in(mpi_libraries[i], "PMPI_Init");
        if (loaded && loaded != ours)
            return mpi_libraries[i];
    }
    /* MPI 4 added the large-count calls, which we must neither lack nor rely on in vain. */
    if (PMPI_Get_version(&version, &subversion) == MPI_SUCCESS &&
        (version >= 4) != (MPI_VERSION >= 4))
        return version >= 4 ? "MPI 4 or later" : "MPI 3 or earlier";
    return NULL;
}

/* From malloc: the user's LD_PRELOAD with `other`, which may be empty, in our place. NULL if we are
 * not in it. */
static char *preload_without_us(const char *other)
{
    char *copy = strdup(face_users_preload()), *list = NULL;
    size_t bytes;
    FILE *out = copy ? open_memstream(&list, &bytes) : NULL;
    bool found = false;

    for (char *rest = copy; out && rest;) {
        const char *entry = strsep(&rest, " :"),
                   *path = *entry ? face_path_of(face_symbol_in(entry, "PMPI_Init")) : NULL;
        bool is_us = path && path == face_own_path();
        found |= is_us;
        (void)fprintf(out, "%s ", is_us ? other : entry);
    }
    free(copy);
    if (out && fclose(out) == 0 && found)
        return list;
    free(list);
    return NULL;
}

/* If we are preloaded, starts the program again with the build that is installed for its MPI, or
 * else with none. That build finds no others beside itself, so this comes to an end. */
static void leave_preload(const char *found, bool is_late)
{
    const char *own = face_own_path(), *slash = own ? strrchr(own, '/') : NULL;
    char other[PATH_MAX] = "";

    if (slash)
        (void)snprintf(other, sizeof other, "%.*s/ad_oceanfs/for-%s", (int)(slash - own), own,
                       found);

    bool has_other = access(other, R_OK) == 0;
    char *list = preload_without_us(has_other ? other : "");
    if (!list)
        return;
    if (!face_can_restart())
        refuse(found);
    if (is_late)
        say_misfit(found, has_other ? "so it starts again with the build for that"
                                    : "so it starts again, and runs without the driver");
    else if (!has_other)
        say_misfit(found, "and runs without the driver");
    face_restart(list, true);
    refuse(found);
}

/* We are linked in and cannot leave, so the program's library goes ahead of us. */
static void get_behind(const char *found)
{
    void *theirs = face_symbol_in(found, "PMPI_Init");
    const char *now = getenv("LD_PRELOAD"), *library = theirs ? face_path_of(theirs) : own_host();
    char *list;

    if (library && dlsym(RTLD_DEFAULT, "PMPI_Init") == face_symbol_in(library, "PMPI_Init"))
        return;
    if (library && !(now && strstr(now, library)) &&
        asprintf(&list, "%s %s", now ? now : "", library) >= 0) {
        say_misfit(found, "and runs without the driver");
        face_restart(list, false);
    }
    refuse(found);
}

static void step_aside(bool is_late)
{
    const char *found = find_misfit();

    if (!found)
        return;
    leave_preload(found, is_late);
    get_behind(found);
}

__attribute__((constructor(102))) static void check_at_start(void)
{
    step_aside(false);
}

/* An interpreter loads its MPI library long after that. */
void face_check_host(void)
{
    step_aside(true);
}
