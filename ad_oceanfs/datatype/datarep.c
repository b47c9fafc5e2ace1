#include "datarep.h"
#include "../host/caller.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef void fortran_extent(int *type, MPI_Aint *extent, void *state, int *code);
typedef void fortran_conversion(void *buffer, int *type, void *count, void *packed,
                                MPI_Offset *position, void *state, int *code);

struct entry {
    struct ofs_datarep datarep;
    MPI_Aint fortran_state;
    struct entry *next;
    char name[];
};

const struct ofs_datarep ofs_native = {.name = "native"};
static const struct ofs_datarep internal = {.name = "internal"};
static const struct ofs_datarep external32 = {.name = "external32", .kind = OFS_EXTERNAL32};

/* Entries never change or go, so only adding one needs the mutex. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *_Atomic registered;

const struct ofs_datarep *ofs_datarep_find(const char *name)
{
    const struct ofs_datarep *const standard[] = {&ofs_native, &internal, &external32, NULL};

    for (int i = 0; name && standard[i]; i++)
        if (strcasecmp(name, standard[i]->name) == 0)
            return standard[i];
    for (const struct entry *entry = registered; name && entry; entry = entry->next)
        if (strcmp(name, entry->name) == 0)
            return &entry->datarep;
    return NULL;
}

static ofs_error add(struct ofs_datarep datarep)
{
    size_t name_bytes = strlen(datarep.name) + 1;
    struct entry *entry = malloc(sizeof *entry + name_bytes);

    if (!entry)
        return ofs_fail(OFS_E_MEMORY);
    entry->datarep = datarep;
    entry->datarep.name = memcpy(entry->name, datarep.name, name_bytes);
    entry->datarep.kind = OFS_REGISTERED;
    /* MPICH's bindings pass Fortran procedures as if they were C functions: ROMIO calls none. */
    entry->datarep.in_fortran =
        datarep.state && (ofs_called_from("/libmpifort") || ofs_called_from("/libmpichfort"));
    if (entry->datarep.in_fortran)
        entry->datarep.state = memcpy(&entry->fortran_state, datarep.state, sizeof(MPI_Aint));
    entry->next = registered;
    registered = entry;
    return OFS_OK;
}

ofs_error ofs_datarep_register(struct ofs_datarep datarep)
{
    if (!datarep.name || !datarep.extent)
        return ofs_fail(OFS_E_NULL_ARGUMENT);
    if (!*datarep.name || strlen(datarep.name) >= MPI_MAX_DATAREP_STRING)
        return ofs_fail(OFS_E_DATAREP_NAME);
    pthread_mutex_lock(&mutex);
    ofs_error error = ofs_datarep_find(datarep.name) ? ofs_fail(OFS_E_DUP_DATAREP) : add(datarep);
    pthread_mutex_unlock(&mutex);
    return error;
}

/* Such a handle is an integer in MPICH. */
static int to_fortran(MPI_Datatype type)
{
    return (int)(intptr_t)type;
}

ofs_error ofs_datarep_extent(const struct ofs_datarep *datarep, MPI_Datatype type, int64_t *bytes)
{
    MPI_Aint extent = 0;
    int code = MPI_SUCCESS;

    if (datarep->in_fortran)
        ((fortran_extent *)(void (*)(void))datarep->extent)(&(int){to_fortran(type)}, &extent,
                                                            datarep->state, &code);
    else
        code = datarep->extent(type, &extent, datarep->state);
    *bytes = extent;
    /* A value must fit into one piece of a call. */
    return code == MPI_SUCCESS && extent > 0 && extent <= OFS_MIB ? OFS_OK
                                                                  : ofs_fail(OFS_E_DATAREP_EXTENT);
}

ofs_error ofs_datarep_convert(const struct ofs_datarep *datarep, enum ofs_direction direction,
                              void *buffer, MPI_Datatype type, struct ofs_range values,
                              void *packed)
{
    int count = (int)(values.end - values.first);
    MPI_Datarep_conversion_function *small = datarep->convert[direction];
    ofs_large_conversion *large = datarep->convert_large[direction];
    int code = MPI_SUCCESS;

    if (datarep->in_fortran)
        ((fortran_conversion *)(small ? (void (*)(void))small : (void (*)(void))large))(
            buffer, &(int){to_fortran(type)}, small ? (void *)&count : &(MPI_Count){count}, packed,
            &(MPI_Offset){values.first}, datarep->state, &code);
    else if (small)
        code = small(buffer, type, count, packed, values.first, datarep->state);
    else
        code = large(buffer, type, count, packed, values.first, datarep->state);
    return code == MPI_SUCCESS ? OFS_OK : ofs_fail(OFS_E_DATAREP_FAILED);
}
