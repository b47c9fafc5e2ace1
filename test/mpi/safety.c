/*
 * What holds with no hints, beside other writers, other programs' locks and failing storage: only
 * the program's bytes change, no lock is taken, and no failure is dropped.
 *
 * The cases on request pass a local disk off as another file system, or need a disk of their own.
 * safety.test runs those.  hosts.c has the cases that turn on what each host caches.
 */
#define _GNU_SOURCE
#include "slots.h"
#include "spy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FEW = 20,    /* ints of a rank, where each may cost a request */
    BLOCK = 250, /* ints that a rank writes in one piece */
    MANY = 5000
};

static const char shared_storage[] = "oceanfs_file_system=gpfs";

static MPI_File open_watched(int ints, const char *hints)
{
    seed_file(0, ints);
    spy_watch(posix_path);
    MPI_File fh = open_file(MPI_MODE_RDWR, hints);
    CHECK(try_view(fh, 0, int_run(1)));
    return fh;
}

static struct slots block(int call)
{
    return (struct slots){(call * ranks + rank) * BLOCK, 1, BLOCK};
}

static int write_block(enum way_id how, MPI_File fh, int call)
{
    way = &ways[how];
    return try_write(fh, block(call).first, block(call));
}

static int open_plainly(void)
{
    int fd = open(posix_path, O_RDWR);
    REQUIRE(fd >= 0);
    return fd;
}

/* ---- Locks ---- */

/* In blocks, then interleaved, then with holes, each by offset in every way. */
static void use_every_way(MPI_File fh)
{
    for (int shape = 0; shape < 3; shape++) {
        struct slots slots =
            shape ? cyclic(ranks + shape - 1, FEW) : (struct slots){rank * FEW, 1, FEW};
        CHECK(try_view(fh, INTS(slots.first), every_nth_int(slots.stride)));
        for (int how = 0; how < WAYS; how += 2) {
            way = &ways[how];
            set_context("shape %d, %s", shape, way->name);
            CHECK(try_write(fh, 0, slots));
            CHECK(try_read(fh, 0, slots, new_value));
        }
        sync_all(fh);
    }
}

static void takes_no_lock(void)
{
    MPI_File fh = open_watched((ranks + 1) * FEW, "");
    use_every_way(fh);
    CHECK(MPI_File_close(&fh));
    EXPECT(over_ranks(MPI_SUM, spy_count(CALL_WRITE)) > 0, true);
    EXPECT(spy_count(CALL_LOCK) + spy_count(CALL_TRY_LOCK), 0);
    expect_file();
}

/* Unlike lockf's, this lock outlives the closing of the process's other descriptors. */
static bool locks_whole_file(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0;
}

/* The program guards its output with a lock of its own.  The watchdog reports a wait for it. */
static void program_holds_a_lock(void)
{
    seed_file(0, (ranks + 1) * FEW);
    int guard = rank == 0 ? open_plainly() : -1;
    REQUIRE(guard < 0 || locks_whole_file(guard));
    barrier();
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    use_every_way(fh);
    CHECK(MPI_File_close(&fh));
    REQUIRE(guard < 0 || close(guard) == 0);
    expect_file();
}

/* The child keeps this process's descriptors open until `*leash` is closed. */
static pid_t fork_idler(int *leash)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0)
        _exit(close(ends[1]) != 0 || read(ends[0], &(char){0}, 1) != 0);
    REQUIRE(close(ends[0]) == 0);
    *leash = ends[1];
    return child;
}

static void child_outlives_the_handle(void)
{
    int leash = -1;
    MPI_File fh = open_watched(0, "");
    pid_t child = fork_idler(&leash);
    for (int call = 0; call < 4; call++)
        CHECK(write_block(AT_ALL, fh, call));
    CHECK(MPI_File_close(&fh));
    barrier();
    if (rank == 0) {
        int fd = open_plainly();
        EXPECT(locks_whole_file(fd), true);
        REQUIRE(close(fd) == 0);
    }
    if (!anyone_failed()) {
        fh = open_file(MPI_MODE_RDWR, "");
        way = &ways[AT];
        CHECK(try_read(fh, INTS(block(0).first), block(0), new_value));
        close_and_check(&fh);
    }
    REQUIRE(close(leash) == 0 && waitpid(child, NULL, 0) == child);
}

