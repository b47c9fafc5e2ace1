/*
 * What MPI promises between hosts that each cache a file.  The cases pass on one host too, but they
 * can only fail for its sake on several.  Two variables say what the file system allows, so that a
 * needless refusal fails as well as a wrong byte.  Where one is unset, either answer will do.
 *
 *   TEST_LOCKS     "global" if a lock holds across hosts, "local" if it holds on one host only
 *   TEST_VISIBLE   the handles that must claim romio_visibility_immediate: "read-write" or "all"
 *
 * It is also installed, for oceanfs-accept.  Its buffers hold 53 ranks; see TEST_MOST_RANKS.
 */
#define _GNU_SOURCE
#include "slots.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* No size divides a page, so that hosts always share pages. */
enum {
    PIECE = 12,
    PIECES_A_CALL = 50,
    CALL_BYTES = PIECE * PIECES_A_CALL,
    CALLS = 8,
    RECORD = 100,
    RECORDS = 40, /* of each rank */
    STRETCH = 9000,
    TURNS = 4,
    MOST_BYTES = 1 << 18
};

enum {
    READ_WRITE = MPI_MODE_RDWR | MPI_MODE_CREATE,
    WRITE_ONLY = MPI_MODE_WRONLY | MPI_MODE_CREATE
};

/* ---- Contents ---- */

/* A byte is never 0, and tells which edition of the file it is from.  An old file is edition 0. */
static unsigned char byte_of(int edition, int offset)
{
    return (unsigned char)(1 + 11 * (edition % 23) + offset % 11);
}

/* Pieces of the file: `count` of them from `start` on, `stride` bytes apart. */
struct pieces {
    int start, bytes, stride, count;
};

static struct pieces stretch(int start, int bytes)
{
    return (struct pieces){start, bytes, bytes, 1};
}

/* This rank's pieces in one call, when `sharers` take turns. */
static struct pieces interleaved(int call, int sharers)
{
    return (struct pieces){call * sharers * CALL_BYTES + rank * PIECE, PIECE, sharers * PIECE,
                           PIECES_A_CALL};
}

static int offset_of(struct pieces pieces, int index)
{
    return pieces.start + index / pieces.bytes * pieces.stride + index % pieces.bytes;
}

/* It lasts until the next call. */
static unsigned char *contents(struct pieces pieces, int edition)
{
    static unsigned char data[MOST_BYTES];
    REQUIRE(pieces.bytes * pieces.count <= MOST_BYTES);
    for (int i = 0; i < pieces.bytes * pieces.count; i++)
        data[i] = byte_of(edition, offset_of(pieces, i));
    return data;
}

static void expect_contents(const char *source, const unsigned char *got, struct pieces pieces,
                            int edition)
{
    int wrong = 0, first = 0, bytes = pieces.bytes * pieces.count;
    for (int i = 0; i < bytes; i++)
        if (got[i] != byte_of(edition, offset_of(pieces, i)) && wrong++ == 0)
            first = i;
    if (wrong)
        FAIL("%s has %d wrong bytes in %d: offset %d is %d, want %d", source, wrong, bytes,
             offset_of(pieces, first), got[first], byte_of(edition, offset_of(pieces, first)));
}

/* ---- Transfers ---- */

static MPI_Datatype one_piece_in(int pieces)
{
    int ints = PIECE / (int)sizeof(int);
    return committed(with_extent(int_run(ints), pieces * ints));
}

static void set_holes(MPI_File fh, int sharers)
{
    MPI_Datatype type = one_piece_in(sharers);
    CHECK(MPI_File_set_view(fh, rank * PIECE, MPI_BYTE, type, "native", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&type));
}

/* Pieces with gaps between them go through the view of set_holes, and a stretch through none. */
static MPI_Offset place_in_view(struct pieces pieces)
{
    return pieces.count == 1 ? pieces.start : pieces.start / pieces.stride * pieces.bytes;
}

static void put(enum way_id how, MPI_File fh, struct pieces pieces, int edition)
{
    way = &ways[how];
    CHECK(transfer(WRITE, fh, place_in_view(pieces), contents(pieces, edition),
                   pieces.bytes * pieces.count, MPI_BYTE, MPI_STATUS_IGNORE));
}

/* It lasts until the next call. */
static const unsigned char *get(enum way_id how, MPI_File fh, struct pieces pieces)
{
    static unsigned char got[MOST_BYTES];
    int bytes = pieces.bytes * pieces.count;
    MPI_Status status;
    REQUIRE(bytes <= MOST_BYTES);
    memset(got, 0, (size_t)bytes);
    way = &ways[how];
    if (CHECK(transfer(READ, fh, place_in_view(pieces), got, bytes, MPI_BYTE, &status)))
        EXPECT(bytes_in(&status), bytes);
    return got;
}

static void expect_read(enum way_id how, MPI_File fh, struct pieces pieces, int edition)
{
    expect_contents(ways[how].collective ? "a collective read" : "a read", get(how, fh, pieces),
                    pieces, edition);
}

static MPI_Offset size_of(MPI_File fh)
{
    MPI_Offset size = -1;
    CHECK(MPI_File_get_size(fh, &size));
    return size;
}

/* ---- Files ---- */

