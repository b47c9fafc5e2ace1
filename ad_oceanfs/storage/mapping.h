/* Writes pieces through a shared mapping of the file, which changes no byte between them.
 *
 * The kernel does the copying, so a full disk or a file that was cut short is no signal. Whatever
 * it does not copy is written piece by piece, which also finds the cause. */
#ifndef OFS_MAPPING_H
#define OFS_MAPPING_H

#include "io.h"

#include <sys/uio.h>

enum {
    OFS_MAPPING_PIECES = 1024 /* that one system call takes */
};

struct ofs_mapping {
    struct ofs_io *io;
    struct ofs_range range; /* of the file, from the start of a page */
    char *base;             /* NULL if there is no mapping */
    const char *packed;     /* the data of `pieces` and of those to come */
    ofs_error error;
    int count;
    struct iovec pieces[OFS_MAPPING_PIECES];
};

/* `span` goes from the first piece to the end of the last, whose last byte is given. Returns
 * scratch memory, where the caller packs the pieces, each before it adds it. If that is
 * NULL, it adds none. ofs_mapping_end must follow either way. */
char *ofs_mapping_begin(struct ofs_mapping *mapping, struct ofs_io *io, struct ofs_range span,
                        char last_byte);
void ofs_mapping_copy(struct ofs_mapping *mapping);
ofs_error ofs_mapping_end(struct ofs_mapping *mapping);

static inline void ofs_mapping_add(struct ofs_mapping *mapping, int64_t offset, int64_t bytes)
{
    uintptr_t address = (uintptr_t)mapping->base + (uintptr_t)(offset - mapping->range.first);

    mapping->pieces[mapping->count++] = (struct iovec){(void *)address, (size_t)bytes};
    if (mapping->count == OFS_MAPPING_PIECES)
        ofs_mapping_copy(mapping);
}

#endif
