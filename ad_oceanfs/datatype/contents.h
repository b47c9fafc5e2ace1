/* How a datatype was constructed, in one form for the int and the large-count constructors. */
#ifndef OFS_CONTENTS_H
#define OFS_CONTENTS_H

#include "../host/host.h"

#include <stdbool.h>

struct ofs_contents {
    int combiner;
    MPI_Count int_count, large_count, type_count; /* no types means a basic type */
    MPI_Count large_from;                         /* where the large counts stand among the ints */
    int *ints;
    MPI_Aint *addresses;
    MPI_Count *larges;
    MPI_Datatype *types;
};

/* Free the contents even after an error. */
ofs_error ofs_contents_get(MPI_Datatype type, struct ofs_contents *contents);
void ofs_contents_free(struct ofs_contents *contents);

/* The constructor's numbers in the order of its parameters, with arrays laid out in place. */
static inline int64_t ofs_argument(const struct ofs_contents *contents, int64_t index)
{
    if (index >= contents->large_from) {
        if (index - contents->large_from < contents->large_count)
            return contents->larges[index - contents->large_from];
        index -= contents->large_count;
    }
    return index < contents->int_count ? contents->ints[index]
                                       : contents->addresses[index - contents->int_count];
}

/* Where a number of an indexed type is kept, as are the others of its array. One of the two is
 * NULL. */
struct ofs_array {
    int *narrow;
    int64_t *wide;
};

struct ofs_array ofs_array_at(const struct ofs_contents *contents, int64_t index);

static inline int64_t ofs_element(struct ofs_array array, int64_t index)
{
    return array.narrow ? array.narrow[index] : array.wide[index];
}

bool ofs_type_is_basic(MPI_Datatype type);

/* Frees a handle unless it is null or predefined. */
void ofs_type_drop(MPI_Datatype *type);

#endif
