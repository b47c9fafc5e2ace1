/* A datatype's sequence of values, with the size of each in memory and in a representation that is
 * not native. Conversion works on packed data, so this is all that it needs of a type. */
#ifndef OFS_SIGNATURE_H
#define OFS_SIGNATURE_H

#include "datarep.h"

enum ofs_form {
    OFS_SIGNED, /* also any value that keeps its size */
    OFS_UNSIGNED,
    OFS_LONG_DOUBLE,
    OFS_OPAQUE, /* the program converts it */
    OFS_SEQUENCE,
};

/* One value, or a sequence of repeated signatures. */
struct ofs_signature {
    enum ofs_form form;
    int64_t native_bytes, external_bytes, values;
    bool narrows; /* some value has fewer bytes in the file than in memory */
    int64_t count;
    struct ofs_member {
        int64_t repeats;
        int64_t native_before, external_before, values_before;
        struct ofs_signature *of;
    } members[];
};

ofs_error ofs_signature_new(MPI_Datatype type, const struct ofs_datarep *datarep,
                            struct ofs_signature **signature);
void ofs_signature_free(struct ofs_signature *signature);

/* The bytes of data that a type has in the file. */
ofs_error ofs_external_bytes(MPI_Datatype type, const struct ofs_datarep *datarep, int64_t *bytes);

/* One value, in a stream of items of a signature that has data. */
struct ofs_value {
    int64_t native, external; /* where it starts in memory, packed, and in the file */
    int64_t bytes;            /* in the file */
    int64_t index;
};

/* The value, and the member of a sequence, that holds a byte of the file. */
struct ofs_value ofs_value_at(const struct ofs_signature *signature, int64_t position);
const struct ofs_member *ofs_member_at(const struct ofs_signature *sequence, int64_t position);

#endif
