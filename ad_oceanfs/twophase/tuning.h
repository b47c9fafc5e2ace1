/* The choices that follow from a file's hints and from what it is stored on. */
#ifndef OFS_TUNING_H
#define OFS_TUNING_H

#include "../comm/topology.h"
#include "../hints/hints.h"
#include "domain.h"

/* `hints` must be settled, and outlive the result. */
struct ofs_topology_spec ofs_choose_topology(const struct ofs_hints *hints,
                                             const struct ofs_filesystem *filesystem);

struct ofs_domain_rule ofs_domain_rule(const struct ofs_hints *hints,
                                       const struct ofs_filesystem *filesystem,
                                       const struct ofs_striping *striping,
                                       const struct ofs_topology *topology);

#endif
