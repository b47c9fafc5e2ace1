/* Copies between the user's buffer and an image of part of the file.
 *
 * The two patterns are walked together, run against run, with no packed copy in between and no
 * division. Exactly the selected bytes are touched on both sides. */
#ifndef OFS_COPY_H
#define OFS_COPY_H

#include "walk.h"

enum ofs_direction {
    OFS_READ,
    OFS_WRITE,
};

/* One call's data: where it is in memory, and where in the file. The offsets of `memory` count
 * from `buffer`, which a write never changes. */
struct ofs_transfer {
    enum ofs_direction direction;
    char *buffer;
    struct ofs_pattern memory, file;
};

/* A transfer whose data lies in consecutive bytes. */
struct ofs_transfer ofs_packed_transfer(enum ofs_direction direction,
                                        const struct ofs_pattern *file, char *packed);

/* Both in memory and in the file. */
static inline bool ofs_is_one_piece(const struct ofs_transfer *transfer)
{
    return transfer->file.top.kind == OFS_PIECE && transfer->memory.top.kind == OFS_PIECE;
}

/* A place in the user's buffer, which moves on as bytes are copied. */
struct ofs_cursor {
    const struct ofs_transfer *transfer;
    struct ofs_range stream; /* not yet in `runs` */
    struct ofs_run *run, *end;
    int64_t taken; /* bytes of run's first piece */
    struct ofs_run runs[OFS_BATCH];
};

/* The address of the byte at `offset` of a buffer, which may be MPI_BOTTOM, a null pointer. */
static inline char *ofs_address(const void *buffer, int64_t offset)
{
    return (char *)((uintptr_t)buffer + (uintptr_t)offset);
}

void ofs_cursor_init(struct ofs_cursor *cursor, const struct ofs_transfer *transfer,
                     struct ofs_range stream);

/* Copies the cursor's next bytes to or from file runs. image[0] stands for offset `origin`. */
void ofs_copy_runs(struct ofs_cursor *cursor, const struct ofs_run *runs, int count, char *image,
                   int64_t origin);

/* The same for a part of a transfer's stream. */
void ofs_copy_image(const struct ofs_transfer *transfer, struct ofs_range stream, char *image,
                    int64_t origin);

/* Copies a part of the stream to (for a write) or from (for a read) consecutive bytes. */
void ofs_copy_packed(const struct ofs_transfer *transfer, struct ofs_range stream, char *packed);

/* Copies between consecutive bytes and runs of an image, and returns the end of the former. */
char *ofs_copy_flat(enum ofs_direction direction, char *packed, const struct ofs_run *runs,
                    int count, char *image, int64_t origin);

#endif
