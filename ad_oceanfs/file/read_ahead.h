/* Read-ahead: a small read that goes forward, or keeps a stride, also reads what the next ones will
 * most likely ask for. How much grows for as long as that guess holds.
 *
 * All of these need the mutex for calls. */
#ifndef OFS_READ_AHEAD_H
#define OFS_READ_AHEAD_H

#include "data.h"

ofs_error ofs_read_ahead_begin(struct ofs_file *file, int64_t budget);
void ofs_read_ahead_end(struct ofs_file *file);

/* Forgets the data that this rank's write overlaps, or without one all data. */
void ofs_read_ahead_drop(struct ofs_file *file, const struct ofs_transfer *write);

/* Whether a rank had to drop data, or would have if it had any, since it was last asked. */
bool ofs_read_ahead_is_outdated(struct ofs_file *file);

/* Tells it of a read. Returns whether it has an idea of what to read for this and the next ones. */
bool ofs_read_ahead_predict(struct ofs_file *file, const struct ofs_data *data);

/* Fills the read from the front for as long as it has the bytes. Returns whether that was all. */
bool ofs_read_ahead_serve(struct ofs_file *file, struct ofs_data *data);

/* Gives the read that was predicted. The caller carries it out, and then says how it went. */
void ofs_read_ahead_next(struct ofs_file *file, struct ofs_data *ahead);
void ofs_read_ahead_keep(struct ofs_file *file, const struct ofs_data *ahead, ofs_error error);

#endif
