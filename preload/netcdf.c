/* PnetCDF looks for a file by itself, and would do so under a name that still has our prefix. So it
 * gets the name without, and we remember that the file is ours. */
#include "face.h"

#include <dlfcn.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Of pnetcdf.h, which the build does not need. */
enum {
    NC_ENOTBUILT = -128
};

typedef int opener(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id);
opener ncmpi_open, ncmpi_create;

/* They stay, since PnetCDF opens a file again for independent calls. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *names;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool face_had_prefix(const char *name)
{
    pthread_mutex_lock(&mutex);
    bool found = name && tfind(name, &names, compare);
    pthread_mutex_unlock(&mutex);
    return found;
}

/* Without memory, other ranks may still ask for the driver. */
static void remember(const char *name)
{
    char *copy = strdup(name);

    pthread_mutex_lock(&mutex);
    char **node = copy ? tsearch(copy, &names, compare) : NULL;
    if (!node || *node != copy)
        free(copy);
    pthread_mutex_unlock(&mutex);
}

static opener *as_opener(void *address)
{
    opener *function;

    memcpy(&function, &address, sizeof function);
    return function == ncmpi_open || function == ncmpi_create ? NULL : function;
}

/* An interpreter's module keeps the libraries that it loads to itself. The caller is that module,
 * unless it made a tail call. */
static opener *find(const char *symbol, const void *caller)
{
    opener *function = as_opener(dlsym(RTLD_NEXT, symbol));

    if (!function)
        function = as_opener(face_symbol_in(face_path_of(caller), symbol));
    for (const struct link_map *library = _r_debug.r_map; library && !function;
         library = library->l_next)
        function = as_opener(face_symbol_in(library->l_name, symbol));
    return function;
}

static int pass_on(opener *function, MPI_Comm comm, const char *path, int mode, MPI_Info info,
                   int *id)
{
    if (!function)
        return NC_ENOTBUILT;
    if (path && strncasecmp(path, OFS_PREFIX, strlen(OFS_PREFIX)) == 0)
        remember(path += strlen(OFS_PREFIX));
    return function(comm, path, mode, info, id);
}

int ncmpi_open(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id)
{
    return pass_on(find(__func__, __builtin_return_address(0)), comm, path, mode, info, id);
}

int ncmpi_create(MPI_Comm comm, const char *path, int mode, MPI_Info info, int *id)
{
    return pass_on(find(__func__, __builtin_return_address(0)), comm, path, mode, info, id);
}
