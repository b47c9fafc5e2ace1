/* MPICH gives the driver no turns while the program waits in it. So across nodes a collective
 * operation can outlast its call only if a thread of the driver may call MPI. That makes every call
 * of the program's a little dearer, and is settled in MPI_Init. */
#include "face.h"
#include "file/request.h"
#include "util/parse.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FACE_WRAPS(MPI_Init)
FACE_WRAPS(MPI_Init_thread)
FACE_WRAPS(MPI_Query_thread)
FACE_WRAPS(MPI_Finalize)

/* The program is told only of what it asked for, so it calls MPI as it would without us. */
static int programs_level = MPI_THREAD_MULTIPLE;

static bool writes_behind(void)
{
    const char *value = getenv("OCEANFS_WRITE_BEHIND"), *hints = getenv("OCEANFS_HINTS");

    return (value && *value && ofs_parse_switch(value) != OFS_DISABLE) ||
           (hints && strcasestr(hints, "write_behind"));
}

/* The names of what an object defines and imports. */
struct names {
    const char *text;
    size_t bytes;
};

static struct names names_of(const struct dl_phdr_info *object)
{
    const ElfW(Dyn) *entry = NULL;
    uintptr_t address = 0;
    size_t bytes = 0;

    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        address = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : address;
        bytes = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : bytes;
    }
    /* The dynamic linker has relocated it only where it could write. */
    return (struct names){
        (const char *)(address < object->dlpi_addr ? object->dlpi_addr + address : address), bytes};
}

static bool mentions(struct names names, const char *prefix, const char *call)
{
    char name[32];

    (void)snprintf(name, sizeof name, "%s%s", prefix, call);
    return names.text && memmem(names.text, names.bytes, name, strlen(name));
}

/* In C or Fortran. MPI's own libraries and profilers have the names that start with P too. */
static int calls_nonblocking_collectives(struct dl_phdr_info *object, size_t unused, void *state)
{
    static const char *const calls[] = {"iread_all", "iread_at_all", "iwrite_all", "iwrite_at_all"};
    struct names names = names_of(object);

    (void)unused, (void)state;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (mentions(names, "ile_", calls[i]) && !mentions(names, "PMPI_File_", calls[i]) &&
            !mentions(names, "pmpi_file_", calls[i]))
            return true;
    return false;
}

/* Open MPI does give turns, and with threads some of its components refuse to run. */
static bool wants_threads(void)
{
    return ofs_library_polls_requests() && !getenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL") &&
           (writes_behind() || dl_iterate_phdr(calls_nonblocking_collectives, NULL));
}

static int start_with_threads(int *argc, char ***argv, int required, int *provided)
{
    int code = host_PMPI_Init_thread()(argc, argv, MPI_THREAD_MULTIPLE, provided);

    programs_level = required;
    return code == MPI_SUCCESS ? PMPI_Query_thread(provided) : code;
}

int PMPI_Init(int *argc, char ***argv)
{
    face_check_host();
    return wants_threads() ? start_with_threads(argc, argv, MPI_THREAD_SINGLE, &(int){0})
                           : host_PMPI_Init()(argc, argv);
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    face_check_host();
    return (provided && wants_threads() ? start_with_threads
                                        : host_PMPI_Init_thread())(argc, argv, required, provided);
}

int PMPI_Query_thread(int *provided)
{
    int code = host_PMPI_Query_thread()(provided);

    if (code == MPI_SUCCESS && *provided > programs_level)
        *provided = programs_level;
    return code;
}

int PMPI_Finalize(void)
{
    ofs_before_finalize();
    return host_PMPI_Finalize()();
}

bool face_adds_threads(void)
{
    int level = MPI_THREAD_SINGLE;

    return host_PMPI_Query_thread()(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE &&
           level > programs_level;
}
