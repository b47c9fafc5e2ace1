#include "external32.h"

#include <float.h>
#include <string.h>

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
    unsigned char sign = number->form == OFS_SIGNED && job->external[0] >= 0x80 ? 0xFF : 0;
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

/* Starts `skip` bytes of the file into the repeats, and ends when the job's run out. */
static void convert(struct conversion *job, const struct ofs_signature *signature, int64_t repeats,
                    int64_t skip)
{
    if (skip > 0) {
        repeats -= skip / signature->external_bytes;
        skip %= signature->external_bytes;
    }
    for (; repeats > 0 && job->external < job->external_end; repeats--, skip = 0) {
        if (signature->form == OFS_SEQUENCE) {
            const struct ofs_member *member =
                skip ? ofs_member_at(signature, skip) : signature->members;
            for (; member < signature->members + signature->count &&
                   job->external < job->external_end;
                 member++)
                convert(job, member->of, member->repeats,
                        ofs_max(skip - member->external_before, 0));
            continue;
        }
        if (signature->form == OFS_LONG_DOUBLE)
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
