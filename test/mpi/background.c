/*
 * What goes on after a call has returned: nonblocking and split calls, write-behind and read-ahead.
 * The spy holds the storage shut, so no case depends on how fast anything is.
 */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    N = 40000, /* more than a call that may stay synchronous */
    SMALL = 25,
    CALLS_MADE = 400,
};

#define SHARED "oceanfs_file_system=coherent;"
#define BEHIND "oceanfs_write_behind=enable;"

static atomic_bool shut;
static atomic_long written_bytes;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* If the program's own thread gets here while it is shut, the watchdog ends the case. */
static void pass_gate(void)
{
    while (shut)
        nap();
}

static void add_written(off_t offset, size_t bytes)
{
    (void)offset;
    written_bytes += (long)bytes;
}

static MPI_File open_watched_as(int mode, int count, const char *hints)
{
    seed_file(0, count * ranks);
    spy_watch(posix_path);
    spy_before_transfer(pass_gate);
    spy_on_write(add_written);
    written_bytes = 0;
    return open_file(mode, hints);
}

static MPI_File open_watched(int count, const char *hints)
{
    return open_watched_as(MPI_MODE_RDWR, count, hints);
}

/* One in which independent writes are kept. */
static int gathering_mode(void)
{
    return preloaded() ? MPI_MODE_RDWR : MPI_MODE_WRONLY;
}

static bool exchange_needs_the_program(void)
{
    return nodes() > 1 && !threads_allowed();
}

/* Calls no MPI until this rank's part of the file holds the new values. */
static void compute_until_stored(struct slots slots)
{
    for (int i = 0; i < slots.count; i += 997) {
        int slot = slots.first + i * slots.stride, value = 0;
        while (load_bytes(INTS(slot), &value, sizeof value), value != new_value(slot))
            nap();
    }
}

static void independent_write_goes_on(void)
{
    struct slots slots = cyclic(ranks, N);
    int *values = new_values(slots), done = 1;
    MPI_Request requests[2];
    MPI_File fh = open_watched(N, "");
    set_cyclic_view(fh, ranks);
    shut = true;
    CHECK(MPI_File_iwrite(fh, values, N / 2, MPI_INT, &requests[0]));
    CHECK(MPI_File_iwrite(fh, values + N / 2, N / 2, MPI_INT, &requests[1]));
    CHECK(MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE));
    EXPECT(done, false);
    shut = false;
    compute_until_stored(slots);
    CHECK(MPI_Waitall(2, requests, (MPI_Status[2]){{0}}));
    record(slots, WRITTEN);
    free(values);
    close_and_check(&fh);
}

/* Each of three writes to one place is started before the last has completed. */
static void later_start_wins(void)
{
    struct slots slots = {rank * N, 1, N};
    int *values = new_values(slots), *zeros = allocate(N, sizeof *zeros);
    MPI_Request requests[3];
    MPI_File fh = open_watched(N, "");
    shut = true;
    for (int i = 0; i < 2; i++)
        CHECK(MPI_File_iwrite_at(fh, INTS(slots.first), zeros, N, MPI_INT, &requests[i]));
    CHECK(MPI_File_iwrite_at_all(fh, INTS(slots.first), values, N, MPI_INT, &requests[2]));
    shut = false;
    for (int done = false; !done;)
        CHECK(PMPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE));
    CHECK(MPI_Waitall(3, requests, (MPI_Status[3]){{0}}));
    record(slots, WRITTEN);
    free(values);
    free(zeros);
    close_and_check(&fh);
}

/* Two files' calls do not take turns. */
static void files_go_on_side_by_side(void)
{
    struct slots slots = {rank * N, 1, N};
    int *values = new_values(slots), *read = allocate(N, sizeof *read);
    MPI_Request requests[2];
    seed_file(0, N * ranks);
    spy_watch("");
    MPI_File unwatched = open_file(MPI_MODE_RDONLY, "");
    spy_watch(posix_path);
    spy_before_transfer(pass_gate);
    MPI_File watched = open_file(MPI_MODE_RDWR, "");
    shut = true;
    CHECK(MPI_File_iwrite_at(watched, INTS(slots.first), values, N, MPI_INT, &requests[0]));
    CHECK(MPI_File_iread_at(unwatched, INTS(slots.first), read, N, MPI_INT, &requests[1]));
    CHECK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    expect_values(read, slots, old_value);
    shut = false;
    CHECK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    record(slots, WRITTEN);
    free(values);
    free(read);
    CHECK(MPI_File_close(&unwatched));
    close_and_check(&watched);
}

