#include "contents.h"
#include "../util/pages.h"

#include <limits.h>
#include <stdlib.h>

/* The int forms of these calls refuse a type from a large-count constructor. */
static int get_envelope(MPI_Datatype type, struct ofs_contents *contents, MPI_Count *addresses)
{
#if MPI_VERSION >= 4
    return PMPI_Type_get_envelope_c(type, &contents->int_count, addresses, &contents->large_count,
                                    &contents->type_count, &contents->combiner);
#else
    int counts[3] = {0};
    int code = PMPI_Type_get_envelope(type, counts, counts + 1, counts + 2, &contents->combiner);
    contents->int_count = counts[0];
    *addresses = counts[1];
    contents->type_count = counts[2];
    return code;
#endif
}

static int get_arrays(MPI_Datatype type, struct ofs_contents *contents, MPI_Count addresses,
                      MPI_Count types)
{
#if MPI_VERSION >= 4
    if (contents->large_count > 0 || contents->int_count > INT_MAX)
        return PMPI_Type_get_contents_c(type, contents->int_count, addresses, contents->large_count,
                                        types, contents->ints, contents->addresses,
                                        contents->larges, contents->types);
#endif
    return PMPI_Type_get_contents(type, (int)contents->int_count, (int)addresses, (int)types,
                                  contents->ints, contents->addresses, contents->types);
}

ofs_error ofs_contents_get(MPI_Datatype type, struct ofs_contents *contents)
{
    MPI_Count addresses;

    *contents = (struct ofs_contents){0};
    int code = get_envelope(type, contents, &addresses);
    MPI_Count types = contents->type_count;
    contents->type_count = 0;
    if (code != MPI_SUCCESS)
        return ofs_fail(OFS_E_BAD_TYPE);
    if (types == 0)
        return OFS_OK;

    contents->ints = ofs_bulk(contents->int_count, sizeof(int));
    contents->addresses = ofs_bulk(addresses, sizeof(MPI_Aint));
    contents->larges = ofs_bulk(contents->large_count, sizeof(MPI_Count));
    contents->types = ofs_bulk(types, sizeof(MPI_Datatype));
    if (!contents->ints || !contents->addresses || !contents->larges || !contents->types)
        return ofs_fail(OFS_E_MEMORY);
    if (get_arrays(type, contents, addresses, types) != MPI_SUCCESS)
        return ofs_fail(OFS_E_BAD_TYPE);
    contents->type_count = types;
    if (contents->combiner == MPI_COMBINER_SUBARRAY)
        contents->large_from = 1;
    else if (contents->combiner == MPI_COMBINER_DARRAY)
        contents->large_from = 3;
    return OFS_OK;
}

void ofs_contents_free(struct ofs_contents *contents)
{
    for (MPI_Count i = 0; i < contents->type_count; i++)
        ofs_type_drop(&contents->types[i]);
    free(contents->ints);
    free(contents->addresses);
    free(contents->larges);
    free(contents->types);
}

_Static_assert(sizeof(MPI_Aint) == sizeof(int64_t) && sizeof(MPI_Count) == sizeof(int64_t),
               "both are read as int64_t");

struct ofs_array ofs_array_at(const struct ofs_contents *contents, int64_t index)
{
    if (contents->large_count > 0)
        return (struct ofs_array){.wide = (int64_t *)contents->larges + index};
    if (index < contents->int_count)
        return (struct ofs_array){.narrow = contents->ints + index};
    return (struct ofs_array){.wide =
                                  (int64_t *)contents->addresses + (index - contents->int_count)};
}

bool ofs_type_is_basic(MPI_Datatype type)
{
    struct ofs_contents envelope = {0};
    MPI_Count addresses;

    if (get_envelope(type, &envelope, &addresses) != MPI_SUCCESS)
        return true;
    /* A struct may have no members. */
    return envelope.type_count == 0 && envelope.combiner != MPI_COMBINER_STRUCT;
}

void ofs_type_drop(MPI_Datatype *type)
{
    if (*type != MPI_DATATYPE_NULL && !ofs_type_is_basic(*type))
        PMPI_Type_free(type);
    *type = MPI_DATATYPE_NULL;
}
