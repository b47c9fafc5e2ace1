/* Data representations: the three of the standard, and those that the program registers. */
#ifndef OFS_DATAREP_H
#define OFS_DATAREP_H

#include "../host/host.h"
#include "../layout/copy.h"

enum ofs_datarep_kind {
    OFS_NATIVE,
    OFS_EXTERNAL32,
    OFS_REGISTERED,
};

/* MPI_Datarep_conversion_function_c, which MPI 3 lacks. */
typedef int ofs_large_conversion(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);

struct ofs_datarep {
    const char *name;
    enum ofs_datarep_kind kind;
    /* For each direction at most one of the two. With neither, the bytes are only copied. */
    MPI_Datarep_conversion_function *convert[2];
    ofs_large_conversion *convert_large[2];
    MPI_Datarep_extent_function *extent;
    void *state;
    bool in_fortran; /* the functions are Fortran procedures; set when it is registered */
};

extern const struct ofs_datarep ofs_native;

/* Keeps a copy for as long as the process lives. */
ofs_error ofs_datarep_register(struct ofs_datarep datarep);

/* NULL if there is none of that name. */
const struct ofs_datarep *ofs_datarep_find(const char *name);

/* The bytes that a predefined type takes in a registered representation. */
ofs_error ofs_datarep_extent(const struct ofs_datarep *datarep, MPI_Datatype type, int64_t *bytes);

static inline bool ofs_datarep_converts(const struct ofs_datarep *datarep,
                                        enum ofs_direction direction)
{
    return datarep->convert[direction] || datarep->convert_large[direction];
}

/* Has the program convert some values of `buffer`, to or from `packed`. They are fewer than 2^31.
 */
ofs_error ofs_datarep_convert(const struct ofs_datarep *datarep, enum ofs_direction direction,
                              void *buffer, MPI_Datatype type, struct ofs_range values,
                              void *packed);

#endif
