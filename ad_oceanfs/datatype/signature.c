#include "signature.h"
#include "contents.h"

#include <stdlib.h>

void ofs_signature_free(struct ofs_signature *signature)
{
    for (int64_t i = 0; signature && i < signature->count; i++)
        ofs_signature_free(signature->members[i].of);
    free(signature);
}

static ofs_error allocate(struct ofs_signature **signature, enum ofs_form form, int64_t members)
{
    *signature = calloc(1, sizeof **signature + (size_t)members * sizeof(struct ofs_member));
    if (!*signature)
        return ofs_fail(OFS_E_MEMORY);
    (*signature)->form = form;
    return OFS_OK;
}

static ofs_error append(struct ofs_signature *sequence, int64_t repeats, struct ofs_signature *of)
{
    sequence->members[sequence->count++] = (struct ofs_member){
        repeats, sequence->native_bytes, sequence->external_bytes, sequence->values, of};
    sequence->narrows |= of && of->narrows;
    if (of && ofs_scale(repeats, of->values, sequence->values, &sequence->values) &&
        ofs_scale(repeats, of->native_bytes, sequence->native_bytes, &sequence->native_bytes) &&
        ofs_scale(repeats, of->external_bytes, sequence->external_bytes, &sequence->external_bytes))
        return OFS_OK;
    return ofs_fail(OFS_E_TOO_FAR);
}

struct descent {
    const struct ofs_datarep *datarep;
    int depth;
};

static ofs_error build(MPI_Datatype type, struct descent descent, struct ofs_signature **signature);

static ofs_error add_type(struct ofs_signature *sequence, int64_t repeats, MPI_Datatype type,
                          struct descent descent)
{
    struct ofs_signature *of = NULL;
    ofs_error error = build(type, (struct descent){descent.datarep, descent.depth + 1}, &of);

    return ofs_first_error(error, append(sequence, repeats, of));
}

static ofs_error number(struct ofs_signature **signature, enum ofs_form form, int64_t native_bytes,
                        int64_t external_bytes)
{
    ofs_error error = allocate(signature, form, 0);

    if (!error) {
        (*signature)->native_bytes = native_bytes;
        (*signature)->external_bytes = external_bytes;
        (*signature)->values = 1;
        (*signature)->narrows = external_bytes < native_bytes;
    }
    return error;
}

