#include "external32.h"
#include "contents.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum form {
    SIGNED, /* also any value that keeps its size */
    UNSIGNED,
    LONG_DOUBLE,
    SEQUENCE,
};

/* One number, or a sequence of repeated signatures. */
struct ofs_signature {
    enum form form;
    int64_t native_bytes, external_bytes;
    bool narrows;
    int64_t count;
    struct member {
        int64_t repeats;
        int64_t native_before, external_before;
        struct ofs_signature *of;
    } members[];
};

void ofs_signature_free(struct ofs_signature *signature)
{
    for (int64_t i = 0; signature && i < signature->count; i++)
        ofs_signature_free(signature->members[i].of);
    free(signature);
}

int64_t ofs_signature_bytes(const struct ofs_signature *signature)
{
    return signature->external_bytes;
}

bool ofs_signature_narrows(const struct ofs_signature *signature)
{
    return signature->narrows;
}

static ofs_error allocate(struct ofs_signature **signature, enum form form, int64_t members)
{
    *signature = calloc(1, sizeof **signature + (size_t)members * sizeof(struct member));
    if (!*signature)
        return ofs_fail(OFS_E_MEMORY);
    (*signature)->form = form;
    return OFS_OK;
}

static ofs_error append(struct ofs_signature *sequence, int64_t repeats, struct ofs_signature *of)
{
    sequence->members[sequence->count++] =
        (struct member){repeats, sequence->native_bytes, sequence->external_bytes, of};
    sequence->narrows |= of && of->narrows;
    if (of &&
        ofs_scale(repeats, of->native_bytes, sequence->native_bytes, &sequence->native_bytes) &&
        ofs_scale(repeats, of->external_bytes, sequence->external_bytes, &sequence->external_bytes))
        return OFS_OK;
    return ofs_fail(OFS_E_TOO_FAR);
}

static ofs_error build(MPI_Datatype type, int depth, struct ofs_signature **signature);

static ofs_error add_type(struct ofs_signature *sequence, int64_t repeats, MPI_Datatype type,
                          int depth)
{
    struct ofs_signature *of = NULL;
    ofs_error error = build(type, depth + 1, &of);

    return ofs_first_error(error, append(sequence, repeats, of));
}

static ofs_error number(struct ofs_signature **signature, enum form form, int64_t native_bytes,
                        int64_t external_bytes)
{
    ofs_error error = allocate(signature, form, 0);

    if (!error) {
        (*signature)->native_bytes = native_bytes;
        (*signature)->external_bytes = external_bytes;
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
                             struct ofs_signature **signature)
{
    MPI_Datatype halves[2];

    if (split_pair(type, combiner, bytes, halves)) {
        ofs_error error = allocate(signature, SEQUENCE, 2);
        for (int i = 0; i < 2 && !error; i++)
            error = add_type(*signature, 1, halves[i], 0);
        return error;
    }
    if (type == MPI_LONG || type == MPI_UNSIGNED_LONG)
        return number(signature, type == MPI_LONG ? SIGNED : UNSIGNED, bytes, 4);
    if (type == MPI_WCHAR)
        return number(signature, UNSIGNED, bytes, 2);
    if (type == MPI_LONG_DOUBLE)
        return number(signature, LONG_DOUBLE, bytes, 16);
    return bytes <= 16 ? number(signature, SIGNED, bytes, bytes) : ofs_fail(OFS_E_NO_EXTERNAL);
}

static ofs_error build_derived(const struct ofs_contents *contents, MPI_Count bytes, int depth,
                               struct ofs_signature **signature)
{
    ofs_error error = allocate(signature, SEQUENCE, contents->type_count);

    for (MPI_Count i = 0; i < contents->type_count && !error; i++) {
        MPI_Count member_bytes = 0;
        error = ofs_mpi(PMPI_Type_size_x(contents->types[i], &member_bytes));
        if (error || member_bytes == 0)
            continue;
        int64_t repeats = contents->combiner == MPI_COMBINER_STRUCT ? ofs_argument(contents, 1 + i)
                                                                    : bytes / member_bytes;
        if (repeats > 0)
            error = add_type(*signature, repeats, contents->types[i], depth);
    }
    return error;
}

static ofs_error build(MPI_Datatype type, int depth, struct ofs_signature **signature)
{
    struct ofs_contents contents;
    MPI_Count bytes = 0;

    if (depth > OFS_MAX_DEPTH)
        return ofs_fail(OFS_E_TOO_DEEP);
    ofs_error error = ofs_contents_get(type, &contents);
    if (!error)
        error = ofs_mpi(PMPI_Type_size_x(type, &bytes));
    if (!error && contents.type_count == 0 && bytes > 0)
        error = build_basic(type, contents.combiner, bytes, signature);
    else if (!error)
        error = build_derived(&contents, bytes, depth, signature);
    ofs_contents_free(&contents);
    return error;
}

ofs_error ofs_signature_new(MPI_Datatype type, struct ofs_signature **signature)
{
    *signature = NULL;
    ofs_error error = build(type, 0, signature);
    if (error) {
        ofs_signature_free(*signature);
        *signature = NULL;
    }
    return error;
}

ofs_error ofs_external_bytes(MPI_Datatype type, int64_t *bytes)
{
    struct ofs_signature *signature;
    ofs_error error = ofs_signature_new(type, &signature);

    *bytes = signature ? signature->external_bytes : 0;
    ofs_signature_free(signature);
    return error;
}

struct conversion {
    bool writing, overflow;
    unsigned char *native, *external, *external_end;
};

/* Where byte `i`, counted from the least significant, lies in a native number. */
static inline int64_t native_index(int64_t i, int64_t bytes)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? i : bytes - 1 - i;
}