/* HDF5's habit.  Readers that waited in the kernel for a flush would use up a FUSE client. */
static void read_after_small_collectives(void)
{
    MPI_File fh = open_watched(0, "");
    for (int call = 0; call < 3; call++)
        CHECK(write_block(AT_ALL, fh, call));
    way = &ways[AT];
    CHECK(try_read(fh, block(0).first, block(0), new_value));
    close_and_check(&fh);
}

/* ---- Holes ---- */

static int intruder;
static atomic_int intrusions;

static struct slots holes_filled(int count)
{
    return (struct slots){ranks, ranks + 1, count < FEW ? count : FEW};
}

static void fill_next_hole(void)
{
    int hole = intrusions++, slot = ranks + hole * (ranks + 1), value = new_value(slot);
    if (hole < FEW)
        REQUIRE(pwrite(intruder, &value, sizeof value, INTS(slot)) == sizeof value);
}

/* A pwrite comes before each of the driver's calls, so also between a read and its write. */
static void writer_between_the_calls(void)
{
    for (int how = 0; how < WAYS; how += 2) {
        way = &ways[how];
        set_context("%s, %s", __func__, way->name);
        seed_file(0, (ranks + 1) * FEW);
        intruder = open_plainly();
        intrusions = 0;
        spy_watch(posix_path);
        MPI_File fh = open_file(MPI_MODE_RDWR, "");
        set_cyclic_view(fh, ranks + 1);
        spy_before_transfer(fill_next_hole);
        CHECK(try_write(fh, 0, cyclic(ranks + 1, FEW)));
        CHECK(MPI_File_close(&fh));
        spy_reset();
        EXPECT(over_ranks(MPI_SUM, intrusions) > 0, true);
        record(holes_filled(intrusions), WRITTEN);
        REQUIRE(close(intruder) == 0);
        expect_file();
    }
}

/* PnetCDF makes its independent writes through a second handle, which then stays open. */
static void holes_stay_cheap_beside_a_handle(void)
{
    static const char hints[] = "oceanfs_file_system=lustre";
    struct slots scalar = {2 * ranks * MANY - 1, 1, 1};
    MPI_File fh = open_watched(2 * ranks * MANY, hints);
    MPI_File own = open_on(MPI_COMM_SELF, mpi_path, MPI_MODE_RDWR, hints);
    way = &ways[AT];
    if (rank == 0)
        CHECK(try_write(own, INTS(scalar.first), scalar));
    set_cyclic_view(fh, 2 * ranks);
    spy_reset();
    way = &ways[AT_ALL];
    CHECK(try_write(fh, 0, cyclic(2 * ranks, MANY)));
    EXPECT_WITHIN(over_ranks(MPI_SUM, spy_count(CALL_WRITE)), 0, MANY / 50);
    CHECK(MPI_File_close(&own));
    close_and_check(&fh);
}

/* ---- Storage that gives way under a mapping: an error at worst, and never a signal ---- */

static int disk_ints(void)
{
    struct statvfs disk;
    REQUIRE(statvfs(posix_path, &disk) == 0 && disk.f_blocks * disk.f_frsize <= 1 << 20);
    return (int)(disk.f_blocks * disk.f_frsize / sizeof(int));
}

/* The write spans twice the disk, in a new file and in a sparse one of that size. */
static void full_disk(void)
{
    for (int variant = 0; variant < 4; variant++) {
        way = &ways[variant & 1 ? AT_ALL : AT];
        set_context("%s, %s, %s file", __func__, way->name, variant & 2 ? "sparse" : "new");
        MPI_File fh = open_watched(0, "");
        int count = 2 * disk_ints() / (ranks + 1);
        if (variant & 2)
            CHECK(MPI_File_set_size(fh, INTS(count * (ranks + 1) - 1)));
        set_cyclic_view(fh, ranks + 1);
        EXPECT_CLASS(try_write(fh, 0, cyclic(ranks + 1, count)), MPI_ERR_NO_SPACE);
        close_and_check(&fh);
    }
}

static void cut_file(off_t offset, size_t bytes)
{
    (void)offset, (void)bytes;
    REQUIRE(truncate(posix_path, 0) == 0);
}

static void write_regardless(MPI_File fh, int count)
{
    int class = class_of(try_write(fh, 0, cyclic(ranks + 1, count)));
    if (class != MPI_SUCCESS)
        EXPECT(class, MPI_ERR_IO);
}