/* Moves to a new file of `bytes` old bytes, which every host has in its cache. */
static void cached_file(int bytes)
{
    static unsigned char seen[MOST_BYTES];
    next_file();
    store_bytes(0, contents(stretch(0, bytes), 0), (size_t)bytes);
    EXPECT(load_bytes(0, seen, (size_t)bytes), bytes);
    barrier();
}

/* Some clients drop their cache at each open, so a handle that can read fills it again. */
static MPI_File open_cached(MPI_Comm comm, int mode, int old_bytes)
{
    MPI_File fh = open_on(comm, mpi_path, mode, "");
    if (old_bytes > 0 && !(mode & MPI_MODE_WRONLY))
        expect_read(AT, fh, stretch(0, old_bytes), 0);
    barrier();
    return fh;
}

/* What the servers hold, which this host's cache could hide. */
static void expect_stored(const char *path, int bytes, int edition)
{
    static unsigned char got[MOST_BYTES + 1];
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
        FAIL("%s cannot be opened: %s", path, strerror(errno));
        return;
    }
    REQUIRE(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    if (EXPECT(pread(fd, got, sizeof got, 0), bytes))
        expect_contents("the stored file", got, stretch(0, bytes), edition);
    REQUIRE(close(fd) == 0);
}

/* An open that a host's stale knowledge may fail.  Returns whether it worked on every rank. */
static bool opens(MPI_Comm comm, int mode, MPI_File *fh)
{
    bool opened = CHECK(try_open(comm, mpi_path, mode, "", fh));
    if (over_ranks(MPI_MIN, opened))
        return true;
    if (opened && comm == MPI_COMM_SELF)
        CHECK(MPI_File_close(fh));
    return false;
}

/* Once the writers have closed it, every rank must find the whole file to be of this edition. */
static void expect_edition(MPI_Comm comm, int bytes, int edition)
{
    MPI_File fh = MPI_FILE_NULL;
    barrier();
    if (!opens(comm, MPI_MODE_RDONLY, &fh))
        return;
    EXPECT(size_of(fh), bytes);
    expect_read(AT, fh, stretch(0, bytes), edition);
    CHECK(MPI_File_close(&fh));
    expect_stored(posix_path, bytes, edition);
}

static void close_and_expect(MPI_File *fh, int bytes, int edition)
{
    CHECK(MPI_File_close(fh));
    expect_edition(world, bytes, edition);
}

static bool told(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return text && strcmp(text, value) == 0;
}

