#include "report/advice.h"
#include "unit.h"

#include <string.h>

static struct ofs_stats stats;
static struct ofs_advice advice;
static bool by_messages, shared_storage;
static const char *write_behind = "disable";
static const char *buffer_size = "16M";

static void calls(int count, bool collective, bool writing, int64_t pieces, int64_t bytes)
{
    for (int i = 0; i < count; i++)
        ofs_count_call(&stats, collective, writing, pieces, bytes);
}

/* Whether the calls so far draw exactly these ids, each followed by a space. Forgets the calls. */
static bool draws(int ranks, const char *wanted)
{
    struct ofs_hints hints;
    struct ofs_summary summary = {.ranks = ranks,
                                  .shared_memory = !by_messages,
                                  .shared_storage = shared_storage,
                                  .hints = &hints};
    char ids[512] = "";

    ofs_hints_init(&hints);
    ofs_hints_set(&hints, "cb_buffer_size", buffer_size, OFS_FROM_INFO, NULL);
    ofs_hints_set(&hints, "oceanfs_write_behind", write_behind, OFS_FROM_INFO, NULL);
    ofs_hints_settle(&hints,
                     ofs_defaults(ofs_filesystem(0, EXT4), &(struct ofs_striping){0}, 4096));
    memcpy(summary.counts, stats.counts, sizeof summary.counts);
    memcpy(summary.total, stats.seconds, sizeof summary.total);
    memset(&stats, 0, sizeof stats);
    ofs_advise(&summary, &advice);
    for (int i = 0; i < advice.count; i++)
        (void)snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s ", advice.items[i].id);
    return strcmp(ids, wanted) == 0;
}

static void small_calls(void)
{
    calls(400, false, true, 1, 64);
    calls(4, false, true, 1, 8 * OFS_MIB);
    EXPECT(draws(2, "small_independent_writes "), true);
    EXPECT(strstr(advice.items[0].text, "collective") != NULL, true);
    calls(400, false, false, 1, 64);
    EXPECT(draws(1, "small_independent_reads "), true);
    EXPECT(strstr(advice.items[0].text, "collective") != NULL, false);
    calls(400, true, true, 1, 64);
    EXPECT(draws(2, "small_collective_writes "), true);
}

static void calls_that_wait(void)
{
    calls(400, true, true, 1, 47008);
    EXPECT(draws(2, ""), true);
    shared_storage = true;
    for (int writing = 0; writing < 2; writing++) {
        calls(400, true, writing, 1, 47008);
        EXPECT(draws(2, writing ? "write_behind " : "read_ahead "), true);
    }
    calls(400, true, true, 1, 47008);
    stats.counts[OFS_N_SYNCS] = 400;
    EXPECT(draws(2, ""), true);
    calls(400, true, true, 1, OFS_MIB);
    EXPECT(draws(2, ""), true);
    write_behind = "enable";
    calls(400, true, true, 1, 47008);
    EXPECT(draws(2, ""), true);
    shared_storage = false;
}

static void small_pieces(void)
{
    calls(2, false, false, 50000, 400000);
    EXPECT(draws(2, "strided_independent_reads "), true);
    calls(2, true, true, 50000, 400000);
    stats.counts[OFS_N_PWRITES] = 100000;
    stats.counts[OFS_N_PWRITE_BYTES] = 800000;
    EXPECT(draws(2, "piecewise_writes "), true);
}

static void paths_and_settings(void)
{
    stats.counts[OFS_N_PIECES] = 100;
    stats.counts[OFS_N_PATH_DISABLED] = stats.counts[OFS_N_PATH_ATOMIC] = 1;
    EXPECT(draws(2, "aggregation_disabled atomic_mode "), true);
    stats.counts[OFS_N_PATH_SHARED_BLOCKS] = 1;
    EXPECT(draws(2, "unaligned "), true);
    stats.counts[OFS_N_SYNCS] = 20;
    stats.seconds[OFS_T_SYNC] = 1;
    EXPECT(draws(2, "many_syncs "), true);
    stats.counts[OFS_N_ROUNDS] = 100;
    buffer_size = "4K";
    by_messages = true;
    bool drawn = draws(2, "small_window no_shared_memory ");
    buffer_size = "16M";
    by_messages = false;
    EXPECT(drawn, true);
}

static void too_little_evidence(void)
{
    calls(400, true, true, 0, 0);
    calls(400, false, true, 0, 0);
    calls(99, false, false, 1, 64);
    EXPECT(draws(2, ""), true);
    calls(2, true, true, 50000, 400000);
    stats.counts[OFS_N_PWRITES] = stats.counts[OFS_N_MERGES] = 1;
    EXPECT(draws(2, ""), true);
}

CU_TestInfo advice_tests[] = {
    {"small calls are counted, not averaged", small_calls},
    {"small pieces draw advice however they are moved", small_pieces},
    {"slow paths and settings draw advice", paths_and_settings},
    {"empty calls and single events draw none", too_little_evidence},
    {"small calls on shared storage draw the hints that would gather them", calls_that_wait},
    CU_TEST_INFO_NULL,
};
