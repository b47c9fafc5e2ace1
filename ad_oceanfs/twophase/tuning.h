/* The choices that follow from a file's hints and from what it is stored on. */
#ifndef OFS_TUNING_H
#define OFS_TUNING_H

#include "../comm/topology.h"
#include "../hints/hints.h"
#include "domain.h"

/* `hints` must be settled, and outlive the result. */
struct ofs_topology_spec ofs_choose_topology(const struct ofs_hints *hints,
                                             const struct ofs_filesystem *filesystem);

/* Whether each server should hear from one node, so that even large pieces are worth exchanging. */
bool ofs_wants_cyclic(const struct ofs_filesystem *filesystem, const struct ofs_striping *striping,
                      const struct ofs_topology *topology);

void ofs_choose_domains(struct ofs_domains *domains, struct ofs_range request,
                        const struct ofs_hints *hints, const struct ofs_filesystem *filesystem,
                        const struct ofs_striping *striping, const struct ofs_topology *topology);

#endif