static void convert_integer(struct conversion *job, const struct ofs_signature *number,
                            unsigned char *native, int64_t native_bytes)
{
    int64_t bytes = number->external_bytes;

    for (int64_t i = 0; i < bytes; i++) {
        if (job->writing)
            job->external[bytes - 1 - i] = native[native_index(i, native_bytes)];
        else
            native[native_index(i, native_bytes)] = job->external[bytes - 1 - i];
    }
    unsigned char sign = number->form == SIGNED && job->external[0] >= 0x80 ? 0xFF : 0;
    for (int64_t i = bytes; i < native_bytes; i++) {
        if (job->writing)
            job->overflow |= native[native_index(i, native_bytes)] != sign;
        else
            native[native_index(i, native_bytes)] = sign;
    }
}

/* external32's long double is IEEE quadruple precision, which x86's is not. */
#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
__extension__ typedef __float128 quadruple;
#endif

static void convert_long_double(struct conversion *job, const struct ofs_signature *number)
{
    long double value = 0;

    if (job->writing)
        memcpy(&value, job->native, sizeof value);
    quadruple wide = value;
    convert_integer(job, number, (unsigned char *)&wide, sizeof wide);
    value = (long double)wide;
    if (!job->writing)
        memcpy(job->native, &value, sizeof value);
}

/* The member of a sequence that holds a byte of the file. */
static const struct member *member_at(const struct ofs_signature *sequence, int64_t position)
{
    const struct member *member = sequence->members;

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
        if (signature->form != SEQUENCE)
            return (struct ofs_value){value.native, value.external, signature->external_bytes};

        const struct member *member = member_at(signature, position - value.external);
        value.native += member->native_before;
        value.external += member->external_before;
        signature = member->of;
    }
}

/* Starts `skip` bytes of the file into the repeats, and ends when the job's run out. */
static void convert(struct conversion *job, const struct ofs_signature *signature, int64_t repeats,
                    int64_t skip)
{
    if (skip > 0) {
        repeats -= skip / signature->external_bytes;
        skip %= signature->external_bytes;
    }
    for (; repeats > 0 && job->external < job->external_end; repeats--, skip = 0) {
        if (signature->form == SEQUENCE) {
            const struct member *member = skip ? member_at(signature, skip) : signature->members;
            for (; member < signature->members + signature->count &&
                   job->external < job->external_end;
                 member++)
                convert(job, member->of, member->repeats,
                        ofs_max(skip - member->external_before, 0));
            continue;
        }
        if (signature->form == LONG_DOUBLE)
            convert_long_double(job, signature);
        else
            convert_integer(job, signature, job->native, signature->native_bytes);
        job->native += signature->native_bytes;
        job->external += signature->external_bytes;
    }
}

bool ofs_convert(const struct ofs_signature *signature, enum ofs_direction direction,
                 struct ofs_range stream, char *native, char *external)
{
    struct conversion job = {direction == OFS_WRITE, false, (unsigned char *)native,
                             (unsigned char *)external,
                             (unsigned char *)external + (stream.end - stream.first)};

    convert(&job, signature, INT64_MAX, stream.first);
    return !job.overflow;
}