enum manner {
    NONBLOCKING,
    SPLIT,
    WRITTEN_BEHIND
};

/* With small pieces, which are aggregated, and with large ones, which are not. */
static void collective_write_goes_on(enum manner manner)
{
    /* The collective call of a single rank is an independent one. */
    int mode = ranks == 1 ? gathering_mode() : MPI_MODE_RDWR;
    const char *hints = manner == WRITTEN_BEHIND ? SHARED
                            "striping_unit=1000;oceanfs_write_behind=400K"
                                                 : SHARED "striping_unit=1000";

    for (int aggregated = 0; aggregated < 2; aggregated++) {
        struct slots slots = aggregated ? cyclic(ranks, N) : (struct slots){rank * N, 1, N};
        MPI_Offset offset = aggregated ? 0 : INTS(slots.first);
        int *values = new_values(slots);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_File fh = open_watched_as(mode, N, hints);
        if (aggregated)
            set_cyclic_view(fh, ranks);
        shut = true;
        if (manner == NONBLOCKING)
            CHECK(MPI_File_iwrite_at_all(fh, offset, values, N, MPI_INT, &request));
        else if (manner == SPLIT)
            CHECK(MPI_File_write_at_all_begin(fh, offset, values, N, MPI_INT));
        else
            CHECK(MPI_File_write_at_all(fh, offset, values, N, MPI_INT, MPI_STATUS_IGNORE));
        if (manner == WRITTEN_BEHIND) {
            memset(values, 0, N * sizeof *values);
            CHECK(try_view(fh, 0, int_run(1)));
        }
        shut = false;
        compute_until_stored(slots);
        CHECK(manner == SPLIT ? MPI_File_write_at_all_end(fh, values, MPI_STATUS_IGNORE)
                              : MPI_Wait(&request, MPI_STATUS_IGNORE));
        record(slots, WRITTEN);
        free(values);
        close_and_check(&fh);
        EXPECT(over_ranks(MPI_SUM, written_bytes), INTS(N) * ranks);
    }
}

static void nonblocking_collective_goes_on(void)
{
    if (exchange_needs_the_program())
        skip_case("between nodes the exchange needs MPI_THREAD_MULTIPLE");
    else
        collective_write_goes_on(NONBLOCKING);
}

static void split_collective_goes_on(void)
{
    if (collectives_progress())
        collective_write_goes_on(SPLIT);
    else
        skip_case("begin does it all where nothing would move the call on");
}

/* A Fortran array section is a copy that is gone once `begin` has returned. */
static void split_is_done_with_its_buffer(void)
{
    for (int aggregated = 0; aggregated < 2; aggregated++) {
        struct slots slots = aggregated ? cyclic(ranks, N) : (struct slots){rank * N, 1, N};
        MPI_Offset offset = aggregated ? 0 : INTS(slots.first);
        int *values = new_values(slots);
        MPI_File fh = open_watched(N, SHARED "striping_unit=1000");
        if (aggregated)
            set_cyclic_view(fh, ranks);
        shut = collectives_progress();
        CHECK(MPI_File_write_at_all_begin(fh, offset, values, N, MPI_INT));
        memset(values, 0, N * sizeof *values);
        shut = false;
        CHECK(MPI_File_write_at_all_end(fh, values, MPI_STATUS_IGNORE));
        record(slots, WRITTEN);
        CHECK(MPI_File_read_at_all_begin(fh, offset, values, N, MPI_INT));
        expect_values(values, slots, new_value);
        CHECK(MPI_File_read_at_all_end(fh, values, MPI_STATUS_IGNORE));
        free(values);
        close_and_check(&fh);
    }
}