/* Whether a predefined type is two numbers, as pairs and complex numbers are, and which. */
static bool split_pair(MPI_Datatype type, int combiner, MPI_Count bytes, MPI_Datatype halves[2])
{
    const MPI_Datatype pairs[][3] = {
        {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
        {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
        {MPI_LONG_INT, MPI_LONG, MPI_INT},
        {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
        {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
        {MPI_C_LONG_DOUBLE_COMPLEX, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE},
        {MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE},
    };
    const MPI_Datatype twins[] = {
        MPI_2INT,
        MPI_2INTEGER,
        MPI_2REAL,
        MPI_2DOUBLE_PRECISION,
        MPI_COMPLEX,
        MPI_DOUBLE_COMPLEX,
        MPI_COMPLEX8,
        MPI_COMPLEX16,
        MPI_C_FLOAT_COMPLEX,
        MPI_C_DOUBLE_COMPLEX,
        MPI_CXX_FLOAT_COMPLEX,
        MPI_CXX_DOUBLE_COMPLEX,
    };
    bool twin = combiner == MPI_COMBINER_F90_COMPLEX;

    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (pairs[i][0] == type) {
            halves[0] = pairs[i][1];
            halves[1] = pairs[i][2];
            return true;
        }
    }
    for (size_t i = 0; i < sizeof twins / sizeof(MPI_Datatype); i++)
        twin |= twins[i] == type;
    halves[0] = halves[1] = bytes == 8 ? MPI_INT32_T : MPI_INT64_T;
    return twin && bytes <= 16;
}

static ofs_error build_basic(MPI_Datatype type, int combiner, MPI_Count bytes,
                             const struct ofs_datarep *datarep, struct ofs_signature **signature)
{
    MPI_Datatype halves[2];

    if (datarep->kind == OFS_REGISTERED) {
        int64_t extent;
        ofs_error error = ofs_datarep_extent(datarep, type, &extent);
        return error ? error : number(signature, OFS_OPAQUE, bytes, extent);
    }
    if (split_pair(type, combiner, bytes, halves)) {
        ofs_error error = allocate(signature, OFS_SEQUENCE, 2);
        for (int i = 0; i < 2 && !error; i++)
            error = add_type(*signature, 1, halves[i], (struct descent){datarep, 0});
        return error;
    }
    if (type == MPI_LONG || type == MPI_UNSIGNED_LONG)
        return number(signature, type == MPI_LONG ? OFS_SIGNED : OFS_UNSIGNED, bytes, 4);
    if (type == MPI_WCHAR)
        return number(signature, OFS_UNSIGNED, bytes, 2);
    if (type == MPI_LONG_DOUBLE)
        return number(signature, OFS_LONG_DOUBLE, bytes, 16);
    return bytes <= 16 ? number(signature, OFS_SIGNED, bytes, bytes) : ofs_fail(OFS_E_NO_EXTERNAL);
}

static ofs_error build_derived(const struct ofs_contents *contents, MPI_Count bytes,
                               struct descent descent, struct ofs_signature **signature)
{
    ofs_error error = allocate(signature, OFS_SEQUENCE, contents->type_count);

    for (MPI_Count i = 0; i < contents->type_count && !error; i++) {
        MPI_Count member_bytes = 0;
        error = ofs_mpi(PMPI_Type_size_x(contents->types[i], &member_bytes));
        if (error || member_bytes == 0)
            continue;
        int64_t repeats = contents->combiner == MPI_COMBINER_STRUCT ? ofs_argument(contents, 1 + i)
                                                                    : bytes / member_bytes;
        if (repeats > 0)
            error = add_type(*signature, repeats, contents->types[i], descent);
    }
    return error;
}

static ofs_error build(MPI_Datatype type, struct descent descent, struct ofs_signature **signature)
{
    struct ofs_contents contents;
    MPI_Count bytes = 0;

    if (descent.depth > OFS_MAX_DEPTH)
        return ofs_fail(OFS_E_TOO_DEEP);
    ofs_error error = ofs_contents_get(type, &contents);
    if (!error)
        error = ofs_mpi(PMPI_Type_size_x(type, &bytes));
    if (!error && contents.type_count == 0 && bytes > 0)
        error = build_basic(type, contents.combiner, bytes, descent.datarep, signature);
    else if (!error)
        error = build_derived(&contents, bytes, descent, signature);
    ofs_contents_free(&contents);
    return error;
}

ofs_error ofs_signature_new(MPI_Datatype type, const struct ofs_datarep *datarep,
                            struct ofs_signature **signature)
{
    *signature = NULL;
    ofs_error error = build(type, (struct descent){datarep, 0}, signature);
    if (error) {
        ofs_signature_free(*signature);
        *signature = NULL;
    }
    return error;
}

ofs_error ofs_external_bytes(MPI_Datatype type, const struct ofs_datarep *datarep, int64_t *bytes)
{
    struct ofs_signature *signature;
    ofs_error error = ofs_signature_new(type, datarep, &signature);

    *bytes = signature ? signature->external_bytes : 0;
    ofs_signature_free(signature);
    return error;
}

const struct ofs_member *ofs_member_at(const struct ofs_signature *sequence, int64_t position)
{
    const struct ofs_member *member = sequence->members;

    for (int64_t count = sequence->count; count > 1; count -= count >> 1)
        member += member[count >> 1].external_before <= position ? count >> 1 : 0;
    return member;
}

struct ofs_value ofs_value_at(const struct ofs_signature *signature, int64_t position)
{
    for (struct ofs_value value = {0};;) {
        int64_t repeats = (position - value.external) / signature->external_bytes;

        value.native += repeats * signature->native_bytes;
        value.external += repeats * signature->external_bytes;
        value.index += repeats * signature->values;
        value.bytes = signature->external_bytes;
        if (signature->form != OFS_SEQUENCE)
            return value;

        const struct ofs_member *member = ofs_member_at(signature, position - value.external);
        value.native += member->native_before;
        value.external += member->external_before;
        value.index += member->values_before;
        signature = member->of;
    }
}
