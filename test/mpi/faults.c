/*
 * System calls fail, on any one rank and at any point.  Every rank returns, with the same class
 * if the call is collective; the message has the file and the cause; the handle still works; what
 * reported success is stored, and what failed touched nothing outside its selection.
 */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 1500
};

struct fault {
    enum call call;
    int victim; /* -1 for none */
    long passes;
    int cause;
};

static int class_for(int cause)
{
    switch (cause) {
        case ENOSPC:
            return MPI_ERR_NO_SPACE;
        case EDQUOT:
            return MPI_ERR_QUOTA;
        case EACCES:
            return MPI_ERR_ACCESS;
        case EROFS:
            return MPI_ERR_READ_ONLY;
        case EINTR:
            return MPI_SUCCESS;
        default:
            return MPI_ERR_IO;
    }
}

/* A cause that any write may meet, and another each time. */
static int next_cause(void)
{
    static const int causes[] = {ENOSPC, EDQUOT, EIO, ENOSPC, EROFS};
    static int turn;
    return causes[turn++ % LENGTH(causes)];
}

/* Every other view leaves holes. */
static int next_stride(void)
{
    static int turn;
    return ranks + turn++ % 2;
}

static void arm(struct fault fault)
{
    spy_reset();
    if (rank == fault.victim)
        spy_fail(fault.call, fault.passes, 1, fault.cause);
}

/* The fault must have struck, and `code` must be what this rank is to hear of it. */
static void expect_outcome(struct fault fault, int code, bool agreed)
{
    bool told = rank == fault.victim || (agreed && fault.victim >= 0);
    EXPECT(spy_failures(), rank == fault.victim);
    spy_reset();
    if (!EXPECT_CLASS(code, told ? class_for(fault.cause) : MPI_SUCCESS) || code == MPI_SUCCESS)
        return;
    EXPECT_MESSAGE(code, file_name());
    EXPECT_MESSAGE(code, strerror(fault.cause));
}

static MPI_File open_watched(int mode, int stride, const char *hints)
{
    seed_file(0, 2 * N * stride);
    spy_watch(posix_path);
    MPI_File fh = open_file(mode, hints);
    set_cyclic_view(fh, stride);
    return fh;
}

static bool skipped_on_stand_in(void)
{
    bool skipped = getenv("STANDIN_MOUNT") != NULL;
    if (skipped)
        skip_case("on OceanFS a read before a write fills the cache, and is no sieving");
    return skipped;
}

/* ---- Transfers ---- */

struct job {
    enum direction direction;
    int stride; /* more than the number of ranks leaves holes */
    bool atomic;
};

static int try_job(MPI_File fh, struct job job, int half)
{
    struct slots slots = {half * N * job.stride + rank, job.stride, N};
    return job.direction == WRITE ? try_write(fh, half * N, slots)
                                  : try_read(fh, half * N, slots, old_value);
}

/* Returns how many calls of the fault's kind this rank made. */
static long run_job(struct job job, struct fault fault)
{
    MPI_File fh = open_watched(MPI_MODE_RDWR, job.stride, "");
    if (job.atomic)
        CHECK(MPI_File_set_atomicity(fh, 1));
    /* Locks that never worked are another matter, so let some work first. */
    if (fault.call == CALL_LOCK)
        CHECK(try_job(fh, job, 1));
    arm(fault);
    int code = try_job(fh, job, 0);
    long calls = spy_count(fault.call);
    expect_outcome(fault, code, errors_are_agreed());
    CHECK(try_job(fh, job, fault.passes % 2 == 0));
    close_and_check(&fh);
    return calls;
}

/* Fails each rank's first and last call, and in the long run some between.  Returns how many. */
static int strike_everywhere(struct job job, enum call call, int cause)
{
    long own = run_job(job, (struct fault){call, .victim = -1});
    int strikes = 0;
    for (int victim = 0; victim < ranks && !anyone_failed(); victim++) {
        long last = (long)over_ranks(MPI_MAX, rank == victim ? own : 0) - 1;
        long step = long_run() ? last / 8 + 1 : last + 1;
        for (long at = 0; last >= 0 && at < last + step; at += step, strikes++)
            run_job(job, (struct fault){call, victim, at < last ? at : last,
                                        cause ? cause : next_cause()});
    }
    return strikes;
}

