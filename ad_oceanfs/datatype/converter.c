#include "converter.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 4096, /* of the file; in memory they take at most twice as many */
    MOST_VALUE_BYTES = 16,
};

/* A value that a read has got in part. The rest may come much later, and on another thread. */
struct fragment {
    int64_t position;
    int64_t missing_bytes; /* a bit for each */
    char bytes[MOST_VALUE_BYTES];
    struct fragment *next;
};

struct converter {
    struct ofs_converter base;
    struct ofs_transfer user;
    struct ofs_signature *signature;
    pthread_mutex_t mutex;
    struct fragment *fragments;
};

/* Returns false if a value does not fit. */
static bool convert_values(const struct converter *converter, struct ofs_value first,
                           struct ofs_value end, char *external)
{
    char native[2 * PIECE_BYTES];
    struct ofs_range stream = {first.native, end.native};
    bool writing = converter->user.direction == OFS_WRITE;

    if (writing)
        ofs_copy_packed(&converter->user, stream, native);
    bool fit = ofs_convert(converter->signature, converter->user.direction,
                           (struct ofs_range){first.external, end.external}, native, external);
    if (!writing)
        ofs_copy_packed(&converter->user, stream, native);
    return fit;
}

static void convert_value(const struct converter *converter, struct ofs_value value, char *external)
{
    convert_values(converter, value,
                   ofs_value_at(converter->signature, value.external + value.bytes), external);
}

static void read_fragment(struct converter *converter, struct ofs_value value,
                          struct ofs_range part, const char *external)
{
    struct fragment **link = &converter->fragments;

    pthread_mutex_lock(&converter->mutex);
    while (*link && (*link)->position != value.external)
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link)))
        **link =
            (struct fragment){.position = value.external, .missing_bytes = (1 << value.bytes) - 1};

    struct fragment *fragment = *link;
    int64_t at = part.first - value.external, bytes = part.end - part.first;
    if (!fragment) {
        converter->base.has_failed = true;
    } else {
        memcpy(fragment->bytes + at, external, (size_t)bytes);
        fragment->missing_bytes &= ~((((int64_t)1 << bytes) - 1) << at);
    }
    if (fragment && !fragment->missing_bytes) {
        convert_value(converter, value, fragment->bytes);
        *link = fragment->next;
        free(fragment);
    }
    pthread_mutex_unlock(&converter->mutex);
}

static void convert_fragment(struct converter *converter, struct ofs_value value,
                             struct ofs_range part, char *external)
{
    char whole[MOST_VALUE_BYTES];

    if (converter->user.direction == OFS_READ) {
        read_fragment(converter, value, part, external);
        return;
    }
    convert_value(converter, value, whole);
    memcpy(external, whole + (part.first - value.external), (size_t)(part.end - part.first));
}

static void convert(struct ofs_converter *base, struct ofs_range stream, char *external)
{
    struct converter *converter = (struct converter *)base;

    while (!ofs_is_empty(stream)) {
        struct ofs_value first = ofs_value_at(converter->signature, stream.first);
        int64_t end = ofs_min(first.external + first.bytes, stream.end);

        if (end - stream.first < first.bytes) {
            convert_fragment(converter, first, (struct ofs_range){stream.first, end}, external);
        } else {
            struct ofs_value last =
                ofs_value_at(converter->signature, ofs_min(stream.first + PIECE_BYTES, stream.end));
            convert_values(converter, first, last, external);
            end = last.external;
        }
        external += end - stream.first;
        stream.first = end;
    }
}

static bool all_values_fit(const struct converter *converter, int64_t bytes)
{
    char external[PIECE_BYTES];

    for (struct ofs_value first = {0}, end; first.external < bytes; first = end) {
        end = ofs_value_at(converter->signature, ofs_min(first.external + PIECE_BYTES, bytes));
        if (!convert_values(converter, first, end, external))
            return false;
    }
    return true;
}

ofs_error ofs_converter_begin(struct ofs_transfer *transfer, const struct ofs_datarep *external32,
                              MPI_Datatype type, int64_t count)
{
    struct converter *converter = malloc(sizeof *converter);
    int64_t bytes;

    if (!converter)
        return ofs_fail(OFS_E_MEMORY);
    *converter =
        (struct converter){{.convert = convert}, *transfer, .mutex = PTHREAD_MUTEX_INITIALIZER};
    transfer->converter = &converter->base;

    ofs_error error = ofs_signature_new(type, external32, &converter->signature);
    if (error)
        return error;
    if (!ofs_scale(count, converter->signature->external_bytes, 0, &bytes))
        return ofs_fail(OFS_E_TOO_FAR);
    ofs_pattern_flat(&transfer->memory, 0, bytes);
    if (transfer->direction == OFS_WRITE && converter->signature->narrows &&
        !all_values_fit(converter, bytes))
        return ofs_fail(OFS_E_CONVERSION);
    return OFS_OK;
}

void ofs_converter_end(struct ofs_transfer *transfer, int64_t *done)
{
    struct converter *converter = (struct converter *)transfer->converter;

    if (*done > 0)
        *done = ofs_value_at(converter->signature, *done).native;
    for (struct fragment *fragment; (fragment = converter->fragments); free(fragment))
        converter->fragments = fragment->next;
    ofs_signature_free(converter->signature);
    free(converter);
}
