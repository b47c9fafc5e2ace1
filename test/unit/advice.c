/* The edges of each rule. test/model/advice.test has whole programs. */
#include "report/advice.h"
#include "unit.h"

#include <string.h>

enum {
    RANKS = 8
};

/* Ranks take turns through the file, a call each. */
struct calls {
    int count;
    bool joint, writing;
    int64_t bytes;
    int64_t pieces, spread; /* of a strided call, which spans so many times its bytes */
    bool apart;             /* each rank has a region of its own */
    bool backwards;
};

static struct ofs_stats stats[RANKS];
static struct ofs_hints hints;
static struct ofs_totals totals;

static void begin(bool shared_storage, const char *key, const char *value)
{
    memset(stats, 0, sizeof stats);
    ofs_hints_init(&hints);
    if (key)
        ofs_hints_set(&hints, key, value, OFS_FROM_INFO, NULL);
    ofs_hints_settle(&hints,
                     ofs_defaults(ofs_filesystem(0, EXT4), &(struct ofs_striping){0}, 4096));
    totals = (struct ofs_totals){.name = "file",
                                 .ranks = RANKS,
                                 .nodes = 2,
                                 .shared_storage = shared_storage,
                                 .prospects = {true, true, true, true},
                                 .hints = &hints};
}

static void make(struct calls calls)
{
    int64_t pieces = calls.pieces ? calls.pieces : 1;
    int64_t length = calls.bytes * (calls.pieces ? calls.spread : 1);

    for (int rank = 0; rank < RANKS; rank++) {
        for (int64_t i = 0; i < calls.count; i++) {
            int64_t turn = calls.backwards ? calls.count - 1 - i : i;
            int64_t slot = calls.pieces ? turn : turn * RANKS + rank;
            int64_t first = length * (calls.apart ? rank * calls.count + turn : slot);
            struct ofs_range span = {first, first + length};

            ofs_count_call(&stats[rank], calls.joint, calls.writing, pieces, calls.bytes);
            ofs_trace(&stats[rank], calls.joint, calls.writing, span, calls.bytes);
            ofs_trace_own(&stats[rank], calls.writing, span, pieces, calls.bytes);
        }
    }
}

/* Whether the calls draw exactly these ids, each followed by a space. */
static bool draws(const char *wanted)
{
    struct ofs_advice advice;
    char ids[512] = "";

    totals.figures = ofs_figures_of(&stats[0]);
    for (int rank = 1; rank < RANKS; rank++) {
        struct ofs_figures figures = ofs_figures_of(&stats[rank]);
        ofs_figures_merge(&totals.figures, &figures);
    }
    ofs_advise(&totals, &advice);
    for (int i = 0; i < advice.count; i++)
        (void)snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s ", advice.items[i].id);
    return strcmp(ids, wanted) == 0;
}

static bool alone_draw(bool shared_storage, struct calls calls, const char *wanted)
{
    begin(shared_storage, NULL, NULL);
    make(calls);
    return draws(wanted);
}

static void small_writes(void)
{
    const struct calls hard = {100, .writing = true, .bytes = 47008};

    EXPECT(alone_draw(false, hard, ""), true);
    EXPECT(alone_draw(true, hard, "write_behind "), true);
    totals.prospects.writes_behind_alone = false;
    EXPECT(draws("small_independent_writes "), true);
    stats[0].counts[OFS_N_SYNCS] = 2 * RANKS + 17;
    EXPECT(draws(""), true);
    EXPECT(alone_draw(true, (struct calls){19, .writing = true, .bytes = 47008}, ""), true);
    EXPECT(alone_draw(true, (struct calls){100, .writing = true, .bytes = OFS_MIB}, ""), true);
    EXPECT(alone_draw(true, (struct calls){100, true, true, .bytes = 47008}, "write_behind "),
           true);
    totals.prospects.writes_behind_jointly = false;
    EXPECT(draws("small_collective_writes "), true);
    EXPECT(
        alone_draw(false, (struct calls){100, true, true, .bytes = 64}, "small_collective_writes "),
        true);
}