static void write_fails(void)
{
    struct job job = {WRITE, next_stride(), false};
    EXPECT(strike_everywhere(job, CALL_WRITE, 0) > 0, true);
}

static void read_fails(void)
{
    struct job job = {READ, next_stride(), false};
    EXPECT(strike_everywhere(job, CALL_READ, EIO) > 0, true);
}

/* Sieving is off under some tunings, and then there is nothing to strike. */
static void strike_sieving(enum call call, int cause)
{
    int strikes = strike_everywhere((struct job){WRITE, ranks + 1, false}, call, cause);
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    if (strcmp(hint_of(fh, "romio_ds_write"), "enable") == 0)
        EXPECT(strikes > 0, true);
    CHECK(MPI_File_close(&fh));
}

static void read_fails_inside_a_write(void)
{
    if (skipped_on_stand_in())
        return;
    strike_sieving(CALL_READ, EIO);
}

static void lock_fails(void)
{
    strike_sieving(CALL_LOCK, ENOLCK);
}

static void unlock_fails(void)
{
    strike_sieving(CALL_UNLOCK, EIO);
}

/* Whatever the kernel will not copy into a mapping is written piece by piece.  routes.test checks
 * that a mapping is used where it may be. */
static void mapping_fails(void)
{
    MPI_File fh = open_watched(MPI_MODE_RDWR, ranks + 1, "");
    spy_fail(CALL_MAP, 0, INT_MAX, ENODEV);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    if (over_ranks(MPI_SUM, spy_failures()) > 0)
        EXPECT(over_ranks(MPI_SUM, spy_count(CALL_WRITE)) >= N, true);
    else
        skip_case("files are not mapped on this file system");
    close_and_check(&fh);
}

static void lock_fails_in_atomic_mode(void)
{
    for (way = ways; way < ways + WAYS; way++) {
        for (int stride = 1; stride < 3; stride++) {
            struct job job = {WRITE, stride, true};
            set_context("lock_fails_in_atomic_mode, %s, stride %d", way->name, stride);
            run_job(job, (struct fault){CALL_LOCK, ranks - 1, 0, ENOLCK});
        }
    }
    way = ways;
}

/* If any rank cannot lock, none may read, modify and write. */
static void locks_never_work(void)
{
    if (skipped_on_stand_in())
        return;
    seed_file(0, N * (ranks + 1));
    spy_watch(posix_path);
    if (rank == ranks - 1 || way->moves_pointer) {
        spy_fail(CALL_LOCK, 0, INT_MAX, ENOSYS);
        spy_fail(CALL_TRY_LOCK, 0, INT_MAX, ENOSYS);
    }
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    set_cyclic_view(fh, ranks + 1);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, N)));
    EXPECT(spy_count(CALL_READ), 0);
    close_and_check(&fh);
}

static void short_and_interrupted(void)
{
    int stride = next_stride();
    MPI_File fh = open_watched(MPI_MODE_RDWR, stride, "");
    spy_stutter(331);
    spy_fail(CALL_LOCK, 0, 1, EINTR);
    CHECK(try_job(fh, (struct job){READ, stride, false}, 0));
    CHECK(try_job(fh, (struct job){WRITE, stride, false}, 0));
    EXPECT(over_ranks(MPI_SUM, spy_failures()) > 1, true);
    spy_reset();
    close_and_check(&fh);
}

/* ---- Requests ---- */

/* Completes the request with MPI_Test, MPI_Waitall or MPI_Testall, and returns its error. */
static int error_through(int method, MPI_Request *request)
{
    MPI_Status status = {0};
    int code = MPI_SUCCESS, done = 0;
    if (method == 1)
        code = MPI_Waitall(1, request, &status);
    while (method != 1 && code == MPI_SUCCESS && !done)
        code = method ? MPI_Testall(1, request, &done, &status) : MPI_Test(request, &done, &status);
    if (method == 0 || code == MPI_SUCCESS)
        return code;
    EXPECT_CLASS(code, MPI_ERR_IN_STATUS);
    return status.MPI_ERROR;
}

