#define _GNU_SOURCE
#include "harness.h"
#include "ways.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Between them these take small files down every path, in several rounds. */
static const char *const tunings[] = {
    "",
    "romio_cb_write=enable;romio_cb_read=enable;cb_nodes=2;striping_unit=1024;cb_buffer_size=4096",
    ("romio_cb_write=enable;romio_cb_read=enable;cb_nodes=3;striping_unit=1001;"
     "cb_buffer_size=3003;romio_ds_write=disable;romio_ds_read=disable"),
    ("romio_cb_write=disable;romio_cb_read=disable;romio_ds_write=enable;romio_ds_read=enable;"
     "ind_wr_buffer_size=3001;ind_rd_buffer_size=3001"),
};

char mpi_path[PATH_MAX], posix_path[PATH_MAX];
static const char *directory, *prefix, *skip_reason;
static const char *tuning = "";
static long long job_id;
static int node_count;

void skip_case(const char *reason)
{
    skip_reason = reason;
}

long setting(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    char *end = NULL;
    if (!text || !*text)
        return otherwise;
    long value = strtol(text, &end, 10);
    if (*end)
        give_up(variable);
    return value;
}

bool long_run(void)
{
    return setting("TEST_LONG", 0);
}

bool preloaded(void)
{
    const char *face = getenv("TEST_FACE");
    return face && strcmp(face, "preload") == 0;
}

bool threads_allowed(void)
{
    int level = MPI_THREAD_SINGLE;
    CHECK(MPI_Query_thread(&level));
    return level == MPI_THREAD_MULTIPLE;
}

int nodes(void)
{
    return node_count;
}

bool collectives_progress(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";

    CHECK(MPI_Get_library_version(version, &(int){0}));
    return strstr(version, "Open MPI") || !preloaded() || threads_allowed() || nodes() == 1 ||
           !getenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL");
}

bool errors_are_agreed(void)
{
    return way->collective && (!way->nonblocking || collectives_progress());
}

const char *file_name(void)
{
    return basename(posix_path);
}

void next_file(void)
{
    static int serial;
    barrier();
    if (rank == 0 && posix_path[0])
        REQUIRE(remove(posix_path) == 0 || errno == ENOENT);
    FORMAT(posix_path, "%s/f%lld-%d", directory, job_id, serial++);
    FORMAT(mpi_path, "%s%s", prefix, posix_path);
}

MPI_Info make_info(const char *hints)
{
    MPI_Info info = MPI_INFO_NULL;
    char text[2 * PATH_MAX], *rest = NULL;
    FORMAT(text, "%s", hints);
    CHECK(MPI_Info_create(&info));
    for (char *key = strtok_r(text, ";", &rest); key; key = strtok_r(NULL, ";", &rest)) {
        char *value = strchr(key, '=');
        REQUIRE(value != NULL);
        *value++ = '\0';
        CHECK(MPI_Info_set(info, key, value));
    }
    return info;
}

const char *hint_of(MPI_File fh, const char *key)
{
    static _Thread_local char value[MPI_MAX_INFO_VAL + 1];
    MPI_Info info = MPI_INFO_NULL;
    int found = 0;
    if (!CHECK(MPI_File_get_info(fh, &info)))
        return "";
    CHECK(MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &found));
    CHECK(MPI_Info_free(&info));
    return found ? value : "";
}

bool is_ours(MPI_File fh)
{
    return strncmp(hint_of(fh, "romio_filesystem_type"), "OCEANFS", strlen("OCEANFS")) == 0;
}

void expect_driver(MPI_File fh)
{
    EXPECT(is_ours(fh), strcmp(prefix, "ufs:") != 0);
}

int try_open(MPI_Comm comm, const char *path, int mode, const char *hints, MPI_File *fh)
{
    char all[2 * PATH_MAX];
    FORMAT(all, "%s;%s", tuning, hints);
    MPI_Info info = make_info(all);
    int code = MPI_File_open(comm, path, mode, info, fh);
    CHECK(MPI_Info_free(&info));
    if (code == MPI_SUCCESS)
        expect_driver(*fh);
    return code;
}

