/* Which way a collective call's data takes: through two-phase I/O, or from each rank by itself.
 *
 * A path is named by its counter in the report. What depends on `all`, the opening allreduce, comes
 * out the same on all ranks. */
#ifndef OFS_ROUTE_H
#define OFS_ROUTE_H

#include "file.h"

#define OFS_UNDECIDED OFS_COUNTER_COUNT

enum ofs_manner {
    OFS_BLOCKING,
    OFS_NONBLOCKING,
    OFS_EXCHANGE_FIRST, /* the ranks wait for each other at first, but not for the storage */
    OFS_MERGED,         /* and it is several calls in one, which must be aggregated */
};

/* Whether a system call for each piece costs less than passing the data through a collective
 * buffer. */
bool ofs_are_large(const struct ofs_file *file, int64_t pieces, int64_t bytes);

/* Why a rank that has data does its own I/O without hearing from the others, which saves an
 * allreduce. */
enum ofs_counter ofs_reason_to_go_alone(const struct ofs_file *file,
                                        const struct ofs_transfer *transfer,
                                        enum ofs_manner manner);

/* Describes an ascending transfer that has data. */
void ofs_describe_part(const struct ofs_file *file, const struct ofs_transfer *transfer,
                       struct ofs_operand *operand);

enum ofs_counter ofs_choose_path(const struct ofs_file *file, enum ofs_direction direction,
                                 const struct ofs_operand *all, enum ofs_manner manner);
bool ofs_is_aggregated(enum ofs_counter path);

/* Whether the ranks that called themselves sparse would each have a collective buffer to itself.
 * They had better do their own I/O, and leave the file domains to the others. */
bool ofs_sparse_ranks_go_alone(const struct ofs_file *file, enum ofs_direction direction,
                               const struct ofs_operand *all);

#endif