static void split_failure_comes_from_end(void)
{
    int *values = new_values(cyclic(ranks, N));
    MPI_File fh = open_watched(N, "");
    spy_fail(CALL_WRITE, 0, INT_MAX, ENOSPC);
    for (int call = 0; call < 50; call++) {
        int count = call % 2 ? SMALL : N;
        CHECK(MPI_File_write_at_all_begin(fh, INTS(rank * count), values, count, MPI_INT));
        EXPECT_CLASS(MPI_File_write_at_all_end(fh, values, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    }
    free(values);
    close_and_check(&fh);
}

static void *ask_and_let_others_in(void *handle)
{
    MPI_File fh = *(MPI_File *)handle;
    MPI_Offset size = 0;
    int value = 0;
    for (int i = 0; i < 50; i++, nap()) {
        CHECK(MPI_File_get_size(fh, &size));
        CHECK(MPI_File_read_at(fh, INTS(ranks), &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    EXPECT(size, INTS(2 * ranks));
    EXPECT(value, old_value(ranks));
    for (int other = 1; other < ranks; other++)
        CHECK(MPI_Send(NULL, 0, MPI_BYTE, other, 0, world));
    return NULL;
}

/* The other ranks come to the collective call only after a second thread's calls on the handle. */
static void second_thread_is_not_held_up(void)
{
    if (!threads_allowed()) {
        skip_case("it needs MPI_THREAD_MULTIPLE");
        return;
    }
    MPI_File fh = open_watched(2, "");
    pthread_t thread = pthread_self();
    if (rank == 0)
        REQUIRE(pthread_create(&thread, NULL, ask_and_let_others_in, &fh) == 0);
    else
        CHECK(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE));
    way = &ways[AT_ALL];
    CHECK(try_write(fh, INTS(rank), (struct slots){rank, 1, 1}));
    if (rank == 0)
        pthread_join(thread, NULL);
    close_and_check(&fh);
}

static void write_behind_goes_on(void)
{
    if (collectives_progress())
        collective_write_goes_on(WRITTEN_BEHIND);
    else
        skip_case("collective writes are not kept where nothing would move them on");
}

/* A write that is larger than the budget returns before the storage has answered. */
static void converted_write_outlives_its_call(void)
{
    int *values = new_values(cyclic(ranks, N)), *read = allocate(N, sizeof *read);
    MPI_Datatype filetype = committed(every_nth_int(ranks));
    MPI_File fh = open_watched(N, SHARED "striping_unit=1000;oceanfs_write_behind=10K");
    CHECK(MPI_File_set_view(fh, INTS(rank), MPI_INT, filetype, "external32", MPI_INFO_NULL));
    shut = ranks > 1 && collectives_progress();
    CHECK(MPI_File_write_at_all(fh, 0, values, N, MPI_INT, MPI_STATUS_IGNORE));
    shut = false;
    CHECK(MPI_File_sync(fh));
    CHECK(MPI_File_read_at_all(fh, 0, read, N, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(read, cyclic(ranks, N), new_value);
    CHECK(MPI_File_close(&fh));
    CHECK(MPI_Type_free(&filetype));
    free(values);
    free(read);
}

/* One rank sits in a receive while another waits, and no thread can be started. */
static void progress_without_threads(void)
{
    spy_watch("");
    spy_fail(CALL_THREAD, 0, INT_MAX, EAGAIN);
    for (int behind = 0; behind < 2; behind++) {
        struct slots slots = cyclic(ranks, N);
        int *values = new_values(slots);
        MPI_Request request;
        MPI_File fh = open_cyclic(MPI_MODE_RDWR, behind ? BEHIND : "", N);
        if (behind)
            CHECK(try_write(fh, 0, cyclic(ranks, SMALL)));
        CHECK(MPI_File_iwrite_at_all(fh, 0, values, N, MPI_INT, &request));
        if (rank == 1)
            CHECK(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        if (rank == 0)
            CHECK(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
        record(slots, WRITTEN);
        free(values);
        close_and_check(&fh);
    }
    EXPECT(spy_failures() > 0, true);
}

/* ---- Small calls ---- */

static struct slots small_call(int call)
{
    return (struct slots){(call * ranks + rank) * SMALL, 1, SMALL};
}

static MPI_File open_for_small_calls(int mode, const char *hints)
{
    MPI_File fh = open_watched_as(mode, CALLS_MADE * SMALL, hints);
    CHECK(try_view(fh, 0, int_run(1)));
    return fh;
}

static void small_writes_are_gathered(void)
{
    for (int collective = 0; collective < 1 + collectives_progress(); collective++) {
        MPI_File fh = open_for_small_calls(gathering_mode(), BEHIND);
        way = &ways[collective ? AT_ALL : AT];
        for (int call = 0; call < CALLS_MADE; call++)
            CHECK(try_write(fh, small_call(call).first, small_call(call)));
        close_and_check(&fh);
        EXPECT_WITHIN(over_ranks(MPI_SUM, spy_count(CALL_WRITE)), 1, CALLS_MADE / 10);
    }
}

/* Each rank has whole blocks, and shares one with the next. A later call overwrites the first. */
static void large_writes_keep_their_order(void)
{
    enum {
        LARGE = 1100000
    };
    int *zeros = allocate(LARGE, sizeof *zeros);
    struct slots slots = {(rank + 1) % ranks * LARGE, 1, LARGE};
    MPI_File fh = open_watched(LARGE, SHARED BEHIND "striping_unit=1M");
    CHECK(MPI_File_write_at_all(fh, INTS(rank * LARGE), zeros, LARGE, MPI_INT, MPI_STATUS_IGNORE));
    way = &ways[AT_ALL];
    CHECK(try_write(fh, INTS(slots.first), slots));
    way = &ways[AT];
    CHECK(try_read(fh, INTS(rank * LARGE), (struct slots){rank * LARGE, 1, LARGE}, new_value));
    free(zeros);
    close_and_check(&fh);
}

static void small_reads_are_read_ahead(void)
{
    for (int turn = 0; turn < 4; turn++) {
        bool strided = turn & 2;
        MPI_File fh = open_for_small_calls(MPI_MODE_RDONLY, "oceanfs_read_ahead=enable");
        way = &ways[turn & 1 ? AT_ALL : AT];
        for (int call = 0; call < CALLS_MADE; call++) {
            struct slots slots = small_call(call);
            slots.first = strided ? slots.first : (rank * CALLS_MADE + call) * SMALL;
            CHECK(try_read(fh, slots.first, slots, old_value));
        }
        EXPECT_WITHIN(over_ranks(MPI_SUM, spy_count(CALL_READ)), 1, 10LL * ranks);
        close_and_check(&fh);
    }
}

/* What has been read ahead gives way to the rank's own write, and at a sync to another writer's. */
static void read_ahead_is_dropped(void)
{
    MPI_File fh = open_for_small_calls(MPI_MODE_RDWR, "oceanfs_read_ahead=enable");
    way = &ways[AT_ALL];
    for (int call = 0; call < 10; call++) {
        struct slots slots = small_call(call);
        if (call == 4)
            CHECK(try_write(fh, slots.first, slots));
        if (call == 9) {
            int *values = new_values(slots), fd = open(posix_path, O_WRONLY);
            EXPECT(pwrite(fd, values, INTS(SMALL), INTS(slots.first)), INTS(SMALL));
            EXPECT(close(fd), 0);
            record(slots, WRITTEN);
            free(values);
            sync_all(fh);
        }
        CHECK(try_read(fh, slots.first, slots, call == 4 || call == 9 ? new_value : old_value));
    }
    close_and_check(&fh);
}

enum signal {
    BY_BARRIER,
    BY_BROADCAST,
    BY_REDUCTION,
    BY_MESSAGE,
    BY_PERSISTENT_MESSAGE,
    BY_FENCE,
    SIGNALS
};

static void pass_on(enum signal signal, int from, int to)
{
    MPI_Request request;
    MPI_Win window;
    int word = 0;
    if (signal == BY_BARRIER) {
        barrier();
#if MPI_VERSION >= 4
    } else if (signal == BY_BROADCAST && rank == from) {
        CHECK(MPI_Bcast_c(&word, 1, MPI_INT, from, world));
#endif
    } else if (signal == BY_BROADCAST) {
        CHECK(MPI_Bcast(&word, 1, MPI_INT, from, world));
    } else if (signal == BY_REDUCTION) {
        CHECK(MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, world, &request));
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    } else if (signal == BY_FENCE) {
        CHECK(MPI_Win_allocate(0, 1, MPI_INFO_NULL, world, &(void *){NULL}, &window));
        CHECK(MPI_Win_fence(0, window));
        CHECK(MPI_Win_free(&window));
    } else if (rank == to) {
        CHECK(MPI_Recv(&word, 1, MPI_INT, from, 0, world, MPI_STATUS_IGNORE));
    } else if (rank == from && signal == BY_MESSAGE) {
        CHECK(MPI_Send(&word, 1, MPI_INT, to, 0, world));
    } else if (rank == from) {
        CHECK(MPI_Send_init(&word, 1, MPI_INT, to, 0, world, &request));
        CHECK(MPI_Start(&request));
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(MPI_Request_free(&request));
    }
}

/* As HDF5 does: one rank fills or writes metadata, and after a signal another reads and rewrites
 * it. The reader has been going forward, so it may have read ahead. */
static void communication_gives_order(void)
{
    static const int fill[SMALL];
    int found[SMALL];
    for (enum signal signal = 0; signal < SIGNALS; signal++) {
        struct slots slots = {4 * SMALL, 1, SMALL};
        MPI_File fh = open_for_small_calls(MPI_MODE_RDWR, BEHIND "oceanfs_read_ahead=enable");
        EXPECT_TEXT(hint_of(fh, "romio_visibility_immediate"), "");
        way = &ways[AT];
        for (int call = 0; call < 4; call++)
            CHECK(try_read(fh, call * SMALL, (struct slots){call * SMALL, 1, SMALL}, old_value));
        barrier();
        if (rank == 0)
            CHECK(MPI_File_write_at(fh, slots.first, fill, SMALL, MPI_INT, MPI_STATUS_IGNORE));
        pass_on(signal, 0, ranks - 1);
        if (rank == ranks - 1) {
            CHECK(MPI_File_read_at(fh, slots.first, found, SMALL, MPI_INT, MPI_STATUS_IGNORE));
            EXPECT(memcmp(found, fill, sizeof fill), 0);
            CHECK(try_write(fh, slots.first, slots));
        }
        close_and_check(&fh);
    }
}

/* HDF5 has a communicator of its own, and its program uses the world's. */
static void ranks_meet_in_the_programs_calls(void)
{
    MPI_Comm own;
    if (!preloaded()) {
        skip_case("only liboceanfs sees the program's communication");
        return;
    }
    CHECK(MPI_Comm_dup(world, &own));
    for (int turn = 0; turn < 3; turn++) {
        seed_file(0, CALLS_MADE * SMALL * ranks);
        spy_watch(posix_path);
        spy_before_transfer(pass_gate);
        MPI_File fh = open_on(own, mpi_path, MPI_MODE_RDWR, SHARED BEHIND);
        way = &ways[AT];
        shut = collectives_progress();
        for (int call = 0; call < CALLS_MADE; call++)
            CHECK(try_write(fh, INTS(small_call(call).first), small_call(call)));
        CHECK(turn == 0 ? MPI_Bcast(&(int){0}, 1, MPI_INT, 0, own)
                        : MPI_Barrier(turn == 1 ? own : world));
        shut = false;
        CHECK(try_read(fh, 0, (struct slots){0, 1, CALLS_MADE * SMALL * ranks}, new_value));
        EXPECT(spy_count(CALL_MAP), 0);
        EXPECT_WITHIN(spy_count(CALL_WRITE), 0, CALLS_MADE / 10);
        close_and_check(&fh);
    }
    CHECK(MPI_Bcast(&(int){0}, 1, MPI_INT, 0, own));
    CHECK(MPI_Comm_free(&own));
}

static void barrier_crosses_a_nonblocking_collective(void)
{
    int *values = new_values(small_call(1));
    MPI_Request request;
    MPI_File fh = open_for_small_calls(MPI_MODE_RDWR, BEHIND);
    way = &ways[AT];
    CHECK(try_write(fh, small_call(0).first, small_call(0)));
    if (rank > 0)
        barrier();
    CHECK(MPI_File_iwrite_at_all(fh, small_call(1).first, values, SMALL, MPI_INT, &request));
    if (rank == 0)
        barrier();
    CHECK(try_read(fh, 0, (struct slots){0, 1, SMALL * ranks}, new_value));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    record(small_call(1), WRITTEN);
    free(values);
    close_and_check(&fh);
}

static void *write_odd_calls_together(void *handle)
{
    for (int call = 1; call < 100; call += 2) {
        int *values = new_values(small_call(call));
        CHECK(MPI_File_write_at_all(*(MPI_File *)handle, small_call(call).first, values, SMALL,
                                    MPI_INT, MPI_STATUS_IGNORE));
        free(values);
    }
    return NULL;
}

static void barriers_beside_another_threads_collectives(void)
{
    pthread_t thread;
    if (!threads_allowed()) {
        skip_case("it needs MPI_THREAD_MULTIPLE");
        return;
    }
    MPI_File fh = open_for_small_calls(MPI_MODE_RDWR, BEHIND);
    way = &ways[AT];
    REQUIRE(pthread_create(&thread, NULL, write_odd_calls_together, &fh) == 0);
    for (int call = 0; call < 100; call += 2) {
        CHECK(try_write(fh, small_call(call).first, small_call(call)));
        record(small_call(call + 1), WRITTEN);
        barrier();
    }
    pthread_join(thread, NULL);
    close_and_check(&fh);
}

static int *guarded;
static atomic_bool has_read;

/* Holds up the copying of a buffer, long enough for a read that comes too soon. */
static void unguard(int signal)
{
    (void)signal;
    for (int i = 0; i < 300 && !has_read; i++)
        nap();
    if (mprotect(guarded, INTS(SMALL), PROT_READ) != 0)
        abort();
}

static void *read_when_told(void *handle)
{
    int values[SMALL];
    CHECK(MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, world, MPI_STATUS_IGNORE));
    CHECK(MPI_File_read_at(*(MPI_File *)handle, SMALL, values, SMALL, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(values, (struct slots){SMALL, 1, SMALL}, new_value);
    has_read = true;
    return NULL;
}

/* Rank 1 tells rank 0 of its collective write, while rank 0's first thread may still be in it. */
static void second_thread_sees_what_it_is_told_of(void)
{
    struct sigaction usual;
    pthread_t thread = pthread_self();
    if (!threads_allowed()) {
        skip_case("it needs MPI_THREAD_MULTIPLE");
        return;
    }
    MPI_File fh = open_for_small_calls(MPI_MODE_RDWR, BEHIND);
    int *values = new_values(small_call(0));
    guarded = mmap(NULL, INTS(SMALL), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guarded != MAP_FAILED);
    memcpy(guarded, values, INTS(SMALL));
    REQUIRE(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unguard}, &usual) == 0);
    if (rank == 0)
        REQUIRE(mprotect(guarded, INTS(SMALL), PROT_NONE) == 0 &&
                pthread_create(&thread, NULL, read_when_told, &fh) == 0);
    CHECK(
        MPI_File_write_at_all(fh, small_call(0).first, guarded, SMALL, MPI_INT, MPI_STATUS_IGNORE));
    if (rank == 1)
        CHECK(MPI_Send(NULL, 0, MPI_BYTE, 0, 0, world));
    if (rank == 0)
        pthread_join(thread, NULL);
    REQUIRE(sigaction(SIGSEGV, &usual, NULL) == 0 && munmap(guarded, INTS(SMALL)) == 0);
    record(small_call(0), WRITTEN);
    free(values);
    close_and_check(&fh);
}

static void kept_writes_go_without_another_call(void)
{
    for (int collective = 0; collective < 1 + !exchange_needs_the_program(); collective++) {
        MPI_File fh = open_for_small_calls(gathering_mode(), BEHIND);
        way = &ways[collective ? AT_ALL : AT];
        CHECK(try_write(fh, small_call(0).first, small_call(0)));
        compute_until_stored(small_call(0));
        close_and_check(&fh);
    }
}

static void budget_is_kept(void)
{
    MPI_File fh = open_for_small_calls(gathering_mode(), "oceanfs_write_behind=8K");
    way = &ways[AT];
    for (int call = 0; call < CALLS_MADE; call++) {
        struct slots slots = {(rank * CALLS_MADE + call) * SMALL, 1, SMALL};
        CHECK(try_write(fh, slots.first, slots));
        EXPECT_WITHIN(INTS(SMALL) * (call + 1) - written_bytes, 0, 8192);
    }
    close_and_check(&fh);
}

/* Runs of four calls far apart, each with a stride that is never taken up again. */
static void wrong_guesses_cost_little(void)
{
    enum {
        RUNS = 200,
        CALLS_A_RUN = 4,
        SPREAD = 100000
    };
    MPI_File fh = open_watched_as(MPI_MODE_WRONLY, 1, "");
    CHECK(MPI_File_set_size(fh, 1000LL * SPREAD));
    CHECK(MPI_File_close(&fh));
    fh = open_file(MPI_MODE_RDONLY, SHARED "oceanfs_read_ahead=enable;oceanfs_prefetch=disable");
    for (int run = 0; run < RUNS; run++)
        for (int call = 0; call < CALLS_A_RUN; call++)
            CHECK(MPI_File_read_at(fh, 8 * run + (MPI_Offset)call * (SPREAD + run), &(int){0}, 1,
                                   MPI_INT, MPI_STATUS_IGNORE));
    EXPECT_WITHIN(spy_count(CALL_READ), RUNS, 3 * RUNS * CALLS_A_RUN);
    CHECK(MPI_File_close(&fh));
}

/* As PnetCDF does: it fills through one handle, and writes independently through another. */
static void second_handle_comes_after(void)
{
    int *zeros = allocate(SMALL, sizeof *zeros);
    struct slots neighbours = {(rank + 1) % ranks * SMALL, 1, SMALL};
    MPI_File fh = open_watched(SMALL, BEHIND);
    MPI_File own = open_on(MPI_COMM_SELF, mpi_path, MPI_MODE_RDWR, BEHIND);
    CHECK(MPI_File_write_at_all(fh, INTS(rank * SMALL), zeros, SMALL, MPI_INT, MPI_STATUS_IGNORE));
    way = &ways[AT];
    CHECK(try_write(own, INTS(neighbours.first), neighbours));
    way = &ways[AT_ALL];
    CHECK(try_read(fh, INTS(rank * SMALL), small_call(0), new_value));
    free(zeros);
    CHECK(MPI_File_close(&own));
    close_and_check(&fh);
}

/* Any rank's failure reaches all ranks by the sync or the close, and the handle works afterwards.
 */
static void late_failure_is_returned(void)
{
    int strikes = 0;
    for (int turn = 0; turn < 2 * ranks; turn++) {
        struct slots slots = cyclic(ranks, 100 * SMALL);
        MPI_File fh = open_watched_as(gathering_mode(), slots.count,
                                      turn % 3 ? BEHIND : "oceanfs_write_behind=20K");
        set_cyclic_view(fh, ranks);
        if (rank == turn / 2)
            spy_fail(CALL_WRITE, 0, INT_MAX, EDQUOT);
        bool returned = false;
        for (int call = 0; call < 100; call++) {
            struct slots part = {call * SMALL * ranks + rank, ranks, SMALL};
            int code = try_write(fh, call * SMALL, part);
            if (code != MPI_SUCCESS)
                returned = EXPECT_CLASS(code, MPI_ERR_QUOTA);
        }
        int code = turn & 1 ? MPI_File_close(&fh) : MPI_File_sync(fh);
        bool struck = over_ranks(MPI_SUM, spy_failures()) > 0;
        /* A call that is not blocking, or is not kept, may have returned the failure itself. */
        if (way->collective && !collectives_progress())
            EXPECT(over_ranks(MPI_SUM, returned || code != MPI_SUCCESS) > 0, struck);
        else if (!way->nonblocking)
            EXPECT_CLASS(code, struck ? MPI_ERR_QUOTA : MPI_SUCCESS);
        strikes += struck;
        spy_reset();
        if (turn & 1)
            continue;
        CHECK(try_write(fh, 0, slots));
        close_and_check(&fh);
    }
    EXPECT_WITHIN(strikes, 2, 2LL * ranks);
}

static void atomic_mode_stores_at_once(void)
{
    MPI_File fh = open_for_small_calls(MPI_MODE_WRONLY, BEHIND);
    way = &ways[AT];
    shut = true;
    CHECK(try_write(fh, small_call(0).first, small_call(0)));
    EXPECT(written_bytes, 0);
    shut = false;
    EXPECT_TEXT(hint_of(fh, "romio_visibility_immediate"), "false");
    barrier();
    CHECK(MPI_File_set_atomicity(fh, 1));
    EXPECT(over_ranks(MPI_SUM, written_bytes), INTS(SMALL) * ranks);
    written_bytes = 0;
    CHECK(try_write(fh, small_call(1).first, small_call(1)));
    EXPECT(written_bytes, INTS(SMALL));
    close_and_check(&fh);
}

/* Where a leak checker finds it. */
static volatile MPI_File never_closed;

/* Leaves the file "left-open" as that. background.test looks at it. */
static void left_open(void)
{
    char path[PATH_MAX], letters[2] = {(char)('a' + rank), (char)('A' + rank)};
    FORMAT(path, "%.*sleft-open", (int)(strlen(mpi_path) - strlen(file_name())), mpi_path);
    MPI_File fh = open_on(MPI_COMM_WORLD, path, gathering_mode() | MPI_MODE_CREATE, BEHIND);
    never_closed = fh;
    CHECK(MPI_File_write_at_all(fh, rank, &letters[0], 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(MPI_File_write_at(fh, ranks + rank, &letters[1], 1, MPI_CHAR, MPI_STATUS_IGNORE));
}

static int expect_stored(MPI_Comm comm, int key, void *value, void *path)
{
    char letter = 0;
    int fd = open(path, O_RDONLY);
    (void)comm, (void)key, (void)value;
    REQUIRE(pread(fd, &letter, 1, ranks + rank) == 1 && letter == 'A' + rank && close(fd) == 0);
    return MPI_SUCCESS;
}

/* MPICH takes no locks by the time that it calls back, so no thread may have work left. */
static void left_open_with_threads(void)
{
    static char path[PATH_MAX];
    int key;
    left_open();
    FORMAT(path, "%.*sleft-open", (int)(strlen(posix_path) - strlen(file_name())), posix_path);
    CHECK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, expect_stored, &key, path));
    CHECK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
    CHECK(MPI_Comm_free_keyval(&key));
}

/* The others compute, until the launcher kills them. */
static void die(bool by_abort)
{
    barrier();
    left_open();
    while (rank > 0)
        nap();
    if (by_abort)
        MPI_Abort(world, 42);
    exit(42);
}

static void aborts(void)
{
    die(true);
}

static void exits(void)
{
    die(false);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(independent_write_goes_on, ONCE, 1),
        CASE(later_start_wins, ONCE, 1),
        CASE(files_go_on_side_by_side, ONCE, 1),
        CASE(nonblocking_collective_goes_on, ONCE, 1),
        CASE(split_collective_goes_on, ONCE, 1),
        CASE(split_is_done_with_its_buffer, ONCE, 1),
        CASE(split_failure_comes_from_end, ONCE, 1),
        CASE(second_thread_is_not_held_up, ONCE, 2),
        CASE(write_behind_goes_on, ONCE, 1),
        CASE(converted_write_outlives_its_call, ONCE, 1),
        CASE(progress_without_threads, ON_REQUEST, 2),
        CASE(small_writes_are_gathered, ONCE, 1),
        CASE(large_writes_keep_their_order, ONCE, 2),
        CASE(small_reads_are_read_ahead, ONCE, 1),
        CASE(read_ahead_is_dropped, ONCE, 1),
        CASE(communication_gives_order, ONCE, 2),
        CASE(ranks_meet_in_the_programs_calls, ONCE, 2),
        CASE(barrier_crosses_a_nonblocking_collective, ONCE, 2),
        CASE(barriers_beside_another_threads_collectives, ONCE, 2),
        CASE(second_thread_sees_what_it_is_told_of, ONCE, 2),
        CASE(kept_writes_go_without_another_call, ONCE, 1),
        CASE(budget_is_kept, ONCE, 1),
        CASE(wrong_guesses_cost_little, ONCE, 1),
        CASE(second_handle_comes_after, ONCE, 1),
        CASE(late_failure_is_returned, EACH_WAY, 1),
        CASE(atomic_mode_stores_at_once, ONCE, 1),
        CASE(left_open, ON_REQUEST, 1),
        CASE(left_open_with_threads, ON_REQUEST, 1),
        CASE(aborts, ON_REQUEST, 1),
        CASE(exits, ON_REQUEST, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
