#include "pool.h"
#include "../util/budget.h"

#include <pthread.h>

enum {
    POOL_SIZE = 4
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_topology *pool[POOL_SIZE]; /* the last one used comes first */

struct ofs_topology *ofs_topology_take(int rank, int size, uint64_t spec_hash, uint64_t id)
{
    struct ofs_topology *found = NULL;

    pthread_mutex_lock(&mutex);
    for (int i = 0; i < POOL_SIZE; i++) {
        const struct ofs_topology *topology = pool[i];
        if (!found && topology && topology->rank == rank && topology->size == size &&
            (id ? topology->id == id : topology->spec_hash == spec_hash))
            found = pool[i];
        if (found)
            pool[i] = i + 1 < POOL_SIZE ? pool[i + 1] : NULL;
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

void ofs_topology_give_back(struct ofs_topology *topology)
{
    if (topology)
        ofs_reserve(OFS_NODE_BYTES, &topology->reserved_bytes, 0, true);
    /* Shared memory may be back by the next open. */
    if (topology && !topology->by_messages &&
        topology->budget_bytes == topology->memory.budget_bytes) {
        pthread_mutex_lock(&mutex);
        /* Only the last one used keeps any buffers. */
        if (pool[0] && pool[0]->size > 1 && topology->size > 1) {
            if (pool[0]->node_rank == 0)
                ofs_segment_release(pool[0]->arena.base, pool[0]->arena.mapped_bytes);
            ofs_segment_close(&pool[0]->arena);
        }
        for (int i = 0; topology && i < POOL_SIZE; i++) {
            struct ofs_topology *older = pool[i];
            pool[i] = topology;
            topology = older;
        }
        pthread_mutex_unlock(&mutex);
    }
    ofs_topology_free(topology);
}
