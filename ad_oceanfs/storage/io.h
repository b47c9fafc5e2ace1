/* The only pread and pwrite of the driver. Each ends whole, at end of file, or with an error. */
#ifndef OFS_IO_H
#define OFS_IO_H

#include "../util/scratch.h"
#include "store.h"

/* What one thread does I/O with. The store must be open. */
struct ofs_io {
    struct ofs_store *store;
    struct ofs_stats *stats;
    struct ofs_scratch scratch, aligned; /* the second is for direct I/O */
    bool is_worker;                      /* and so must leave the descriptor as it is */
};

/* Gives its memory back. It can still be used. */
void ofs_io_free(struct ofs_io *io);

/* *got is short only at end of file or on an error. */
ofs_error ofs_io_read(struct ofs_io *io, struct ofs_range range, char *to, int64_t *got);

/* Reads the file's first bytes, if the store is open and may. The figures leave this out. */
void ofs_io_peek(struct ofs_store *store, char *to, int64_t bytes);

/* Reads the old bytes for a read-modify-write, with zeros past end of file. The last byte must be
 * the caller's own to write. */
ofs_error ofs_io_read_old(struct ofs_io *io, struct ofs_range range, char *to);

/* Reads a range only so that the client has it. Overwrites the scratch memory, and returns whether
 * the file reaches that far. */
bool ofs_io_fill_cache(struct ofs_io *io, struct ofs_range range);

/* Before pieces are written, has the client read their span. Else each page that is written in part
 * would cost a request. Given the last byte of the last, it first makes the file reach that far. */
ofs_error ofs_io_prepare_pages(struct ofs_io *io, struct ofs_range span, const char *last_byte);

/* A run of writes must end with ofs_io_end_writes, before any lock is taken or released. */
ofs_error ofs_io_write(struct ofs_io *io, struct ofs_range range, const char *from);
ofs_error ofs_io_end_writes(struct ofs_io *io);

/* After a range of the file has been changed by other means. */
void ofs_io_note_write(struct ofs_io *io, struct ofs_range range);

#endif
