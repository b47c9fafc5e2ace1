#include "tuning.h"
#include "arena.h"

enum {
    MOST_ROUND_CHUNKS = 64,
    WRITERS_A_STRIPE = 8, /* by default: so many nodes' links outrun any one server */
    ORDINARY_LOCKS = 1,   /* cray_cb_write_lock_mode=0 */
};

struct ofs_topology_spec ofs_choose_topology(const struct ofs_hints *hints,
                                             const struct ofs_filesystem *filesystem)
{
    const int64_t *values = hints->values;
    int64_t stripes = values[OFS_STRIPING_FACTOR], ratio = values[OFS_CO_RATIO];
    /* With block-cyclic domains every node reads, and the rule bounds only the writers. */
    bool is_bounded =
        filesystem->stripes_are_servers && stripes && !(filesystem->cyclic && ratio == 1);
    int64_t fed = is_bounded ? stripes : filesystem->most_aggregators;
    int64_t chunks = values[OFS_CB_BUFFER_SIZE] / values[OFS_WINDOW_SIZE];
    int depth = filesystem->caching == OFS_LOCAL ? 1 : OFS_MOST_DEPTH;

    return (struct ofs_topology_spec){
        .aggregators = (int)values[OFS_CB_NODES],
        /* Asking for several on each stripe is asking for several on a node, if need be. */
        .per_node = (int)(ratio > 1 && fed == stripes ? fed * ratio : ratio),
        .at_most = (int)(fed * ratio),
        .config_list = hints->config_list,
        .memory = {values[OFS_WINDOW_SIZE], values[OFS_NODE_MEMORY],
                   (int)ofs_clamp(chunks, 1, MOST_ROUND_CHUNKS),
                   values[OFS_IO_DEPTH] ? (int)values[OFS_IO_DEPTH] : depth},
        .arena_bytes = ofs_arena_bytes};
}

struct ofs_domain_rule ofs_domain_rule(const struct ofs_hints *hints,
                                       const struct ofs_filesystem *filesystem,
                                       const struct ofs_striping *striping,
                                       const struct ofs_topology *topology)
{
    struct ofs_domain_rule rule = {.block_bytes = hints->values[OFS_STRIPING_UNIT],
                                   .aggregators = topology->node.all_aggregators,
                                   .keeps_owners = filesystem->caching != OFS_LOCAL &&
                                                   topology->node.count > 1};

    if (filesystem->cyclic && topology->node.count > 1)
        rule.striping = *striping;

    bool counted = hints->origins[OFS_CB_NODES] != OFS_FROM_DEFAULT || *hints->config_list;
    int ratio = counted ? 0 : (int)hints->values[OFS_CO_RATIO];
    bool locks_ahead = striping->locks_ahead && hints->values[OFS_LOCK_MODE] != ORDINARY_LOCKS;
    rule.most_a_stripe = locks_ahead ? 1 : ratio;
    if (locks_ahead)
        rule.most_sharing = ratio == 1 ? WRITERS_A_STRIPE : rule.aggregators;
    if (striping->direct_bytes && hints->values[OFS_WINDOW_SIZE] >= striping->direct_bytes)
        rule.direct_bytes = hints->values[OFS_WINDOW_SIZE];
    return rule;
}
