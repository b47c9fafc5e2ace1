/*
 * A program whose access pattern is given on its command line, for trying the report's advice.
 * Rank 0 prints the seconds from open to close. Every byte is checked.
 *
 *   workload PATH [KEY=NUMBER]...      a key's last value holds
 */
#define _GNU_SOURCE
#include "../mpi/expect.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    long reading, collective, atomic;
    long both_ways;  /* open for reading and writing */
    long piece, gap; /* bytes of each, and unused bytes after it */
    long pieces;     /* of each rank */
    long per_call;   /* above 1, through a view */
    long passes;     /* over the file, each of which takes every so many'th piece */
    long apart;      /* each rank has a region of its own, instead of every so many'th piece */
    long scattered;  /* in no order */
    long exists;     /* the file has data before it is written */
    long shift;      /* bytes before the first piece */
    long sync_every; /* so many calls */
    long read_back;  /* after each write */
    long own_files;  /* one for each process */
    long no_memfd;   /* so that ranks cannot share memory */
    long paired; /* only MPI touches the file: a run that reads checks an earlier one's writes */
} the = {.piece = 47008, .pieces = 100, .per_call = 1, .passes = 1};

int memfd_create(const char *name, unsigned flags)
{
    if (!the.no_memfd)
        return (int)syscall(SYS_memfd_create, name, flags);
    errno = ENOSYS;
    return -1;
}

static void parse(const char *word)
{
    /* clang-format off */
#define KEY(name) {#name "=", &the.name}
    /* clang-format on */
    static const struct {
        const char *start;
        long *value;
    } keys[] = {KEY(reading),   KEY(collective), KEY(atomic),     KEY(both_ways), KEY(piece),
                KEY(gap),       KEY(pieces),     KEY(per_call),   KEY(passes),    KEY(apart),
                KEY(scattered), KEY(shift),      KEY(sync_every), KEY(read_back), KEY(own_files),
                KEY(no_memfd),  KEY(exists),     KEY(paired)};

    for (int i = 0; i < LENGTH(keys); i++) {
        if (strncmp(word, keys[i].start, strlen(keys[i].start)) == 0) {
            *keys[i].value = strtol(word + strlen(keys[i].start), NULL, 10);
            return;
        }
    }
    give_up(word);
}

/* The offsets of this rank's pieces, in the order of its calls. */
static MPI_Aint *place_pieces(void)
{
    MPI_Aint *offsets = allocate((size_t)the.pieces, sizeof *offsets);
    long per_pass = the.pieces / the.passes;
    unsigned short seed[3] = {1, 2, (unsigned short)rank};

    for (long i = 0; i < the.pieces; i++) {
        long own = i % per_pass * the.passes + i / per_pass;
        long slot = the.apart ? rank * the.pieces + own : own * ranks + rank;
        offsets[i] = the.shift + (the.own_files ? own : slot) * (the.piece + the.gap);
    }
    for (long i = 0; the.scattered && i < the.pieces; i++) {
        long other = i + nrand48(seed) % (the.pieces - i);
        MPI_Aint offset = offsets[other];
        offsets[other] = offsets[i];
        offsets[i] = offset;
    }
    return offsets;
}

static char *make_data(const MPI_Aint *offsets)
{
    char *data = allocate((size_t)the.pieces, (size_t)the.piece), *next = data;

    for (long i = 0; i < the.pieces; i++)
        for (uint64_t at = (uint64_t)offsets[i]; at < (uint64_t)(offsets[i] + the.piece); at++)
            *next++ = (char)(at * 0x9E3779B97F4A7C15 >> 56);
    return data;
}

/* Between the file and memory, past the driver and the model. */
static void copy_plainly(const char *path, const MPI_Aint *offsets, char *data, bool to_file)
{
    size_t bytes = (size_t)the.piece;

    MPI_Pcontrol(0);
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    REQUIRE(fd >= 0);
    for (long i = 0; i < the.pieces; i++, data += bytes)
        REQUIRE((to_file ? pwrite(fd, data, bytes, offsets[i])
                         : pread(fd, data, bytes, offsets[i])) == the.piece);
    REQUIRE(close(fd) == 0);
    MPI_Pcontrol(1);
}

static void set_view(MPI_File fh, const MPI_Aint *offsets, long count)
{
    MPI_Datatype type;

    CHECK(MPI_Type_create_hindexed_block((int)count, (int)the.piece, offsets, MPI_BYTE, &type));
    CHECK(MPI_Type_commit(&type));
    CHECK(MPI_File_set_view(fh, 0, MPI_BYTE, type, "native", MPI_INFO_NULL));
    CHECK(MPI_Type_free(&type));
}

static void transfer(MPI_File fh, MPI_Offset at, char *data, bool reading)
{
    int bytes = (int)(the.per_call * the.piece);

    if (reading)
        CHECK((the.collective ? MPI_File_read_at_all : MPI_File_read_at)(
            fh, at, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    else
        CHECK((the.collective ? MPI_File_write_at_all : MPI_File_write_at)(
            fh, at, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void use_file(const char *name, const MPI_Aint *offsets, char *data)
{
    int mode = the.reading ? MPI_MODE_RDONLY
                           : MPI_MODE_CREATE | (the.both_ways ? MPI_MODE_RDWR : MPI_MODE_WRONLY);
    long per_pass = the.pieces / the.passes;
    MPI_File fh;

    REQUIRE(CHECK(MPI_File_open(the.own_files ? MPI_COMM_SELF : MPI_COMM_WORLD, name, mode,
                                MPI_INFO_NULL, &fh)));
    if (the.atomic)
        CHECK(MPI_File_set_atomicity(fh, true));
    for (long i = 0, calls = 1; i < the.pieces; i += the.per_call, calls++) {
        MPI_Offset at = the.per_call > 1 ? i % per_pass * the.piece : offsets[i];

        if (the.per_call > 1 && i % per_pass == 0)
            set_view(fh, offsets + i, per_pass);
        transfer(fh, at, data + i * the.piece, the.reading);
        if (the.read_back)
            transfer(fh, at, data + i * the.piece, true);
        if (the.sync_every && calls % the.sync_every == 0)
            CHECK(MPI_File_sync(fh));
    }
    CHECK(MPI_File_close(&fh));
}

int main(int argc, char **argv)
{
    char path[PATH_MAX], name[PATH_MAX + 16];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    REQUIRE(argc > 1);
    for (int i = 2; i < argc; i++)
        parse(argv[i]);
    REQUIRE(the.pieces % (the.passes * the.per_call) == 0);
    FORMAT(path, "%s.%d", argv[1], the.own_files ? rank : 0);
    const char *prefix = getenv("TEST_PREFIX");
    FORMAT(name, "%s%s", prefix ? prefix : "oceanfs:", path);

    MPI_Aint *offsets = place_pieces();
    char *wanted = make_data(offsets), *got = make_data(offsets);
    memset(got, 0, (size_t)(the.pieces * the.piece));
    if ((the.reading || the.exists) && !the.paired)
        copy_plainly(path, offsets, the.reading ? wanted : got, true);

    barrier();
    double began = MPI_Wtime();
    use_file(name, offsets, the.reading ? got : wanted);
    barrier();
    if (rank == 0)
        printf("%.6f\n", MPI_Wtime() - began);

    if (!the.reading && !the.paired)
        copy_plainly(path, offsets, got, false);
    if (the.reading || !the.paired)
        EXPECT(memcmp(got, wanted, (size_t)(the.pieces * the.piece)), 0);
    bool failed = anyone_failed();
    free(got);
    free(wanted);
    free(offsets);
    MPI_Finalize();
    return failed;
}
