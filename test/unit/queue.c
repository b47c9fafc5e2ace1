#include "storage/queue.h"
#include "unit.h"

#include <fcntl.h>
#include <sched.h>

enum {
    MOST_TASKS = 60
};

struct counted {
    struct ofs_task task;
    atomic_long *covered;
    int reaps;
    ofs_error result;
};

static atomic_int running, most_running;
static atomic_long slices;

static ofs_error run_counted(const struct ofs_task *task, struct ofs_range *slice,
                             struct ofs_io *io)
{
    const struct counted *counted = (const struct counted *)task;
    int now = ++running;

    for (int most = most_running;
         now > most && !atomic_compare_exchange_weak(&most_running, &most, now);)
        ;
    for (int64_t i = slice->first; i < slice->end && ofs_scratch_get(&io->scratch, slice->end); i++)
        *counted->covered += 1L << i;
    io->stats->counts[OFS_N_PWRITES]++;
    slices++;
    sched_yield();
    running--;
    return counted->result;
}

static struct ofs_range cut_threes(const struct ofs_task *task, struct ofs_range *rest)
{
    struct ofs_range slice = {rest->first, ofs_min(rest->first + 3, rest->end)};

    (void)task;
    rest->first = slice.end;
    return slice;
}

static bool reap_one(struct ofs_queue *queue, struct ofs_batch *batch, bool wait, bool *right)
{
    struct counted *counted = (struct counted *)ofs_reap(queue, batch, wait);

    if (counted)
        *right &= counted->task.batch == batch && counted->task.error == counted->result &&
                  (counted->result || *counted->covered == (1L << counted->task.range.end) - 1) &&
                  counted->reaps++ == 0;
    return counted != NULL;
}

/* Two calls submit and reap in any order, with and without workers. */
static void queue_trial(void)
{
    struct counted tasks[MOST_TASKS];
    struct ofs_batch batches[2] = {{.sharers = 1}, {.sharers = 1}};
    atomic_long covered[MOST_TASKS] = {0};
    struct ofs_stats stats = {0};
    struct ofs_store store;
    struct ofs_queue queue;
    int count = (int)between(1, MOST_TASKS), reaped = 0;
    bool right = true;

    ofs_store_init(&store, O_RDWR, &stats);
    store.fd = 0; /* which no task uses */
    ofs_store_set_filesystem(&store, ofs_filesystem(0, EXT4));
    ofs_queue_init(&queue, &store, &stats);
    queue.hinted_depth = (int)between(1, 6);
    slices = 0;
    most_running = 0;
    for (int i = 0; i < count; i++) {
        int64_t end = between(1, 20);
        tasks[i] = (struct counted){{run_counted,
                                     between(0, 1) ? cut_threes : NULL,
                                     OFS_WRITE,
                                     {0, end},
                                     .start = between(0, end - 1)},
                                    &covered[i],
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
    EXPECT(stats.counts[OFS_N_PWRITES], slices);
    EXPECT(most_running <= queue.hinted_depth + 1 && stats.depth <= queue.hinted_depth, true);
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
    {"each slice runs once, within the depth, and comes back to its own call", tasks_come_back},
    {"the depth settles near what the storage serves at once", depth_follows_the_storage},
    {"one answer from a cache does not keep the depth down", depth_recovers_from_a_cache_hit},
    CU_TEST_INFO_NULL,
};
