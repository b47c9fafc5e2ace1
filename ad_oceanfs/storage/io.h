/* The only pread and pwrite of the driver. Each ends whole, at end of file, or with an error. */
#ifndef OFS_IO_H
#define OFS_IO_H

#include "store.h"

/* Whether a read has to drop the cache first. */
bool ofs_io_may_be_stale(const struct ofs_store *store);

/* Drops the cache if it has to. *got is short only at end of file or on an error. */
ofs_error ofs_io_read(struct ofs_store *store, struct ofs_range range, char *to, int64_t *got);

/* Whether the file system says that it has nothing stored there. Some have been wrong about data
 * that was just written, so this must not be the only evidence. */
bool ofs_io_is_hole(const struct ofs_store *store, struct ofs_range range);

/* Reads the old bytes for a read-modify-write, with zeros past end of file. The last byte must be
 * the caller's own to write. */
ofs_error ofs_io_read_old(struct ofs_store *store, struct ofs_range range, char *to);

/* A run of writes must end with ofs_io_end_writes, before any lock is taken or released. */
ofs_error ofs_io_write(struct ofs_store *store, struct ofs_range range, const char *from);
ofs_error ofs_io_end_writes(struct ofs_store *store);

#endif