/* The error belongs to its own request, and not to the one pending behind it. */
static void error_reaches_its_request(void)
{
    for (int method = 0; method < 3; method++) {
        int cause = next_cause();
        struct slots slots[2] = {cyclic(ranks, N), {N * ranks + rank, ranks, N}};
        int *values[2] = {new_values(slots[0]), new_values(slots[1])};
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_File fh = open_watched(MPI_MODE_RDWR, ranks, "cb_nodes=1");
        spy_fail(CALL_WRITE, 0, 1, cause);
        int code = MPI_File_iwrite_at_all(fh, 0, values[0], N, MPI_INT, &requests[0]);
        CHECK(MPI_File_iwrite_at_all(fh, N, values[1], N, MPI_INT, &requests[1]));
        CHECK(error_through(method, &requests[1]));
        if (code == MPI_SUCCESS)
            code = error_through(method, &requests[0]);
        EXPECT_CLASS(code, class_for(cause));
        EXPECT_MESSAGE(code, strerror(cause));
        spy_reset();
        for (int i = 0; i < 2; i++) {
            record(slots[i], i ? WRITTEN : PERHAPS_WRITTEN);
            free(values[i]);
        }
        close_and_check(&fh);
    }
}

/* ---- Calls on the whole file ---- */

static void open_fails(void)
{
    static const int causes[] = {EACCES, EIO, EDQUOT, EINTR};
    for (int turn = 0; turn < ranks * LENGTH(causes); turn++) {
        struct fault fault = {CALL_OPEN, turn % ranks, 0, causes[turn / ranks]};
        bool creating = fault.cause == EDQUOT;
        MPI_File fh = MPI_FILE_NULL;
        seed_file(0, 4);
        spy_watch(posix_path);
        arm(fault);
        int code = try_open(MPI_COMM_WORLD, mpi_path,
                            MPI_MODE_RDWR | (creating ? MPI_MODE_CREATE : 0), "", &fh);
        EXPECT(spy_count(CALL_OPEN) - spy_failures() - spy_count(CALL_CLOSE) > 0, !code);
        expect_outcome(fault, code, true);
        if (code == MPI_SUCCESS)
            CHECK(MPI_File_close(&fh));
        expect_file();
    }
}

/* Under deferred open it is the first transfer that meets the fault, and the next that recovers. */
static void late_open_fails(void)
{
    struct fault fault = {CALL_OPEN, ranks - 1, 0, EACCES};
    for (int stride = 1; stride < 3; stride++) {
        struct job job = {WRITE, stride, false};
        MPI_File fh = open_watched(MPI_MODE_RDWR, stride, "romio_no_indep_rw=true;cb_nodes=1");
        way = &ways[stride == 1 ? AT : I_POINTER];
        arm(fault);
        expect_outcome(fault, try_job(fh, job, 0), false);
        CHECK(try_job(fh, job, 0));
        close_and_check(&fh);
    }
}

static int try_whole_file_call(enum call call, MPI_File *fh)
{
    switch (call) {
        case CALL_SYNC:
            return MPI_File_sync(*fh);
        case CALL_TRUNCATE:
            return MPI_File_set_size(*fh, INTS(2 * N * ranks));
        case CALL_ALLOCATE:
            return MPI_File_preallocate(*fh, INTS(2 * N * ranks));
        default:
            return MPI_File_close(fh);
    }
}

static void strike_whole_file_call(enum call call, int victims)
{
    way = &ways[AT];
    for (int turn = 0; turn < 2 * victims; turn++) {
        bool interrupt = turn % 2 && call != CALL_CLOSE;
        struct fault fault = {call, turn / 2, 0, interrupt ? EINTR : next_cause()};
        /* A write may be synchronised at once under a lock, or if the handle can also read. */
        MPI_File fh = open_watched(MPI_MODE_WRONLY, ranks, "");
        CHECK(try_view(fh, 0, int_run(1)));
        CHECK(try_write(fh, rank * N, (struct slots){rank * N, 1, N}));
        if (call == CALL_ALLOCATE || call == CALL_TRUNCATE)
            sync_all(fh);
        arm(fault);
        expect_outcome(fault, try_whole_file_call(call, &fh), true);
        if (call == CALL_CLOSE) {
            expect_file();
            continue;
        }
        CHECK(try_whole_file_call(call, &fh));
        if (call == CALL_SYNC)
            EXPECT(spy_dirty(), false);
        close_and_check(&fh);
    }
}

