#include "storage/queue.h"
#include "unit.h"

#include <fcntl.h>
#include <sched.h>

enum {
    MOST_TASKS = 60
};

struct counted {
    struct ofs_task task;
    int runs, reaps;
    ofs_error result;
};

static atomic_int running, most_running;

static ofs_error run_counted(struct ofs_task *task, struct ofs_store *store,
                             struct ofs_scratch *scratch)
{
    struct counted *counted = (struct counted *)task;
    int now = ++running;

    for (int most = most_running;
         now > most && !atomic_compare_exchange_weak(&most_running, &most, now);)
        ;
    counted->runs += ofs_scratch_get(scratch, task->bytes) != NULL;
    store->stats->counts[OFS_N_PWRITES]++;
    store->unsynced = true;
    sched_yield();
    running--;
    return counted->result;
}

static bool reap_one(struct ofs_queue *queue, struct ofs_batch *batch, bool wait, bool *right)
{
    struct counted *counted = (struct counted *)ofs_reap(queue, batch, wait);

    if (counted)
        *right &= counted->task.batch == batch && counted->task.error == counted->result &&
                  counted->runs == 1 && counted->reaps++ == 0;
    return counted != NULL;
}

/* Two calls submit and reap in any order, with and without workers. */
static void queue_trial(void)
{
    struct counted tasks[MOST_TASKS];
    struct ofs_batch batches[2] = {{0}};
    struct ofs_stats stats = {0};
    struct ofs_store store = ofs_store(O_RDWR, &stats);
    struct ofs_queue queue;
    int count = (int)between(1, MOST_TASKS), reaped = 0;
    bool right = true;

    store.fd = 0; /* which no task uses */
    ofs_store_set_filesystem(&store, ofs_filesystem(0, EXT4));
    ofs_queue_init(&queue, &store);
    queue.hinted_depth = (int)between(1, 6);
    most_running = 0;
    for (int i = 0; i < count; i++) {
        tasks[i] = (struct counted){{run_counted, OFS_WRITE, .bytes = between(1, 999)},
                                    .result = between(0, 3) ? OFS_OK : ofs_fail(OFS_E_WRITE)};
        ofs_submit(&queue, &batches[between(0, 1)], &tasks[i].task, between(0, 9) > 0);
        if (between(0, 2) == 0)
            reaped += reap_one(&queue, &batches[between(0, 1)], between(0, 1), &right);
    }
    for (int i = 0; i < 2; i++)
        while (reap_one(&queue, &batches[i], true, &right))
            reaped++;
    ofs_queue_free(&queue);
    EXPECT(right, true);
    EXPECT(reaped, count);
    EXPECT(stats.counts[OFS_N_PWRITES], count);
    EXPECT(store.unsynced, true);
    EXPECT(most_running <= queue.hinted_depth && stats.depth >= most_running, true);
}

static void tasks_come_back(void)
{
    for_seeds(300, queue_trial);
}

/* The depth at which a node settles if the storage serves so many of its requests at once. */
static int settled_depth(int capacity)
{
    struct ofs_depth depth = {.requests = OFS_FIRST_DEPTH};

    ofs_depth_learn(&depth, OFS_MIB, 1, true);
    for (int i = 0; i < 2000; i++)
        ofs_depth_learn(&depth, OFS_MIB,
                        depth.requests > capacity ? (double)depth.requests / capacity : 1, true);
    return depth.requests;
}

static void depth_follows_the_storage(void)
{
    EXPECT(settled_depth(1) <= 4, true);
    EXPECT(settled_depth(1000), OFS_MOST_DEPTH);
    for (int capacity = 2; capacity <= OFS_MOST_DEPTH; capacity *= 2)
        EXPECT(settled_depth(capacity) >= capacity && settled_depth(capacity) <= 4 * capacity,
               true);
}

/* An answer from a cache says nothing of how long the storage takes. */
static void depth_recovers_from_a_cache_hit(void)
{
    struct ofs_depth depth = {.requests = OFS_FIRST_DEPTH};

    ofs_depth_learn(&depth, OFS_MIB, 0.001, true);
    for (int i = 0; i < 100; i++)
        ofs_depth_learn(&depth, OFS_MIB, 1, true);
    EXPECT(depth.requests, OFS_MOST_DEPTH);
}

CU_TestInfo queue_tests[] = {
    {"each task runs once, within the depth, and comes back to its own call", tasks_come_back},
    {"the depth settles near what the storage serves at once", depth_follows_the_storage},
    {"one answer from a cache does not keep the depth down", depth_recovers_from_a_cache_hit},
    CU_TEST_INFO_NULL,
};