static bool shares_host_with(int other)
{
    char mine[MPI_MAX_PROCESSOR_NAME] = "", theirs[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    CHECK(MPI_Get_processor_name(mine, &length));
    memcpy(theirs, mine, sizeof theirs);
    CHECK(MPI_Bcast(theirs, sizeof theirs, MPI_CHAR, other, world));
    return strcmp(mine, theirs) == 0;
}

static bool on_one_host(void)
{
    return over_ranks(MPI_MIN, shares_host_with(0));
}

/* ---- Disjoint writes ---- */

static void write_records(enum way_id how, MPI_File fh, bool in_step)
{
    for (int i = 0; i < RECORDS; i++) {
        put(how, fh, stretch((i * ranks + rank) * RECORD, RECORD), 1);
        if (in_step)
            barrier();
    }
}

static void write_with_holes(enum way_id how, MPI_File fh, bool in_step)
{
    set_holes(fh, ranks);
    for (int call = 0; call < CALLS; call++) {
        put(how, fh, interleaved(call, ranks), 1);
        if (in_step)
            barrier();
    }
}

/* Ranks in step race for the same pages.  Ranks that run free leave them dirty for longer. */
static void disjoint(const char *name, MPI_Comm comm, enum way_id how, bool holes)
{
    int bytes = ranks * (holes ? CALLS * CALL_BYTES : RECORDS * RECORD);
    for (int variant = 0; variant < (long_run() ? 8 : 4); variant++) {
        bool old = variant & 1, readable = variant & 2,
             in_step = (old == readable) == (variant < 4);
        set_context("%s, %s file, %s, %s", name, old ? "old" : "new",
                    readable ? "read-write" : "write-only", in_step ? "in step" : "running free");
        if (old)
            cached_file(bytes);
        else
            next_file();
        MPI_File fh = open_cached(comm, readable ? READ_WRITE : WRITE_ONLY, old ? bytes : 0);
        (holes ? write_with_holes : write_records)(how, fh, in_step);
        close_and_expect(&fh, bytes, 1);
    }
}

static void records_independent(void)
{
    disjoint(__func__, world, AT, false);
}

static void records_collective(void)
{
    disjoint(__func__, world, AT_ALL, false);
}

static void records_own_handles(void)
{
    disjoint(__func__, MPI_COMM_SELF, AT, false);
}

static void holes_independent(void)
{
    disjoint(__func__, world, POINTER, true);
}

static void holes_collective(void)
{
    disjoint(__func__, world, ALL, true);
}

static void holes_own_handles(void)
{
    disjoint(__func__, MPI_COMM_SELF, POINTER, true);
}

static void holes_own_handles_collective(void)
{
    disjoint(__func__, MPI_COMM_SELF, ALL, true);
}

static void holes_handle_a_host(void)
{
    MPI_Comm host = MPI_COMM_NULL;
    CHECK(MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
    disjoint(__func__, host, ALL, true);
    CHECK(MPI_Comm_free(&host));
}

/* Calls so long that a rank has several parts of one in flight. If those took locks, a server that
 * knows only their one owner would see a deadlock, and their waits would use up a FUSE client. */
static void holes_long_calls(void)
{
    enum {
        PAGE_INTS = 1024
    };
    int pages = 4096 / ranks < 384 ? 4096 / ranks : 384; /* slots.c records 16 MiB */
    int *values = allocate((size_t)pages * PAGE_INTS, sizeof *values);
    seed_file(0, 0);
    MPI_File fh = open_file(READ_WRITE, "");
    CHECK(try_view(fh, INTS(rank * PAGE_INTS), with_extent(int_run(PAGE_INTS), ranks * PAGE_INTS)));
    for (int page = 0; page < pages; page++) {
        struct slots slots = {(page * ranks + rank) * PAGE_INTS, 1, PAGE_INTS};
        for (int i = 0; i < PAGE_INTS; i++)
            values[page * PAGE_INTS + i] = new_value(slots.first + i);
        record(slots, WRITTEN);
    }
    for (int turn = 0; turn < 2; turn++) {
        barrier();
        CHECK(MPI_File_write_at(fh, 0, values, pages * PAGE_INTS, MPI_INT, MPI_STATUS_IGNORE));
    }
    close_and_check(&fh);
    free(values);
}

/* ---- A second handle writes into the first one's holes ---- */

static void fill_holes(MPI_File fh, int call)
{
    for (int i = rank; i < PIECES_A_CALL; i += ranks)
        put(AT, fh, stretch(((call * PIECES_A_CALL + i) * (ranks + 1) + ranks) * PIECE, PIECE), 1);
}

/* Some ranks fill the holes while the others write around them. */
static void write_through_both(MPI_File holed, MPI_File plain, int call, bool collective)
{
    static unsigned char data[CALL_BYTES];
    struct pieces pieces = interleaved(call, ranks + 1);
    MPI_Request request = MPI_REQUEST_NULL;
    bool holes_first = (rank + call) % 2;
    memcpy(data, contents(pieces, 1), sizeof data);
    barrier();
    if (holes_first && !collective)
        fill_holes(plain, call);
    if (!collective)
        put(AT, holed, pieces, 1);
    else if (call % 2)
        put(AT_ALL, holed, pieces, 1);
    else
        CHECK(MPI_File_iwrite_at_all(holed, place_in_view(pieces), data, CALL_BYTES, MPI_BYTE,
                                     &request));
    if (!holes_first || collective)
        fill_holes(plain, call);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

/* A handle that opens first writes before the other opens, so it has had cause to think itself
 * alone. */
static void two_handles(const char *name, MPI_Comm second, bool collective)
{
    int bytes = (ranks + 1) * CALLS * CALL_BYTES;
    for (int variant = 0; variant < (long_run() ? 4 : 2); variant++) {
        bool holed_first = variant & 1, old = variant < 2;
        set_context("%s, %s file, the handle %s holes opens first", name, old ? "old" : "new",
                    holed_first ? "with" : "without");
        if (old)
            cached_file(bytes);
        else
            next_file();
        MPI_File plain = MPI_FILE_NULL;
        if (!holed_first) {
            plain = open_cached(second, READ_WRITE, old ? bytes : 0);
            fill_holes(plain, 0);
        }
        /* One tuning asks for sieving, which keeps only its own handle's writes safe. */
        MPI_File holed = open_file(READ_WRITE, "romio_ds_write=automatic");
        set_holes(holed, ranks + 1);
        put(collective ? AT_ALL : AT, holed, interleaved(0, ranks + 1), 1);
        if (holed_first) {
            plain = open_on(second, mpi_path, READ_WRITE, "");
            fill_holes(plain, 0);
        }
        for (int call = 1; call < CALLS; call++)
            write_through_both(holed, plain, call, collective);
        CHECK(MPI_File_close(&plain));
        close_and_expect(&holed, bytes, 1);
    }
}

static void second_handle_independent(void)
{
    two_handles(__func__, world, false);
}

static void second_handle_collective(void)
{
    two_handles(__func__, world, true);
}

static void second_own_handles_independent(void)
{
    two_handles(__func__, MPI_COMM_SELF, false);
}

static void second_own_handles_collective(void)
{
    two_handles(__func__, MPI_COMM_SELF, true);
}

/* ---- Programs that do not use MPI ---- */

static int open_plainly(int flags)
{
    int fd = open(posix_path, flags);
    REQUIRE(fd >= 0);
    return fd;
}

static void put_plainly(struct pieces pieces, int edition)
{
    const unsigned char *data = contents(pieces, edition);
    int fd = open_plainly(O_WRONLY | O_DSYNC);
    for (int i = 0; i < pieces.bytes * pieces.count; i += pieces.bytes)
        EXPECT(pwrite(fd, data + i, (size_t)pieces.bytes, offset_of(pieces, i)), pieces.bytes);
    EXPECT(close(fd), 0);
}

/* The last rank fills its pieces once by pwrite, while the others write theirs again and again.
 * A client may widen that pwrite to its page, so the others also have the last word. */
static void plain_writer_in_holes(void)
{
    bool plain = rank == ranks - 1;
    MPI_Request filled = MPI_REQUEST_NULL;
    cached_file(ranks * CALL_BYTES);
    MPI_File fh = open_file(READ_WRITE, "");
    set_holes(fh, ranks);
    barrier();
    if (plain)
        put_plainly(interleaved(0, ranks), 1);
    CHECK(MPI_Ibarrier(world, &filled));
    for (int done = plain; !done; CHECK(MPI_Test(&filled, &done, MPI_STATUS_IGNORE)))
        put(AT, fh, interleaved(0, ranks), 2);
    CHECK(MPI_Wait(&filled, MPI_STATUS_IGNORE));
    sync_all(fh);
    if (!plain)
        put(AT, fh, interleaved(0, ranks), 1);
    close_and_expect(&fh, ranks * CALL_BYTES, 1);
}

/* Serial HDF5 takes this flock, and gives up if it is refused. Some file systems keep flock and
 * fcntl locks apart, so both are taken. Returns the descriptor that holds them. */
static int lock_as_reader(void)
{
    struct flock all = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    int fd = open_plainly(O_RDONLY);
    if (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        FAIL("a reader's flock is refused");
    if (fcntl(fd, F_OFD_SETLK, &all) != 0 && (errno == EAGAIN || errno == EACCES))
        FAIL("a reader's fcntl lock is refused");
    return fd;
}

static void write_in_each_manner(MPI_File fh, int edition)
{
    CHECK(MPI_File_set_view(fh, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    put(AT, fh, stretch(rank * CALL_BYTES, CALL_BYTES), edition);
    set_holes(fh, ranks);
    put(AT, fh, interleaved(1, ranks), edition);
    put(AT_ALL, fh, interleaved(2, ranks), edition);
}

/* A viewer opens the file of a running job, and the job goes on while the viewer has it locked. */
static void reader_beside_writer(void)
{
    MPI_File fh = open_file(READ_WRITE, "");
    bool sieves = strcmp(hint_of(fh, "romio_ds_write"), "enable") == 0;
    write_in_each_manner(fh, 1);
    sync_all(fh);
    int viewer = rank == ranks - 1 ? lock_as_reader() : -1;
    if (viewer >= 0)
        expect_stored(posix_path, 3 * ranks * CALL_BYTES, 1);
    /* Sieving that was asked for waits for the viewer. */
    bool goes_on = !anyone_failed() && !sieves;
    if (goes_on)
        write_in_each_manner(fh, 2);
    CHECK(MPI_File_close(&fh));
    REQUIRE(viewer < 0 || close(viewer) == 0);
    expect_edition(world, 3 * ranks * CALL_BYTES, goes_on ? 2 : 1);
}

/* Tries the file system, not the driver: whether hosts that store into the same pages of a shared
 * mapping at once see each other's bytes without a flush, and lose none. */
static void mappings_agree(void)
{
    static unsigned char got[MOST_BYTES];
    int bytes = ranks * CALLS * CALL_BYTES;
    cached_file(bytes);
    int fd = open_plainly(O_RDWR);
    unsigned char *map = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    EXPECT(map != MAP_FAILED, true);
    for (int call = 0; !anyone_failed() && call < CALLS; call++) {
        struct pieces mine = interleaved(call, ranks);
        struct pieces done = stretch(0, (call + 1) * ranks * CALL_BYTES);
        for (int i = 0; i < CALL_BYTES; i++)
            map[offset_of(mine, i)] = byte_of(1, offset_of(mine, i));
        barrier();
        expect_contents("the mapping", map, done, 1);
        if (EXPECT(pread(fd, got, (size_t)done.bytes, 0), done.bytes))
            expect_contents("a read beside the mapping", got, done, 1);
    }
    REQUIRE(map == MAP_FAILED || munmap(map, (size_t)bytes) == 0);
    EXPECT(fsync(fd), 0);
    EXPECT(close(fd), 0);
    if (!anyone_failed())
        expect_stored(posix_path, bytes, 1);
}

/* ---- What a reader sees ---- */

static void settle(MPI_File writer, MPI_File reader, bool syncing)
{
    if (syncing)
        CHECK(MPI_File_sync(writer));
    barrier();
    if (syncing)
        CHECK(MPI_File_sync(reader));
}

/* In each turn one rank writes the file anew, and all read it.  Every second turn lengthens it. */
static void take_turns(MPI_File writer, MPI_File reader, bool syncing)
{
    for (int turn = 1; turn <= TURNS + 2; turn++) {
        struct pieces all = stretch(0, STRETCH + (turn - 1) / 2 * RECORD);
        if (rank == (turn + turn / 4) % ranks)
            put(AT, writer, all, turn);
        settle(writer, reader, syncing);
        expect_read(AT, reader, all, turn);
        EXPECT(size_of(reader), all.bytes);
        settle(reader, writer, syncing);
    }
}

static bool claims_visibility(MPI_File fh, int mode)
{
    bool claimed = strcmp(hint_of(fh, "romio_visibility_immediate"), "true") == 0;
    if (told("TEST_VISIBLE", "all") || (told("TEST_VISIBLE", "read-write") && mode & MPI_MODE_RDWR))
        EXPECT(claimed, true);
    if (over_ranks(MPI_MIN, claimed))
        return true;
    skip_case("the handle does not claim that writes are visible at once");
    return false;
}

static void turns_on_one(MPI_Comm comm, bool syncing)
{
    cached_file(STRETCH);
    MPI_File fh = open_cached(comm, READ_WRITE, STRETCH);
    if (syncing || claims_visibility(fh, READ_WRITE))
        take_turns(fh, fh, syncing);
    CHECK(MPI_File_close(&fh));
}

static void turns_with_reader(MPI_Comm comm, bool syncing)
{
    cached_file(STRETCH);
    MPI_File writer = open_cached(MPI_COMM_SELF, WRITE_ONLY, STRETCH);
    MPI_File reader = open_cached(comm, MPI_MODE_RDONLY, STRETCH);
    if (syncing ||
        (claims_visibility(writer, WRITE_ONLY) && claims_visibility(reader, MPI_MODE_RDONLY)))
        take_turns(writer, reader, syncing);
    CHECK(MPI_File_close(&reader));
    CHECK(MPI_File_close(&writer));
}

static void sync_one_handle(void)
{
    turns_on_one(world, true);
}

static void sync_own_handles(void)
{
    turns_on_one(MPI_COMM_SELF, true);
}

static void sync_read_only_reader(void)
{
    turns_with_reader(MPI_COMM_SELF, true);
    turns_with_reader(world, true);
}

static void visible_one_handle(void)
{
    turns_on_one(world, false);
}

static void visible_own_handles(void)
{
    turns_on_one(MPI_COMM_SELF, false);
}

static void visible_read_only_reader(void)
{
    turns_with_reader(MPI_COMM_SELF, false);
    turns_with_reader(world, false);
}

static void visible_after_collective(void)
{
    struct pieces all = stretch(0, ranks * CALL_BYTES);
    cached_file(all.bytes);
    MPI_File writer = open_cached(world, READ_WRITE, all.bytes);
    MPI_File reader = open_cached(MPI_COMM_SELF, READ_WRITE, all.bytes);
    bool claimed = claims_visibility(writer, READ_WRITE) && claims_visibility(reader, READ_WRITE);
    for (int turn = 1; claimed && turn <= TURNS; turn++) {
        set_holes(writer, ranks);
        put(AT_ALL, writer, interleaved(0, ranks), turn);
        CHECK(MPI_File_set_view(writer, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
        barrier();
        expect_read(AT, turn % 2 ? reader : writer, all, turn);
        barrier();
    }
    CHECK(MPI_File_close(&reader));
    CHECK(MPI_File_close(&writer));
}

/* ---- A rank's own accesses, when an aggregator on another host makes some of them ---- */

static MPI_File open_with_holes(void)
{
    cached_file(ranks * CALL_BYTES);
    MPI_File fh = open_cached(world, READ_WRITE, ranks * CALL_BYTES);
    set_holes(fh, ranks);
    return fh;
}

static void reads_own_writes(void)
{
    MPI_File fh = open_with_holes();
    for (int turn = 1; turn <= TURNS; turn++) {
        put(turn % 2 ? AT_ALL : AT, fh, interleaved(0, ranks), turn);
        expect_read(turn % 2 ? AT : AT_ALL, fh, interleaved(0, ranks), turn);
    }
    close_and_expect(&fh, ranks * CALL_BYTES, TURNS);
}

static void later_write_wins(void)
{
    for (int collective_last = 0; collective_last < 2; collective_last++) {
        MPI_File fh = open_with_holes();
        for (int turn = 1; turn <= TURNS; turn++)
            put(turn % 2 == collective_last ? AT : AT_ALL, fh, interleaved(0, ranks), turn);
        close_and_expect(&fh, ranks * CALL_BYTES, TURNS);
    }
}

static void size_after_collective(void)
{
    MPI_File fh = open_file(READ_WRITE, "");
    set_holes(fh, ranks);
    EXPECT(size_of(fh), 0);
    for (int call = 0; call < TURNS; call++) {
        struct pieces mine = interleaved(call, ranks);
        barrier();
        put(AT_ALL, fh, mine, 1);
        EXPECT_WITHIN(size_of(fh), offset_of(mine, CALL_BYTES - 1) + 1,
                      (call + 1) * ranks * CALL_BYTES);
    }
    close_and_expect(&fh, TURNS * ranks * CALL_BYTES, 1);
}

/* A write that is still in some host's cache must not come back after the file is cut. */
static void size_after_resize(void)
{
    cached_file(STRETCH);
    MPI_File fh = open_cached(world, READ_WRITE, STRETCH);
    put(AT, fh, stretch(STRETCH + rank * RECORD, RECORD), 1);
    sync_all(fh);
    CHECK(MPI_File_set_size(fh, RECORD));
    EXPECT(size_of(fh), RECORD);
    close_and_expect(&fh, RECORD, 0);
}

/* ---- Names that a host remembers ---- */

/* Programs ask whether a file exists before they create it, by either means. */
static void see_missing(bool through_mpi)
{
    struct stat about;
    MPI_File fh = MPI_FILE_NULL;
    next_file();
    if (through_mpi)
        EXPECT_CLASS(try_open(MPI_COMM_SELF, mpi_path, MPI_MODE_RDONLY, "", &fh),
                     MPI_ERR_NO_SUCH_FILE);
    else
        REQUIRE(stat(posix_path, &about) != 0 && errno == ENOENT);
    barrier();
}

static void write_edition(MPI_Comm comm, int mode, int edition)
{
    MPI_File fh = MPI_FILE_NULL;
    if (!opens(comm, mode, &fh))
        return;
    put(AT, fh, stretch(rank * RECORD, RECORD), edition);
    CHECK(MPI_File_close(&fh));
    expect_edition(comm, ranks * RECORD, edition);
    barrier();
}

static void write_alone(int writer, const char *path, int edition)
{
    if (rank == writer) {
        MPI_File fh = open_on(MPI_COMM_SELF, path, WRITE_ONLY, "");
        put(AT, fh, stretch(0, ranks * RECORD), edition);
        CHECK(MPI_File_close(&fh));
    }
    barrier();
}

static void create_after_missing(void)
{
    for (int variant = 0; variant < 4; variant++) {
        see_missing(variant & 1);
        write_edition(world, variant & 2 ? WRITE_ONLY | MPI_MODE_EXCL : READ_WRITE, 1);
    }
}

static void create_after_missing_own_handles(void)
{
    for (int made = 0; made < 2; made++) {
        see_missing(false);
        if (made)
            write_alone(0, mpi_path, 0);
        write_edition(MPI_COMM_SELF, READ_WRITE, 1);
    }
}

/* Runs the function with one handle and with one for each rank, and with each end's rank acting. */
static void from_each_side(const char *name, void (*run)(MPI_Comm comm, int actor))
{
    for (int variant = 0; variant < 4; variant++) {
        int actor = variant & 1 ? ranks - 1 : 0;
        set_context("%s, by rank %d, %s", name, actor, variant & 2 ? "own handles" : "one handle");
        run(variant & 2 ? MPI_COMM_SELF : world, actor);
    }
}

/* NFS 3 shows a change to a directory only by its time stamp, so it hides one that comes in the
 * same tick of the server's clock as the last. */
static void make_in_a_later_tick(int actor)
{
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
    write_alone(actor, mpi_path, 1);
}

static void open_what_another_made(MPI_Comm comm, int actor)
{
    see_missing(actor != 0);
    make_in_a_later_tick(actor);
    expect_edition(comm, ranks * RECORD, 1);
    see_missing(actor == 0);
    make_in_a_later_tick(actor);
    write_edition(comm, MPI_MODE_RDWR, 2);
}

static void open_after_missing(void)
{
    from_each_side(__func__, open_what_another_made);
}

/* A host that still has the name lead to the old file would write over the last checkpoint. */
static void rotate(MPI_Comm comm, int actor)
{
    char kept[PATH_MAX];
    next_file();
    FORMAT(kept, "%s.kept", posix_path);
    write_edition(comm, WRITE_ONLY, 1);
    if (rank == actor)
        REQUIRE(rename(posix_path, kept) == 0);
    barrier();
    write_edition(comm, WRITE_ONLY, 2);
    if (rank == actor) {
        expect_stored(kept, ranks * RECORD, 1);
        REQUIRE(remove(kept) == 0);
    }
}

static void create_after_rename(void)
{
    from_each_side(__func__, rotate);
}

static void delete_and_create(MPI_Comm comm, int actor)
{
    next_file();
    write_edition(comm, WRITE_ONLY, 1);
    if (rank == actor)
        CHECK(MPI_File_delete(mpi_path, MPI_INFO_NULL));
    barrier();
    write_edition(comm, WRITE_ONLY, 2);
}

static void create_after_delete(void)
{
    from_each_side(__func__, delete_and_create);
}

/* The old file lives on under another name, so nothing tells a host that it has the wrong one. */
static void replace(MPI_Comm comm, int actor)
{
    char kept[PATH_MAX];
    next_file();
    FORMAT(kept, "%s.kept", posix_path);
    write_edition(comm, WRITE_ONLY, 1);
    if (rank == actor)
        REQUIRE(rename(posix_path, kept) == 0);
    write_alone(actor, mpi_path, 2);
    expect_edition(comm, ranks * RECORD, 2);
    barrier();
    if (rank == actor)
        REQUIRE(remove(kept) == 0);
}

static void read_after_rename(void)
{
    from_each_side(__func__, replace);
}

/* ---- The shared pointer and atomic mode: right, or refused ---- */

/* Whether a call worked.  `across` says that it needs a lock to hold between hosts. */
static bool granted(int code, bool across)
{
    bool may_refuse = across && !told("TEST_LOCKS", "global");
    if (may_refuse && (code != MPI_SUCCESS || told("TEST_LOCKS", "local")))
        EXPECT_CLASS(code, MPI_ERR_UNSUPPORTED_OPERATION);
    else
        CHECK(code);
    return code == MPI_SUCCESS;
}

/* A record is its number, repeated. */
enum {
    RECORD_INTS = RECORD / sizeof(int)
};

static void number_record(int *record, int number)
{
    for (int i = 0; i < RECORD_INTS; i++)
        record[i] = number;
}

static void tally_record(const int *record, int *tally)
{
    bool whole = EXPECT_WITHIN(record[0], 1, ranks * RECORDS);
    for (int i = 1; whole && i < RECORD_INTS; i++)
        whole = EXPECT(record[i], record[0]);
    if (whole)
        tally[record[0] - 1]++;
}

static void sum_tallies(int *tally)
{
    CHECK(MPI_Allreduce(MPI_IN_PLACE, tally, ranks * RECORDS, MPI_INT, MPI_SUM, world));
}

/* The file must hold each record that a rank has tallied once, and nothing else. */
static void expect_records(MPI_File *fh, int *written)
{
    int *found = allocate((size_t)ranks * RECORDS, sizeof *found), count = 0;
    int *file = allocate((size_t)ranks * RECORDS, RECORD);
    CHECK(MPI_File_close(fh));
    sum_tallies(written);
    for (int i = 0; i < ranks * RECORDS; i++)
        count += written[i];
    *fh = open_file(MPI_MODE_RDONLY, "");
    EXPECT(size_of(*fh), count * RECORD);
    CHECK(MPI_File_read_at(*fh, 0, file, count * RECORD_INTS, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_close(fh));
    for (int i = 0; i < count; i++)
        tally_record(file + i * RECORD_INTS, found);
    for (int i = 0; i < ranks * RECORDS && EXPECT(found[i], written[i]);)
        i++;
    free(file);
    free(found);
}

static int append(MPI_File fh, int index, int *written)
{
    int record[RECORD_INTS];
    number_record(record, 1 + rank * RECORDS + index);
    int code = MPI_File_write_shared(fh, record, RECORD_INTS, MPI_INT, MPI_STATUS_IGNORE);
    written[rank * RECORDS + index] = code == MPI_SUCCESS;
    return code;
}

/* Where locks are local, the pointer belongs to the host that uses it first. */
static void shared_writes(void)
{
    for (int first = 0; first < ranks; first += ranks - 1) {
        int *written = allocate((size_t)ranks * RECORDS, sizeof *written);
        bool across = !shares_host_with(first);
        next_file();
        MPI_File fh = open_file(first ? WRITE_ONLY : READ_WRITE, "");
        if (rank == first)
            CHECK(append(fh, 0, written));
        barrier();
        for (int i = 1; i < RECORDS; i++)
            granted(append(fh, i, written), across);
        expect_records(&fh, written);
        free(written);
    }
}

static void shared_writes_race(void)
{
    int *written = allocate((size_t)ranks * RECORDS, sizeof *written), codes[RECORDS];
    MPI_File fh = open_file(READ_WRITE, "");
    barrier();
    for (int i = 0; i < RECORDS; i++)
        codes[i] = append(fh, i, written);
    int winner = (int)over_ranks(MPI_MAX, codes[0] == MPI_SUCCESS ? rank : 0);
    bool across = !shares_host_with(winner);
    for (int i = 0; i < RECORDS; i++)
        granted(codes[i], across);
    expect_records(&fh, written);
    free(written);
}

static void shared_reads(void)
{
    int *file = allocate((size_t)ranks * RECORDS, RECORD), record[RECORD_INTS], done = 0;
    int *seen = allocate((size_t)ranks * RECORDS, sizeof *seen);
    bool across = !shares_host_with(ranks - 1);
    for (int i = 0; i < ranks * RECORDS; i++)
        number_record(file + i * RECORD_INTS, 1 + i);
    store_bytes(0, file, (size_t)ranks * RECORDS * RECORD);
    MPI_File fh = open_file(MPI_MODE_RDONLY, "");
    for (int i = 0; i < RECORDS; i++) {
        if (i == 1)
            barrier();
        if (i == 0 && rank != ranks - 1)
            continue;
        number_record(record, 0);
        if (granted(MPI_File_read_shared(fh, record, RECORD_INTS, MPI_INT, MPI_STATUS_IGNORE),
                    across)) {
            tally_record(record, seen);
            done++;
        }
    }
    CHECK(MPI_File_close(&fh));
    sum_tallies(seen);
    long long count = over_ranks(MPI_SUM, done);
    for (int i = 0; i < ranks * RECORDS && EXPECT(seen[i], i < count);)
        i++;
    free(seen);
    free(file);
}

/* The ordered calls are collective, and need no lock. */
static void ordered_writes(void)
{
    MPI_File fh = open_file(READ_WRITE, "");
    for (int turn = 0; turn < TURNS; turn++)
        CHECK(MPI_File_write_ordered(fh,
                                     contents(stretch((turn * ranks + rank) * RECORD, RECORD), 1),
                                     RECORD, MPI_BYTE, MPI_STATUS_IGNORE));
    close_and_expect(&fh, TURNS * ranks * RECORD, 1);
}

static bool becomes_atomic(MPI_File fh)
{
    int atomic = -1;
    bool across = !on_one_host();
    bool worked = granted(MPI_File_set_atomicity(fh, 1), across);
    CHECK(MPI_File_get_atomicity(fh, &atomic));
    EXPECT(atomic, worked);
    EXPECT(over_ranks(MPI_MAX, worked), worked);
    return over_ranks(MPI_MIN, worked);
}

static void atomic_visibility(void)
{
    cached_file(STRETCH);
    MPI_File fh = open_cached(world, READ_WRITE, STRETCH);
    if (becomes_atomic(fh))
        take_turns(fh, fh, false);
    CHECK(MPI_File_close(&fh));
}

static void expect_one_edition(MPI_File fh, struct pieces pieces)
{
    const unsigned char *got = get(AT, fh, pieces);
    expect_contents("an atomic read", got, pieces, (got[0] - 1) / 11);
}

/* All ranks write the same pieces at once, and each read must find one writer's bytes only. */
static void atomic_calls_are_whole(void)
{
    struct pieces pieces = {0, PIECE, 2 * PIECE, STRETCH / (2 * PIECE)};
    MPI_Datatype type = one_piece_in(2);
    for (int readable = 0; readable < 2; readable++) {
        cached_file(STRETCH);
        MPI_File fh = open_cached(world, readable ? READ_WRITE : WRITE_ONLY, STRETCH);
        CHECK(MPI_File_set_view(fh, 0, MPI_BYTE, type, "native", MPI_INFO_NULL));
        bool atomic = becomes_atomic(fh);
        for (int turn = 0; atomic && turn < TURNS; turn++) {
            barrier();
            put(turn % 2 ? AT : AT_ALL, fh, pieces, 1 + turn * ranks + rank);
            if (readable)
                expect_one_edition(fh, pieces);
        }
        CHECK(MPI_File_close(&fh));
        barrier();
        fh = open_file(MPI_MODE_RDONLY, "");
        CHECK(MPI_File_set_view(fh, 0, MPI_BYTE, type, "native", MPI_INFO_NULL));
        expect_one_edition(fh, pieces);
        CHECK(MPI_File_close(&fh));
    }
    CHECK(MPI_Type_free(&type));
}

/* Neither readers nor a rank on its own need a lock that holds between hosts. */
static void atomic_without_rivals(void)
{
    cached_file(ranks * RECORD);
    MPI_File fh = open_file(MPI_MODE_RDONLY, "");
    CHECK(MPI_File_set_atomicity(fh, 1));
    expect_read(AT, fh, stretch(0, ranks * RECORD), 0);
    CHECK(MPI_File_close(&fh));
    barrier();
    fh = open_on(MPI_COMM_SELF, mpi_path, READ_WRITE, "");
    CHECK(MPI_File_set_atomicity(fh, 1));
    put(AT, fh, stretch(rank * RECORD, RECORD), 1);
    close_and_expect(&fh, ranks * RECORD, 1);
}

/* ---- Messages between hosts ---- */

static void exchange(int count, bool interleaving, enum way_id how)
{
    struct slots slots =
        interleaving ? cyclic(ranks, count) : (struct slots){rank * count, 1, count};
    char hints[100];
    FORMAT(hints, "romio_cb_write=enable;romio_cb_read=enable;cb_buffer_size=16M;cb_nodes=%d",
           interleaving ? ranks : 1);
    set_context("%lld bytes a rank, %s, %s", (long long)INTS(count),
                interleaving ? "interleaved" : "in blocks", ways[how].name);
    way = &ways[how];
    seed_file(0, ranks * count);
    MPI_File fh = open_file(MPI_MODE_RDWR, hints);
    CHECK(try_view(fh, INTS(slots.first), every_nth_int(slots.stride)));
    CHECK(try_read(fh, 0, slots, old_value));
    CHECK(try_write(fh, 0, slots));
    close_and_check(&fh);
}

/* A network has a protocol for each range of sizes.  These go from 4 MiB a rank to 4 bytes. */
static void every_message_size(void)
{
    for (int count = 1 << 20, step = 0; count > 0; count = count * 2 / 3, step++) {
        exchange(count, true, step % 2 ? AT_ALL : I_AT_ALL);
        exchange(count, false, step % 2 ? I_AT_ALL : AT_ALL);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(records_independent, ONCE, 2),
        CASE(records_collective, ONCE, 2),
        CASE(records_own_handles, ONCE, 2),
        CASE(holes_independent, ONCE, 2),
        CASE(holes_collective, ONCE, 2),
        CASE(holes_own_handles, ONCE, 2),
        CASE(holes_own_handles_collective, ONCE, 2),
        CASE(holes_handle_a_host, ONCE, 2),
        CASE(holes_long_calls, ONCE, 2),
        CASE(second_handle_independent, ONCE, 2),
        CASE(second_handle_collective, EACH_TUNING, 2),
        CASE(second_own_handles_independent, ONCE, 2),
        CASE(second_own_handles_collective, ONCE, 2),
        CASE(plain_writer_in_holes, ONCE, 2),
        CASE(reader_beside_writer, ONCE, 2),
        CASE(sync_one_handle, ONCE, 2),
        CASE(sync_own_handles, ONCE, 2),
        CASE(sync_read_only_reader, ONCE, 2),
        CASE(visible_one_handle, ONCE, 2),
        CASE(visible_own_handles, ONCE, 2),
        CASE(visible_read_only_reader, ONCE, 2),
        CASE(visible_after_collective, EACH_TUNING, 2),
        CASE(reads_own_writes, EACH_TUNING, 2),
        CASE(later_write_wins, EACH_TUNING, 2),
        CASE(size_after_collective, EACH_TUNING, 2),
        CASE(size_after_resize, ONCE, 2),
        CASE(create_after_missing, ONCE, 2),
        CASE(create_after_missing_own_handles, ONCE, 2),
        CASE(open_after_missing, ONCE, 2),
        CASE(create_after_rename, ONCE, 2),
        CASE(create_after_delete, ONCE, 2),
        CASE(read_after_rename, ONCE, 2),
        CASE(shared_writes, ONCE, 2),
        CASE(shared_writes_race, ONCE, 2),
        CASE(shared_reads, ONCE, 2),
        CASE(ordered_writes, ONCE, 2),
        CASE(atomic_visibility, ONCE, 2),
        CASE(atomic_calls_are_whole, ONCE, 2),
        CASE(atomic_without_rivals, ONCE, 2),
        CASE(mappings_agree, ON_REQUEST, 2),
        CASE(every_message_size, ON_REQUEST, 2),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