MPI_File open_on(MPI_Comm comm, const char *path, int mode, const char *hints)
{
    MPI_File fh = MPI_FILE_NULL;
    REQUIRE(CHECK(try_open(comm, path, mode, hints, &fh)));
    return fh;
}

MPI_File open_file(int mode, const char *hints)
{
    return open_on(world, mpi_path, mode, hints);
}

void sync_all(MPI_File fh)
{
    CHECK(MPI_File_sync(fh));
    barrier();
    CHECK(MPI_File_sync(fh));
}

/* Runs the case under each of its tunings and ways, up to the first that fails. */
static bool passes(const struct test_case *test)
{
    bool varies_way = test->sweep == EACH_WAY || test->sweep == EACH_COLLECTIVE;
    int tuning_count = varies_way || test->sweep == EACH_TUNING ? LENGTH(tunings) : 1;
    for (int t = 0; t < tuning_count; t++) {
        for (int w = 0; w < (varies_way ? WAYS : 1); w++) {
            if (test->sweep == EACH_COLLECTIVE && !ways[w].collective)
                continue;
            /* Ways come in pairs, by offset and by pointer. A quick run takes them in turn. */
            if (varies_way && !long_run() && (t + w) % 2)
                continue;
            tuning = tunings[t];
            way = &ways[w];
            set_context("%s, %s, hints \"%s\"", test->name, way->name, tuning);
            next_file();
            test->run();
            if (anyone_failed())
                return false;
        }
    }
    return true;
}

static bool run_case(const struct test_case *test)
{
    clear_failures();
    skip_reason = ranks < test->least_ranks ? "it needs more ranks" : NULL;
    bool passed = skip_reason || passes(test);
    if (rank == 0 && passed && skip_reason)
        printf("skip %s: %s\n", test->name, skip_reason);
    else if (rank == 0)
        printf("%s %s\n", passed ? "ok" : "FAIL", test->name);
    fflush(stdout);
    return passed;
}

static bool run_named(const char *name, const struct test_case *cases, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return run_case(&cases[i]);
    if (rank == 0)
        printf("FAIL %s: there is no such case\n", name);
    return false;
}

static int rank_in_node(void)
{
    MPI_Comm node;
    int node_rank = 0;
    CHECK(MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    CHECK(MPI_Comm_rank(node, &node_rank));
    CHECK(MPI_Comm_free(&node));
    return node_rank;
}

/* Each node's first rank comes before any node's second. The ranks past `most` end here. */
static void keep_ranks(long most)
{
    MPI_Comm dealt;
    int place = 0;
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, 0, rank_in_node(), &dealt));
    CHECK(MPI_Comm_rank(dealt, &place));
    CHECK(MPI_Comm_free(&dealt));
    CHECK(MPI_Comm_split(MPI_COMM_WORLD, place < most ? 0 : MPI_UNDEFINED, 0, &world));
    if (world == MPI_COMM_NULL)
        exit(MPI_Finalize());
}

static void start_mpi(int *argc, char ***argv)
{
    int level = setting("TEST_THREADS", 0) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(argc, argv, level, &level);
    if (setting("TEST_MOST_RANKS", 0) > 0)
        keep_ranks(setting("TEST_MOST_RANKS", 0));
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
}

int run_cases(int argc, char **argv, const struct test_case *cases, int count)
{
    bool passed = true;
    if (argc < 2) {
        fprintf(stderr, "usage: %s DIRECTORY [CASE...]\ncases:\n", argv[0]);
        for (int i = 0; i < count; i++)
            fprintf(stderr, "  %s\n", cases[i].name);
        return 2;
    }
    start_mpi(&argc, &argv);
    directory = argv[1];
    prefix = getenv("TEST_PREFIX");
    if (!prefix)
        prefix = "oceanfs:";
    node_count = (int)over_ranks(MPI_SUM, rank_in_node() == 0);
    job_id = over_ranks(MPI_MAX, getpid());
    for (int i = 2; i < argc; i++)
        passed &= run_named(argv[i], cases, count);
    for (int i = 0; argc == 2 && i < count; i++)
        if (cases[i].sweep != ON_REQUEST)
            passed &= run_case(&cases[i]);
    next_file();
    if (world != MPI_COMM_WORLD)
        MPI_Comm_free(&world);
    MPI_Finalize();
    return !passed;
}