static void small_reads(void)
{
    EXPECT(alone_draw(true, (struct calls){100, .bytes = 47008}, "read_ahead "), true);
    stats[0].counts[OFS_N_PREFETCH_BYTES] = (int64_t)RANKS * 90 * 47008;
    EXPECT(draws("small_independent_reads "), true);
    EXPECT(alone_draw(true, (struct calls){100, .bytes = 47008, .backwards = true},
                      "small_independent_reads "),
           true);
    begin(true, NULL, NULL);
    for (int i = 0; i < 200; i++)
        make((struct calls){1, .writing = i % 2, .bytes = 64});
    EXPECT(draws(""), true);
}

static void small_pieces(void)
{
    struct calls calls = {1, .writing = true, .bytes = 8 * OFS_MIB, .pieces = 50000, .spread = 8};

    EXPECT(alone_draw(true, calls, "strided_independent_writes "), true);
    EXPECT(alone_draw(false, calls, ""), true);
    calls.bytes = OFS_MIB;
    EXPECT(alone_draw(true, calls, "write_behind "), true);
    EXPECT(alone_draw(false, calls, ""), true);
    calls.writing = false;
    EXPECT(alone_draw(true, calls, ""), true);
    calls.bytes = 8 * OFS_MIB;
    EXPECT(alone_draw(true, calls, "strided_independent_reads "), true);
    EXPECT(alone_draw(false, calls, ""), true);
    calls.spread = 64;
    EXPECT(alone_draw(true, calls, ""), true);
    calls.spread = 8;
    calls.apart = true;
    EXPECT(alone_draw(true, calls, ""), true);
}

static bool says(const char *signature, const char *name, const char *program, const char *words)
{
    struct ofs_advice advice;

    begin(true, NULL, NULL);
    make((struct calls){100, .writing = true, .bytes = 47008});
    totals.prospects.writes_behind_alone = false;
    totals.name = name;
    memcpy(totals.signature, signature, sizeof totals.signature);
    (void)snprintf(totals.job.program, sizeof totals.job.program, "%s", program);
    if (!draws("small_independent_writes "))
        return false;
    ofs_advise(&totals, &advice);
    return strstr(advice.items[0].text, words);
}

static void libraries(void)
{
    EXPECT(says("data", "a.nc", "python3", "one view"), true);
    EXPECT(says("\211HDF", "a.h5", "model", "H5Pset_dxpl_mpio"), true);
    EXPECT(says("\211HDF", "a.h5", "python3.11", "with dataset.collective"), true);
    EXPECT(says("\211HDF", "a.nc", "model", "nc_var_par_access"), true);
    EXPECT(says("CDF\5", "a.nc", "model", "ncmpi_iput"), true);
    totals.prospects.writes_behind_alone = true;
    EXPECT(draws("write_behind small_independent_writes "), true);
}

static void settings(void)
{
    struct calls calls = {1, true, true, .bytes = OFS_MIB, .pieces = 50000, .spread = 8};

    begin(true, "romio_cb_write", "disable");
    make(calls);
    EXPECT(draws("aggregation_disabled "), true);
    stats[0].trails[1].traits[OFS_ATOMIC] = 1;
    EXPECT(draws("atomic_mode "), true);

    calls.apart = true;
    begin(true, "romio_ds_write", "disable");
    make(calls);
    stats[0].counts[OFS_N_PWRITES] = 400000;
    EXPECT(draws("piecewise_writes "), true);
    totals.prospects.sieves_writes = false;
    EXPECT(draws(""), true);
}

static void syncs(void)
{
    begin(true, NULL, NULL);
    stats[0].counts[OFS_N_SYNCS] = 80;
    stats[0].seconds[OFS_T_SYNC] = stats[0].seconds[OFS_T_WRITE] = 1;
    EXPECT(draws("many_syncs "), true);
    totals.ranks++;
    EXPECT(draws(""), true);
    totals.ranks--;
    stats[0].counts[OFS_N_COLLECTIVE_WRITE_BYTES] = 80 * OFS_MIB;
    EXPECT(draws(""), true);
}

CU_TestInfo advice_tests[] = {
    {"small writes draw a setting where one would work", small_writes},
    {"small reads draw read-ahead only if it could predict them", small_reads},
    {"small pieces draw advice only if ranks fill each other's holes", small_pieces},
    {"a setting draws advice only where it costs time", settings},
    {"syncs draw advice only after little data", syncs},
    {"advice names the calls of the library that the file belongs to", libraries},
    CU_TEST_INFO_NULL,
};