/* Rank 0 cuts the file again and again while the others write. */
static void race_with_truncation(MPI_File fh)
{
    MPI_Request written = MPI_REQUEST_NULL;
    for (int turn = 0; rank != 0 && turn < 20; turn++)
        write_regardless(fh, MANY);
    CHECK(MPI_Ibarrier(world, &written));
    for (int done = rank != 0; !done; CHECK(MPI_Test(&written, &done, MPI_STATUS_IGNORE)))
        cut_file(0, 0);
    CHECK(MPI_Wait(&written, MPI_STATUS_IGNORE));
    barrier();
}

/* First the file is cut after each pwrite, such as one that extends it for a mapping. */
static void truncated_meanwhile(void)
{
    MPI_File fh = open_watched(0, "");
    set_cyclic_view(fh, ranks + 1);
    spy_on_write(cut_file);
    write_regardless(fh, MANY);
    way = &ways[AT];
    write_regardless(fh, MANY);
    spy_reset();
    race_with_truncation(fh);
    CHECK(try_write(fh, 0, cyclic(ranks + 1, MANY)));
    close_and_check(&fh);
}

/* ---- Memory that can be read but not pinned, as some GPU and NPU host buffers are ---- */

static int *map_unpinnable(size_t bytes)
{
    void *memory = MAP_FAILED;
#ifdef SYS_memfd_secret
    int fd = (int)syscall(SYS_memfd_secret, 0);
    if (fd >= 0 && ftruncate(fd, (off_t)bytes) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(fd < 0 || close(fd) == 0);
#endif
    return memory == MAP_FAILED ? NULL : memory;
}

static void move_through(int *buffer, struct slots slots, const char *hints)
{
    set_context("unpinnable_buffer, hints \"%s\"", hints);
    MPI_File fh = open_watched(0, hints);
    for (int i = 0; i < slots.count; i++)
        buffer[i] = new_value(slots.first + i);
    CHECK(MPI_File_write_at(fh, slots.first, buffer, slots.count, MPI_INT, MPI_STATUS_IGNORE));
    record(slots, WRITTEN);
    memset(buffer, 0, (size_t)INTS(slots.count));
    CHECK(MPI_File_read_at(fh, slots.first, buffer, slots.count, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(buffer, slots, new_value);
    close_and_check(&fh);
}

static void unpinnable_buffer(void)
{
    struct slots slots = {rank << 18, 1, 1 << 18};
    int *buffer = map_unpinnable((size_t)INTS(slots.count));
    if (over_ranks(MPI_MIN, buffer != NULL) && buffer) {
        move_through(buffer, slots, "");
        move_through(buffer, slots, "direct_io=true");
    } else {
        skip_case("memfd_secret gives no memory here");
    }
    REQUIRE(!buffer || munmap(buffer, (size_t)INTS(slots.count)) == 0);
}

/* ---- Close ---- */

static long syncs_in_close(MPI_File *fh)
{
    spy_reset();
    CHECK(MPI_File_close(fh));
    long syncs = spy_count(CALL_SYNC);
    expect_file();
    return syncs;
}

static void close_syncs_the_writers(void)
{
    MPI_File fh = open_watched(0, shared_storage);
    if (rank == ranks - 1)
        CHECK(write_block(AT, fh, 0));
    EXPECT(syncs_in_close(&fh), rank == ranks - 1);

    fh = open_watched(0, "oceanfs_file_system=gpfs;romio_cb_write=enable;cb_nodes=1");
    CHECK(write_block(AT_ALL, fh, 0));
    CHECK(write_block(AT_ALL, fh, 1));
    bool wrote = spy_count(CALL_WRITE) > 0;
    EXPECT(syncs_in_close(&fh), wrote);
}

static void close_syncs_only_at_need(void)
{
    static const char *const spared[] = {"oceanfs_file_system=gpfs;oceanfs_sync_on_close=disable",
                                         "oceanfs_file_system=local"};
    MPI_File fh = open_watched(0, shared_storage);
    CHECK(write_block(AT, fh, 0));
    CHECK(MPI_File_sync(fh));
    EXPECT(syncs_in_close(&fh), 0);
    for (int i = 0; i < LENGTH(spared); i++) {
        set_context("%s, %s", __func__, spared[i]);
        fh = open_watched(0, spared[i]);
        CHECK(write_block(AT, fh, 0));
        EXPECT(syncs_in_close(&fh), 0);
    }
}

static void close_tells_all_of_a_loss(void)
{
    MPI_File fh = open_watched(0, shared_storage);
    CHECK(write_block(AT, fh, 0));
    if (rank == ranks - 1)
        spy_fail(CALL_SYNC, 0, 1, EDQUOT);
    EXPECT_CLASS(MPI_File_close(&fh), MPI_ERR_QUOTA);
    spy_reset();
}

/* ---- Failures that have no call of their own ---- */

static int copy_out(void *user, MPI_Datatype type, int count, void *file, MPI_Offset first,
                    void *state)
{
    (void)type, (void)state;
    memcpy(file, (int *)user + first, (size_t)INTS(count));
    return MPI_SUCCESS;
}

static int int_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type, (void)state;
    *extent = sizeof(int);
    return MPI_SUCCESS;
}

/* Whether any call fails on any rank, if rank 0's fsync fails once after so many. */
static bool some_call_fails(const char *datarep, int passes)
{
    MPI_File fh = open_watched(0, "oceanfs_file_system=unknown");
    bool failed = false;
    CHECK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, datarep, MPI_INFO_NULL));
    if (rank == 0)
        spy_fail(CALL_SYNC, passes, 1, EIO);
    for (int call = 0; call < 8; call++)
        failed |= write_block(AT_ALL, fh, call) != MPI_SUCCESS;
    failed |= MPI_File_sync(fh) != MPI_SUCCESS;
    failed |= MPI_File_close(&fh) != MPI_SUCCESS;
    return over_ranks(MPI_MAX, failed);
}