static void sync_fails(void)
{
    strike_whole_file_call(CALL_SYNC, ranks);
}

static void close_fails(void)
{
    strike_whole_file_call(CALL_CLOSE, ranks);
}

/* Only the first rank makes these two. */
static void resize_fails(void)
{
    strike_whole_file_call(CALL_TRUNCATE, 1);
    strike_whole_file_call(CALL_ALLOCATE, 1);
}

/* ---- Shared memory, which is kept once made, so each of these needs a job of its own ---- */

static void manage_without(enum call call, bool struck, int cause)
{
    spy_reset();
    if (struck)
        spy_fail(call, 0, INT_MAX, cause);
    for (way = ways; way < ways + WAYS; way++) {
        int stride = next_stride();
        seed_file(0, N * stride);
        MPI_File fh = open_file(MPI_MODE_RDWR, "romio_cb_write=enable;romio_cb_read=enable;"
                                               "cb_nodes=3;striping_unit=1K;cb_buffer_size=4K");
        set_cyclic_view(fh, stride);
        CHECK(try_read(fh, 0, cyclic(stride, N), old_value));
        CHECK(try_write(fh, 0, cyclic(stride, N)));
        close_and_check(&fh);
    }
    way = ways;
    EXPECT(over_ranks(MPI_SUM, spy_failures()) > 0, true);
}

static void no_shared_memory(void)
{
    manage_without(CALL_SHM_CREATE, true, ENOSYS);
}

static void one_node_has_too_little(void)
{
    manage_without(CALL_SHM_SIZE, rank == 0, ENOSPC);
}

static void one_rank_cannot_reach_it(void)
{
    manage_without(CALL_SHM_OPEN, rank == ranks - 1, EACCES);
}

static void one_rank_cannot_map_it(void)
{
    manage_without(CALL_SHM_MAP, rank == ranks - 1, ENOMEM);
}

static void print_shared_mappings(const char *label)
{
    char line[PATH_MAX + 100];
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    while (fgets(line, sizeof line, maps))
        if (strstr(line, " rw-s ") && strchr(line, '/'))
            printf("%s %s", label, strchr(line, '/'));
    REQUIRE(fclose(maps) == 0 && fflush(stdout) == 0);
}

static void die(off_t offset, size_t bytes)
{
    (void)offset;
    (void)bytes;
    print_shared_mappings("during");
    REQUIRE(raise(SIGKILL) == 0);
}

/* Lists its shared mappings before the open and in mid-write, and dies.  faults.test goes on. */
static void killed(void)
{
    if (rank == 0)
        print_shared_mappings("before");
    MPI_File fh = open_watched(MPI_MODE_RDWR, ranks, "romio_cb_write=enable;cb_nodes=1");
    spy_on_write(die);
    CHECK(try_write(fh, 0, cyclic(ranks, N)));
    FAIL("the job is still alive");
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(write_fails, EACH_WAY, 1),
        CASE(read_fails, EACH_WAY, 1),
        CASE(read_fails_inside_a_write, EACH_WAY, 1),
        CASE(lock_fails, EACH_WAY, 2),
        CASE(unlock_fails, EACH_WAY, 2),
        CASE(mapping_fails, ONCE, 1),
        CASE(lock_fails_in_atomic_mode, ONCE, 2),
        CASE(locks_never_work, EACH_WAY, 2),
        CASE(short_and_interrupted, EACH_WAY, 1),
        CASE(error_reaches_its_request, ONCE, 1),
        CASE(open_fails, ONCE, 1),
        CASE(late_open_fails, ONCE, 2),
        CASE(sync_fails, ONCE, 1),
        CASE(close_fails, ONCE, 1),
        CASE(resize_fails, ONCE, 1),
        CASE(no_shared_memory, ON_REQUEST, 2),
        CASE(one_node_has_too_little, ON_REQUEST, 2),
        CASE(one_rank_cannot_reach_it, ON_REQUEST, 2),
        CASE(one_rank_cannot_map_it, ON_REQUEST, 2),
        CASE(killed, ON_REQUEST, 2),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
