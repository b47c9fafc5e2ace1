#include "budget.h"
#include "arith.h"
#include "notice.h"
#include "stats.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Looking for a free share takes a system call for each, and callers poll. */
#define PAUSE_SECONDS 0.01

enum {
    MOST_PARTS = 16, /* since a rank may be alone in doing I/O */
    MEMORY_SHARES = 64,
    THREAD_SHARES = 32 /* as many as a node has requests in flight */
};

struct account {
    int shares;
    _Atomic int64_t share_size, reserved;
    int held, claims[MEMORY_SHARES];
    uint64_t held_mask;
    double next_search;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct account accounts[] = {
    [OFS_NODE_BYTES] = {MEMORY_SHARES, 4 * OFS_MIB}, [OFS_NODE_THREADS] = {THREAD_SHARES, 1}};
static int node_name;
static _Atomic int64_t parts = 4; /* of the memory, of which a rank may take one */

void ofs_budget_set(int64_t node_bytes, int node, int node_ranks)
{
    pthread_mutex_lock(&mutex);
    accounts[OFS_NODE_BYTES].share_size = node_bytes / MEMORY_SHARES;
    node_name = node < 0 ? node_name : node;
    parts = ofs_clamp(2 * (int64_t)node_ranks, parts, MOST_PARTS);
    pthread_mutex_unlock(&mutex);
}

int64_t ofs_fair_bytes(void)
{
    return accounts[OFS_NODE_BYTES].share_size * MEMORY_SHARES / parts;
}

int64_t ofs_reserved_bytes(void)
{
    return accounts[OFS_NODE_BYTES].reserved;
}

static bool claim(enum ofs_resource resource, int64_t shares)
{
    struct account *account = &accounts[resource];
    uint64_t first_name = (2 * (uint64_t)node_name + resource) * MEMORY_SHARES;

    if (account->held >= shares || ofs_now() < account->next_search)
        return account->held >= shares;
    for (int share = 0; share < account->shares && account->held < shares; share++) {
        if (account->held_mask >> share & 1 ||
            (account->claims[share] = ofs_claim_on_host(first_name + (uint64_t)share)) < 0)
            continue;
        account->held_mask |= (uint64_t)1 << share;
        account->held++;
    }
    if (account->held < shares)
        account->next_search = ofs_now() + PAUSE_SECONDS;
    return account->held >= shares;
}

static void give_back_spare(struct account *account)
{
    while (account->held > account->reserved / account->share_size) {
        int share = __builtin_ctzll(account->held_mask);
        close(account->claims[share]);
        account->held_mask &= account->held_mask - 1;
        account->held--;
    }
}

bool ofs_reserve(enum ofs_resource resource, int64_t *held, int64_t wanted, bool anyway)
{
    struct account *account = &accounts[resource];

    if (wanted == *held)
        return true;
    pthread_mutex_lock(&mutex);
    int64_t total = account->reserved + wanted - *held;
    bool granted = wanted < *held || claim(resource, total / account->share_size) || anyway;
    if (wanted < *held)
        account->next_search = 0;
    if (granted) {
        account->reserved = total;
        *held = wanted;
    }
    give_back_spare(account);
    pthread_mutex_unlock(&mutex);
    return granted;
}
