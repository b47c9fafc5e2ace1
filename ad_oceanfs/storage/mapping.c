#include "mapping.h"
#include "../util/pages.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* from Linux 5.14 */
#endif

char *ofs_mapping_begin(struct ofs_mapping *mapping, struct ofs_io *io, struct ofs_range span,
                        char last_byte)
{
    struct ofs_range range = {span.first & -ofs_page_bytes(), span.end};
    size_t bytes = (size_t)(range.end - range.first);

    mapping->io = io;
    mapping->range = range;
    mapping->base = NULL;
    mapping->count = 0;
    if ((mapping->error = ofs_io_prepare_pages(io, span, &last_byte)))
        return NULL;

    char *packed = ofs_scratch_get(&io->scratch, span.end - span.first);
    if (!packed) {
        mapping->error = ofs_fail(OFS_E_MEMORY);
        return NULL;
    }
    enum ofs_phase outer = ofs_enter(io->stats, OFS_T_WRITE);
    void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, io->store->fd, range.first);
    if (base != MAP_FAILED) {
        mapping->base = base;
        (void)madvise(base, bytes, MADV_POPULATE_WRITE); /* or the copy faults each page in */
        io->stats->counts[OFS_N_MAPPED_WRITES]++;
    }
    ofs_enter(io->stats, outer);
    mapping->packed = packed;
    return packed;
}

static bool has_copied(const struct ofs_mapping *mapping, size_t bytes)
{
    struct ofs_stats *stats = mapping->io->stats;
    struct iovec packed = {(void *)mapping->packed, bytes};
    enum ofs_phase outer = ofs_enter(stats, OFS_T_WRITE);
    bool whole =
        mapping->base && process_vm_readv(getpid(), mapping->pieces, (unsigned long)mapping->count,
                                          &packed, 1, 0) == (ssize_t)bytes;

    ofs_enter(stats, outer);
    stats->counts[OFS_N_PWRITE_BYTES] += whole ? (int64_t)bytes : 0;
    return whole;
}

static bool was_truncated(const struct ofs_mapping *mapping)
{
    struct stat status;

    return mapping->base && fstat(mapping->io->store->fd, &status) == 0 &&
           status.st_size < mapping->range.end;
}

void ofs_mapping_copy(struct ofs_mapping *mapping)
{
    const struct iovec *end = mapping->pieces + mapping->count;
    const char *from = mapping->packed;
    size_t bytes = 0;

    for (const struct iovec *piece = mapping->pieces; piece < end; piece++)
        bytes += piece->iov_len;
    if (!mapping->error && bytes > 0 && !has_copied(mapping, bytes)) {
        /* Going on would contend for the lock with whoever cuts it, piece by piece. */
        if (was_truncated(mapping))
            mapping->error = ofs_fail(OFS_E_TRUNCATED);
        for (const struct iovec *piece = mapping->pieces; piece < end && !mapping->error; piece++) {
            int64_t first = mapping->range.first +
                            (int64_t)((uintptr_t)piece->iov_base - (uintptr_t)mapping->base);
            mapping->error = ofs_io_write(
                mapping->io, (struct ofs_range){first, first + (int64_t)piece->iov_len}, from);
            from += piece->iov_len;
        }
    }
    mapping->packed += bytes;
    mapping->count = 0;
}

ofs_error ofs_mapping_end(struct ofs_mapping *mapping)
{
    if (mapping->count > 0)
        ofs_mapping_copy(mapping);
    if (!mapping->base)
        return mapping->error;

    enum ofs_phase outer = ofs_enter(mapping->io->stats, OFS_T_WRITE);
    munmap(mapping->base, (size_t)(mapping->range.end - mapping->range.first));
    ofs_io_note_write(mapping->io, mapping->range);
    ofs_enter(mapping->io->stats, outer);
    return mapping->error;
}
