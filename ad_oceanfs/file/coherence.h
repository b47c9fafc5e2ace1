/* Keeps accesses in order on a weak store, where hosts do not see each other's writes at once: on
 * clients that write behind, and under a group lock. Elsewhere all of this does nothing.
 *
 * A rank must read what it wrote, and its later write must win, though an aggregator on another
 * host may make either access for it. Reads never come from the cache, so the only danger is a
 * write that has not been flushed. The ranks remember where such writes lie, and flush only for an
 * access that depends on one. */
#ifndef OFS_COHERENCE_H
#define OFS_COHERENCE_H

#include "file.h"

/* Whether the handle promises that a write is seen on all hosts once it has returned. */
bool ofs_is_visible_at_once(const struct ofs_file *file);

/* A read also depends on writes further on, since they decide where the file ends. */
bool ofs_depends_on(struct ofs_range written, enum ofs_direction direction, struct ofs_range range);

/* Around a rank's own I/O, unless all ranks chose it together. */
ofs_error ofs_before_own_access(struct ofs_file *file, enum ofs_direction direction,
                                struct ofs_range range);
ofs_error ofs_after_own_write(struct ofs_file *file, struct ofs_range range);

/* Whether a collective read may depend on unflushed writes, so that no rank should start alone. */
bool ofs_follows_collective_write(const struct ofs_file *file, struct ofs_range range);

/* The size of the file, with all that this handle's calls have written. */
ofs_error ofs_current_size(struct ofs_file *file, int64_t *bytes);

/* Adds what this rank knows to the opening allreduce of a collective call. */
void ofs_tell_of_unflushed(struct ofs_file *file, enum ofs_direction direction,
                           struct ofs_operand *operand);

/* After that allreduce: whether all ranks must flush, and agree again, before the call's I/O. No
 * domains means that ranks do their own. */
bool ofs_must_flush_first(struct ofs_file *file, enum ofs_direction direction,
                          const struct ofs_operand *all, const struct ofs_domains *domains);
void ofs_note_all_flushed(struct ofs_file *file);

/* Before the last allreduce of a collective write that covered `all`, of which `own` was this
 * rank's. */
ofs_error ofs_after_collective_write(struct ofs_file *file, struct ofs_range all,
                                     struct ofs_range own, const struct ofs_domains *domains);

/* Collective, and agrees on `error` too. Afterwards every host sees all earlier writes. With
 * `durably`, so does the disk, on any file system. */
ofs_error ofs_flush_all(struct ofs_file *file, ofs_error error, bool durably);

#endif
