#include "stage.h"
#include "../host/device.h"
#include "external32.h"

#include <stdlib.h>

ofs_error ofs_stage_begin(struct ofs_staging **stage, const struct ofs_staging *wanted,
                          int64_t count, int64_t *bytes)
{
    const struct ofs_datarep *datarep = wanted->datarep;

    *bytes = wanted->user.memory.bytes;
    if (!(*stage = malloc(sizeof **stage)))
        return ofs_fail(OFS_E_MEMORY);
    **stage = *wanted;
    if (datarep->kind == OFS_NATIVE)
        return OFS_OK;

    ofs_error error = ofs_signature_new(wanted->type, datarep, &(*stage)->signature);
    if (error)
        return error;

    const struct ofs_signature *signature = (*stage)->signature;
    if (datarep->kind == OFS_REGISTERED && !ofs_datarep_converts(datarep, wanted->user.direction) &&
        (signature->narrows || signature->external_bytes != signature->native_bytes))
        return ofs_fail(OFS_E_DATAREP_EXTENT);
    return ofs_scale(count, signature->external_bytes, 0, bytes) ? OFS_OK : ofs_fail(OFS_E_TOO_FAR);
}

static struct ofs_value value_at(const struct ofs_staging *stage, int64_t position)
{
    return stage->signature ? ofs_value_at(stage->signature, position)
                            : (struct ofs_value){.native = position, .external = position};
}

static int64_t cut(const struct ofs_staging *stage, struct ofs_range stream, int64_t bytes)
{
    return value_at(stage, ofs_min(stream.first + bytes, stream.end)).external;
}

int64_t ofs_stage_cut(const struct ofs_staging *stage, struct ofs_range stream)
{
    return cut(stage, stream, OFS_STAGE_BYTES);
}

static ofs_error copy_native(const struct ofs_staging *stage, struct ofs_range stream, char *packed)
{
    if (stage->device != MPI_COMM_NULL)
        return ofs_device_copy(&stage->user, stream, packed, stage->device);
    ofs_copy_packed(&stage->user, stream, packed);
    return OFS_OK;
}

static ofs_error copy_external32(const struct ofs_staging *stage, struct ofs_value first,
                                 struct ofs_value end, char *copy)
{
    enum ofs_direction direction = stage->user.direction;
    struct ofs_range stream = {first.native, end.native};
    char *native = malloc((size_t)(end.native - first.native));
    ofs_error error = native ? OFS_OK : ofs_fail(OFS_E_MEMORY);

    if (!error && direction == OFS_WRITE)
        error = copy_native(stage, stream, native);
    if (!error && !ofs_convert(stage->signature, direction,
                               (struct ofs_range){first.external, end.external}, native, copy))
        error = ofs_fail(OFS_E_CONVERSION);
    if (!error && direction == OFS_READ)
        error = copy_native(stage, stream, native);
    free(native);
    return error;
}

static ofs_error copy_piece(const struct ofs_staging *stage, struct ofs_value first,
                            struct ofs_value end, char *copy)
{
    if (stage->datarep->kind == OFS_EXTERNAL32)
        return copy_external32(stage, first, end, copy);
    if (!ofs_datarep_converts(stage->datarep, stage->user.direction))
        return copy_native(stage, (struct ofs_range){first.native, end.native}, copy);
    return ofs_datarep_convert(stage->datarep, stage->user.direction, stage->user.buffer,
                               stage->type, (struct ofs_range){first.index, end.index}, copy);
}

ofs_error ofs_stage_copy(const struct ofs_staging *stage, struct ofs_range stream, char *copy)
{
    ofs_error error = OFS_OK;

    /* A conversion of ours goes through a second copy, which should stay in the processor's cache.
     */
    bool is_ours = stage->datarep->kind == OFS_EXTERNAL32 && stage->device == MPI_COMM_NULL;

    for (int64_t end;
         !error &&
         (end = cut(stage, stream, is_ours ? 128 * OFS_KIB : OFS_STAGE_BYTES)) > stream.first;
         stream.first = end) {
        error = copy_piece(stage, value_at(stage, stream.first), value_at(stage, end), copy);
        copy += end - stream.first;
    }
    return error;
}

void ofs_stage_end(struct ofs_staging *stage, int64_t *done)
{
    if (*done > 0)
        *done = value_at(stage, *done).native;
    ofs_signature_free(stage->signature);
    free(stage);
}
