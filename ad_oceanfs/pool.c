/* Idle teams, so that a program that opens many files pays for shared memory once.
 *
 * If every rank of a communicator finds a team with the same id, and has in it the rank that it has
 * now, then the communicator has the ranks that formed that team. */
#include "team.h"

#include <pthread.h>

enum {
    POOL_SIZE = 4
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ofs_team *pool[POOL_SIZE]; /* the last one used comes first */

struct ofs_team *ofs_team_take(int rank, int size, uint64_t order_hash, uint64_t id)
{
    struct ofs_team *found = NULL;

    pthread_mutex_lock(&mutex);
    for (int i = 0; i < POOL_SIZE; i++) {
        const struct ofs_team *team = pool[i];
        if (!found && team && team->rank == rank && team->size == size &&
            (id ? team->id == id : team->order_hash == order_hash))
            found = pool[i];
        if (found)
            pool[i] = i + 1 < POOL_SIZE ? pool[i + 1] : NULL;
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

void ofs_team_give_back(struct ofs_team *team)
{
    /* Shared memory may be back by the next open. */
    if (team && !team->by_messages) {
        pthread_mutex_lock(&mutex);
        for (int i = 0; team && i < POOL_SIZE; i++) {
            struct ofs_team *older = pool[i];
            pool[i] = team;
            team = older;
        }
        pthread_mutex_unlock(&mutex);
    }
    ofs_team_free(team);
}
