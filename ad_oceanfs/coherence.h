/* Keeps a rank's accesses in order when hosts do not see each other's writes at once: under a group
 * lock, or on clients that write behind. Elsewhere all of this does nothing.
 *
 * MPI promises that a rank reads what it wrote, and that its later write wins. With aggregation,
 * another host may make either access for it. So each rank remembers the range that it wrote
 * itself, and the range that collectives wrote, and only an access that meets one pays for flushing
 * and for dropping cached pages. */
#ifndef OFS_COHERENCE_H
#define OFS_COHERENCE_H

#include "file.h"

static inline bool ofs_is_weak(const struct ofs_file *file)
{
    return file->grouped || file->store.writes_behind;
}

/* Before this rank reads or writes a range itself, or takes part in rounds over it. */
ofs_error ofs_catch_up(struct ofs_file *file, struct ofs_range range);

/* The size of the file, with all that collectives have written. */
ofs_error ofs_current_size(struct ofs_file *file, int64_t *bytes);

/* When it writes a range of a weak file itself. */
void ofs_note_own_write(struct ofs_file *file, struct ofs_range range, bool locked);

/* Before the opening vote of a call in which other hosts may access this rank's tally->range. */
void ofs_hand_over(struct ofs_file *file, struct ofs_tally *tally);

/* Whether a range is best read through the aggregators that have just written it. */
bool ofs_is_with_aggregators(const struct ofs_file *file, struct ofs_range range);

/* After that vote, and before the call's I/O. No domains means that ranks do their own. */
ofs_error ofs_take_over(struct ofs_file *file, const struct ofs_tally *all,
                        const struct ofs_domains *domains);

/* Before the last vote of a collective write. */
ofs_error ofs_publish(struct ofs_file *file);

/* After it. */
void ofs_note_collective_write(struct ofs_file *file, struct ofs_range range,
                               const struct ofs_domains *domains);

/* Collective, and agrees on `error` too. Afterwards every host sees all earlier writes. With
 * `durably`, so does the disk, on any file system. */
ofs_error ofs_flush_all(struct ofs_file *file, ofs_error error, bool durably);

#endif