/* Linux reports a failed write-back once.  Converted data is staged, and takes a path of its own.
 */
static void failed_flush_is_reported(void)
{
    CHECK(MPI_Register_datarep("copied", MPI_CONVERSION_FN_NULL, copy_out, int_extent, NULL));
    for (int variant = 0; variant < 8; variant++) {
        const char *datarep = variant & 1 ? "copied" : "native";
        set_context("%s, %s, fsync %d fails", __func__, datarep, variant / 2 + 1);
        bool reported = some_call_fails(datarep, variant / 2);
        bool injected = over_ranks(MPI_SUM, spy_failures());
        EXPECT(reported, injected);
        EXPECT(injected || variant >= 2, true);
    }
    spy_reset();
}

/* The start may report the failure itself.  If not, the next sync or close must. */
static void freed_request_fails(void)
{
    int count = 1 << 18, *values = allocate((size_t)count, sizeof *values);
    for (int syncing = 0; syncing < 2; syncing++) {
        MPI_Request request = MPI_REQUEST_NULL;
        int started = MPI_SUCCESS;
        MPI_File fh = open_watched(0, "");
        if (rank == ranks - 1) {
            spy_fail(CALL_WRITE, 0, INT_MAX, ENOSPC);
            started = MPI_File_iwrite_at(fh, 0, values, count, MPI_INT, &request);
        }
        if (request != MPI_REQUEST_NULL)
            CHECK(MPI_Request_free(&request));
        int owed = over_ranks(MPI_MAX, started != MPI_SUCCESS) ? MPI_SUCCESS : MPI_ERR_NO_SPACE;
        if (syncing)
            EXPECT_CLASS(MPI_File_sync(fh), owed);
        EXPECT_CLASS(MPI_File_close(&fh), syncing ? MPI_SUCCESS : owed);
        EXPECT(spy_failures() > 0, rank == ranks - 1);
    }
    spy_reset();
    free(values);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(takes_no_lock, ONCE, 1),
        CASE(program_holds_a_lock, ONCE, 1),
        CASE(child_outlives_the_handle, ONCE, 1),
        CASE(read_after_small_collectives, ONCE, 1),
        CASE(unpinnable_buffer, ONCE, 1),
        CASE(freed_request_fails, ONCE, 1),
        CASE(writer_between_the_calls, ON_REQUEST, 1),
        CASE(holes_stay_cheap_beside_a_handle, ON_REQUEST, 1),
        CASE(full_disk, ON_REQUEST, 1),
        CASE(truncated_meanwhile, ON_REQUEST, 2),
        CASE(close_syncs_the_writers, ON_REQUEST, 1),
        CASE(close_syncs_only_at_need, ON_REQUEST, 1),
        CASE(close_tells_all_of_a_loss, ON_REQUEST, 1),
        CASE(failed_flush_is_reported, ON_REQUEST, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
