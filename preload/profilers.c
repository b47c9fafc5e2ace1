/* Keeps profilers in front of us.
 *
 * A profiler that is loaded after liboceanfs would see none of the calls that we define. Passing
 * them on to it is not enough: Darshan looks for the PMPI_ names only in the libraries after
 * itself. So before main we start the program again, with the profiler preloaded ahead of us. */
#define _GNU_SOURCE
#include "communication.h"
#include "face.h"
#include "file/calls.h"
#include "util/notice.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define OFS_CALL(name, ...) "MPI_File_" #name,
#define OFS_COUNTS(name, ...) OFS_CALL(name, ) OFS_CALL(name##_c, )
#define FACE_CALL(name, ...) "MPI_" #name,

static const char *const calls[] = {
    "MPI_Init",        "MPI_Init_thread",  "MPI_Wait",      "MPI_Waitall",
    "MPI_Waitany",     "MPI_Waitsome",     "MPI_Test",      "MPI_Testall",
    "MPI_Testany",     "MPI_Testsome",     "MPI_File_open", "MPI_File_close",
    "MPI_File_delete", "MPI_Barrier",      "MPI_Bcast",     "MPI_Bcast_c",
    "MPI_Abort",       "MPI_Query_thread", "MPI_Finalize",  OFS_FILE_CALLS FACE_COMMUNICATION};

static const struct link_map *library_of(const void *address)
{
    void *library = NULL;

    return address && dladdr1(address, &(Dl_info){0}, &library, RTLD_DL_LINKMAP) ? library : NULL;
}

static bool comes_before(const struct link_map *earlier, const struct link_map *later)
{
    while (earlier && earlier->l_next != later)
        earlier = earlier->l_next;
    return earlier != NULL;
}

/* The first library between us and the host that defines one of our calls, or NULL. */
static const struct link_map *hidden_profiler(void)
{
    const struct link_map *host = library_of(dlsym(RTLD_NEXT, "PMPI_Get_version")), *first = NULL;
    /* No profiler has this name, but a second copy of liboceanfs does. */
    const struct link_map *copy = library_of(dlsym(RTLD_NEXT, "PMPI_Errhandler_free"));
    void *handle = host ? dlopen(host->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    for (size_t i = 0; handle && i < sizeof calls / sizeof *calls; i++) {
        void *hosts = dlsym(handle, calls[i]), *next = dlsym(RTLD_NEXT, calls[i]);
        const struct link_map *found = hosts && next != hosts ? library_of(next) : NULL;
        if (found && found != copy && (!first || comes_before(found, first)))
            first = found;
    }
    return first;
}

/* What dlopen adds comes after the dynamic linker, and by then the program is running. */
static bool is_loaded_at_start(const struct link_map *library)
{
    return getauxval(AT_BASE) && comes_before(library, library_of((void *)getauxval(AT_BASE)));
}

static bool can_be_preloaded(const struct link_map *library)
{
    return strchr(library->l_name, '/') && !strpbrk(library->l_name, " :$");
}

/* From malloc: the libraries that are ahead of us already, the profiler, and then `rest`. */
static char *new_order(const struct link_map *own, const struct link_map *profiler,
                       const char *rest)
{
    const struct link_map *library = own;
    char *list = NULL;
    size_t bytes;
    FILE *out = open_memstream(&list, &bytes);

    if (!out)
        return NULL;
    while (library->l_prev)
        library = library->l_prev;
    for (; library != own; library = library->l_next)
        if (can_be_preloaded(library))
            (void)fprintf(out, "%s ", library->l_name);
    (void)fprintf(out, "%s %s", profiler->l_name, rest);
    return fclose(out) == 0 ? list : NULL;
}

/* Returns only if it fails. */
static void start_again(const struct link_map *profiler)
{
    const struct link_map *own = library_of(calls);
    char *list = own && is_loaded_at_start(own) && can_be_preloaded(profiler)
                     ? new_order(own, profiler, face_users_preload())
                     : NULL;

    if (list)
        face_restart(list, false);
    free(list);
}

/* Each new start moves one more profiler ahead of us, so they come to an end. */
__attribute__((constructor)) static void keep_profilers_ahead(void)
{
    const struct link_map *profiler = hidden_profiler();
    char text[400];

    if (profiler) {
        start_again(profiler);
        (void)snprintf(text, sizeof text,
                       "%.250s is loaded after liboceanfs, and sees no MPI-IO calls; put it first "
                       "in LD_PRELOAD",
                       profiler->l_name);
        ofs_notice(false, NULL, text);
    }
    /* The program and its children see what the user set. */
    face_restore_preload();
}
