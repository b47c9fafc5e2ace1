#include "tuning.h"
#include "arena.h"

enum {
    MOST_ROUND_CHUNKS = 64
};

struct ofs_topology_spec ofs_choose_topology(const struct ofs_hints *hints,
                                             const struct ofs_filesystem *filesystem)
{
    const int64_t *values = hints->values;
    int64_t stripes = values[OFS_STRIPING_FACTOR], ratio = values[OFS_CO_RATIO];
    int64_t fed =
        filesystem->stripes_are_servers && stripes ? stripes : filesystem->most_aggregators;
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

bool ofs_wants_cyclic(const struct ofs_filesystem *filesystem, const struct ofs_striping *striping,
                      const struct ofs_topology *topology)
{
    return filesystem->cyclic && striping->count > 0 && topology->node.count > 1;
}

/* Of a progressive layout, the component that holds most of a request. */
static struct ofs_component main_component(const struct ofs_striping *striping,
                                           struct ofs_range request)
{
    int64_t start = 0, most = -1;
    int best = 0;

    for (int i = 0; i < striping->count; start = striping->components[i++].end) {
        int64_t bytes =
            ofs_min(striping->components[i].end, request.end) - ofs_max(start, request.first);
        if (bytes > most) {
            most = bytes;
            best = i;
        }
    }
    return striping->components[best];
}

void ofs_choose_domains(struct ofs_domains *domains, struct ofs_range request,
                        const struct ofs_hints *hints, const struct ofs_filesystem *filesystem,
                        const struct ofs_striping *striping, const struct ofs_topology *topology)
{
    int aggregators = topology->node.all_aggregators;

    if (!ofs_wants_cyclic(filesystem, striping, topology)) {
        ofs_domains_init(domains, request, hints->values[OFS_STRIPING_UNIT], aggregators);
        return;
    }
    struct ofs_component component = main_component(striping, request);
    int stripes = component.stripes ? component.stripes : aggregators;
    /* A narrow component feeds fewer aggregators than the file's widest. */
    if (hints->origins[OFS_CB_NODES] == OFS_FROM_DEFAULT && !*hints->config_list)
        aggregators = (int)ofs_min(aggregators, stripes * hints->values[OFS_CO_RATIO]);
    ofs_domains_init_cyclic(domains, request, component.stripe_bytes, stripes, aggregators);
}
