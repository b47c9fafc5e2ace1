/* Hints as they apply to an open file. Rank 0's are everyone's. */
#ifndef OFS_SETTINGS_H
#define OFS_SETTINGS_H

#include "file.h"

ofs_error ofs_hints_from_info(struct ofs_hints *hints, MPI_Info info,
                              struct ofs_complaints *complaints);

/* Collective. Gives the file the topology that `hints` call for, and makes them its hints. Rank 0
 * may offer a topology from the pool, whose id all pass. Nothing changes on an error. */
ofs_error ofs_adopt_hints(struct ofs_file *file, const struct ofs_hints *hints,
                          struct ofs_topology *offered, uint64_t offered_id);

/* Whether `info` would change a hint, or has something to complain of. */
bool ofs_is_news(const struct ofs_file *file, MPI_Info info);

/* Collective. An allreduce, with any change of hints that `info` asks for as part of it. */
ofs_error ofs_allreduce_with_info(struct ofs_file *file, struct ofs_operand *operand,
                                  MPI_Info info);

/* These speak on rank 0 only. */
void ofs_voice_complaints(const struct ofs_file *file, const struct ofs_complaints *complaints);
void ofs_warn_of_operand(const struct ofs_file *file, const struct ofs_operand *operand);

struct ofs_policy ofs_policy(const struct ofs_file *file, enum ofs_direction direction);

#endif
