/*
 * Seeded random sequences of calls, against an array of bytes as the model of the file.
 *
 * The file is dealt out to the ranks in grains, and a rank touches only its own.  They are dealt
 * out anew after a sync, a reopen, a collective write, a barrier or messages, and some may go to
 * nobody.  Every rank rolls the same dice, so each knows what all have written.
 *
 * The file is open several times at once: twice by all ranks, and once by each rank alone.  Each
 * handle is dealt grains of its own, so it writes into the others' holes with no sync in between.
 *
 * TEST_SEED=N TEST_TRIALS=1 repeats the trial that a failure names.  With TEST_SHRINKS=0 a resize
 * only extends the file.
 */
#include "slots.h"
#include "typemap.h"

#include <stdlib.h>
#include <string.h>

enum {
    OWN_BYTES = 24000,
    MOST_GRAIN = 3000,
    MOST_PENDING = 5,
    STEPS = 60,
    MOST_HANDLES = 3,
    OWN_HANDLE = 1, /* the one that each rank opens alone */
    MOST_UNOWNED = 2,
};

/* Of one rank and handle, in positions that count its own bytes. */
struct access {
    enum direction direction;
    int handle;
    long first, bytes;
    int spacing; /* in memory */
    unsigned char *buffer;
    long least_size; /* of the file, when it began */
    MPI_Request request;
};

static struct {
    struct dice dice;
    char hints[200];
    MPI_File fh[MOST_HANDLES];
    int handles, handle; /* how many are open; the one that this step uses */
    unsigned char *bytes;
    long size;                     /* with all ranks' writes */
    long least_size[MOST_HANDLES]; /* with those that this rank must see */
    long grain, shift;
    long places; /* grains in one round of the deal */
    bool cyclic_view;
    struct access pending[MOST_PENDING];
    int pending_count;
} trial;

static long room(void)
{
    return (long)(OWN_BYTES + MOST_GRAIN) * (ranks * trial.handles + MOST_UNOWNED);
}

static long offset_of(int owner, int handle, long position)
{
    long place = (handle * ranks + owner + trial.shift) % trial.places;
    return (position / trial.grain * trial.places + place) * trial.grain + position % trial.grain;
}

static void check_access(struct access *access, const MPI_Status *status)
{
    long long done = bytes_in(status), least = 0;
    while (least < access->bytes &&
           offset_of(rank, access->handle, access->first + least) < access->least_size)
        least++;
    if (EXPECT_WITHIN(done, least, access->bytes) && access->direction == READ)
        for (long i = 0; i < done; i++)
            if (!EXPECT(access->buffer[i * access->spacing],
                        trial.bytes[offset_of(rank, access->handle, access->first + i)]))
                break;
    free(access->buffer);
}

static void know_size(const struct access *write)
{
    if (trial.least_size[write->handle] < write->least_size)
        trial.least_size[write->handle] = write->least_size;
}

static void complete(int index)
{
    struct access *access = &trial.pending[index];
    MPI_Status status;
    CHECK(MPI_Wait(&access->request, &status));
    if (access->direction == WRITE)
        know_size(access);
    check_access(access, &status);
    *access = trial.pending[--trial.pending_count];
}

static void complete_all(void)
{
    while (trial.pending_count > 0)
        complete(0);
}

static void make_way_for(const struct access *access)
{
    for (int i = trial.pending_count - 1; i >= 0; i--) {
        const struct access *other = &trial.pending[i];
        if ((other->handle == access->handle && other->first < access->first + access->bytes &&
             access->first < other->first + other->bytes) ||
            trial.pending_count == MOST_PENDING)
            complete(i);
    }
}

static int start(struct access *access, MPI_Offset offset, MPI_Datatype type)
{
    int count = (int)access->bytes;
    if (access->direction == WRITE)
        return (way->collective ? MPI_File_iwrite_at_all : MPI_File_iwrite_at)(
            trial.fh[access->handle], offset, access->buffer, count, type, &access->request);
    return (way->collective ? MPI_File_iread_at_all : MPI_File_iread_at)(
        trial.fh[access->handle], offset, access->buffer, count, type, &access->request);
}

static void write_to_model(int owner, struct access *access, long salt)
{
    for (long i = 0; i < access->bytes; i++) {
        long offset = offset_of(owner, access->handle, access->first + i);
        trial.bytes[offset] = (unsigned char)(1 + (offset * 7 + salt) % 251);
        trial.size = offset >= trial.size ? offset + 1 : trial.size;
        if (owner == rank) {
            access->buffer[i * access->spacing] = trial.bytes[offset];
            access->least_size = offset + 1;
        }
    }
}

static void make_access(int owner, struct access access, long salt)
{
    if (owner == rank) {
        make_way_for(&access);
        access.buffer = allocate((size_t)access.bytes + 1, (size_t)access.spacing);
        access.least_size = trial.least_size[access.handle];
    }
    if (access.direction == WRITE)
        write_to_model(owner, &access, salt);
    if (owner != rank)
        return;

    MPI_Offset offset =
        trial.cyclic_view ? access.first : offset_of(rank, access.handle, access.first);
    MPI_Datatype type = MPI_BYTE;
    MPI_Status status;
    if (access.spacing > 1) {
        CHECK(MPI_Type_create_resized(MPI_BYTE, 0, access.spacing, &type));
        CHECK(MPI_Type_commit(&type));
    }
    if (way->nonblocking) {
        CHECK(start(&access, offset, type));
        trial.pending[trial.pending_count++] = access;
    } else {
        CHECK(transfer(access.direction, trial.fh[access.handle], offset, access.buffer,
                       (int)access.bytes, type, &status));
        if (access.direction == WRITE)
            know_size(&access);
        check_access(&access, &status);
    }
    if (access.spacing > 1)
        CHECK(MPI_Type_free(&type));
}

/* Calls that go forward or keep a stride, as write-behind and read-ahead like them. */
static void make_burst(enum direction direction, long calls)
{
    uint64_t seed = (uint64_t)roll(&trial.dice, 0, 1L << 30);
    for (long call = 0; call < calls; call++) {
        for (int owner = 0; owner < ranks; owner++) {
            struct dice dice = {seed + (seed & 1 ? 0 : (uint64_t)owner)};
            long most = one_in(&dice, 4) ? OWN_BYTES / calls : 200;
            struct access access = {.direction = direction, .handle = trial.handle};
            access.first = roll(&dice, 0, OWN_BYTES - 1);
            access.bytes = roll(&dice, 0, most);
            access.spacing = one_in(&dice, 4) ? 3 : 1;
            long strides[] = {access.bytes, access.bytes, trial.grain, roll(&dice, 0, 400)};
            access.first = (access.first + call * strides[roll(&dice, 0, 3)]) % OWN_BYTES;

            long left = trial.cyclic_view ? OWN_BYTES - access.first
                                          : trial.grain - access.first % trial.grain;
            access.bytes = access.bytes < left ? access.bytes : left;
            make_access(owner, access, (long)seed + call);
        }
    }
}

static void set_views(void)
{
    MPI_Datatype grain, filetype;
    complete_all();
    CHECK(MPI_Type_contiguous((int)trial.grain, MPI_BYTE, &grain));
    CHECK(MPI_Type_create_resized(grain, 0, trial.grain * trial.places, &filetype));
    CHECK(MPI_Type_commit(&filetype));
    for (int i = 0; i < trial.handles; i++)
        CHECK(MPI_File_set_view(trial.fh[i], trial.cyclic_view ? offset_of(rank, i, 0) : 0,
                                MPI_BYTE, trial.cyclic_view ? filetype : MPI_BYTE, "native",
                                MPI_INFO_NULL));
    CHECK(MPI_Type_free(&filetype));
    CHECK(MPI_Type_free(&grain));
}

static void deal_out(void)
{
    trial.grain = roll(&trial.dice, 16, one_in(&trial.dice, 2) ? 100 : MOST_GRAIN);
    trial.places = ranks * trial.handles + roll(&trial.dice, 0, MOST_UNOWNED);
    trial.shift = roll(&trial.dice, 0, trial.places - 1);
    trial.cyclic_view = one_in(&trial.dice, 2);
    set_views();
}

static void check_size(int handle, long most)
{
    MPI_Offset size = -1;
    CHECK(MPI_File_get_size(trial.fh[handle], &size));
    EXPECT_WITHIN(size, trial.least_size[handle], most);
}

/* For when every write is visible to every handle. */
static void check_exact_size(void)
{
    for (int i = 0; i < trial.handles; i++) {
        trial.least_size[i] = trial.size;
        check_size(i, trial.size);
    }
    barrier();
}

static void sync_handles(void)
{
    for (int i = 0; i < trial.handles; i++)
        CHECK(MPI_File_sync(trial.fh[i]));
}

static void publish(void)
{
    sync_handles();
    barrier();
    sync_handles();
    check_exact_size();
}

static void open_handles(void)
{
    for (int i = 0; i < trial.handles; i++)
        trial.fh[i] = open_on(i == OWN_HANDLE ? MPI_COMM_SELF : world, mpi_path,
                              MPI_MODE_RDWR | MPI_MODE_CREATE, trial.hints);
    check_exact_size();
    deal_out();
}

static void close_handles(void)
{
    for (int i = 0; i < trial.handles; i++)
        CHECK(MPI_File_close(&trial.fh[i]));
    barrier();
}

static void resize(void)
{
    /* A handle answers only for its own earlier writes. */
    if (trial.handles > 1)
        publish();
    trial.size = roll(&trial.dice, setting("TEST_SHRINKS", 1) ? 0 : trial.size, room());
    memset(trial.bytes + trial.size, 0, (size_t)(room() - trial.size));
    CHECK(MPI_File_set_size(trial.fh[0], trial.size));
    publish();
}

static void switch_atomicity(void)
{
    int code = MPI_File_set_atomicity(trial.fh[trial.handle], one_in(&trial.dice, 3));
    /* Some mounts' locks do not hold across hosts. */
    if (class_of(code) != MPI_ERR_UNSUPPORTED_OPERATION)
        CHECK(code);
}

/* Within one handle, a collective write is enough to hand the grains over. */
static void write_and_deal_out(void)
{
    way = &ways[AT_ALL];
    make_burst(WRITE, 1);
    if (trial.handles > 1)
        publish();
    barrier();
    deal_out();
}

/* Twice round a ring, so that every rank hears from every other. */
static void pass_token(void)
{
    for (int round = 0; round < 2 && ranks > 1; round++) {
        if (rank == 0)
            CHECK(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, world));
        CHECK(MPI_Recv(NULL, 0, MPI_BYTE, (rank + ranks - 1) % ranks, 0, world, MPI_STATUS_IGNORE));
        if (rank > 0)
            CHECK(MPI_Send(NULL, 0, MPI_BYTE, (rank + 1) % ranks, 0, world));
    }
}

/* So is the program's own communication, unless the handle says otherwise. */
static void signal_and_deal_out(void)
{
    way = &ways[AT];
    make_burst(WRITE, 3);
    if (trial.handles > 1 ||
        strcmp(hint_of(trial.fh[0], "romio_visibility_immediate"), "false") == 0)
        publish();
    if (one_in(&trial.dice, 2))
        barrier();
    else
        pass_token();
    trial.least_size[0] = trial.size;
    check_size(0, room());
    deal_out();
}

static void change_state(long choice)
{
    complete_all();
    if (choice == 0) {
        trial.cyclic_view = !trial.cyclic_view;
        set_views();
    } else if (choice == 1) {
        resize();
    } else if (choice == 2) {
        switch_atomicity();
    } else if (choice == 3) {
        publish();
        deal_out();
    } else if (choice == 4) {
        CHECK(MPI_File_sync(trial.fh[trial.handle]));
    } else if (choice == 5) {
        close_handles();
        open_handles();
    } else if (choice < 9) {
        write_and_deal_out();
    } else {
        signal_and_deal_out();
    }
}

static void take_step(void)
{
    long choice = roll(&trial.dice, 0, 35);
    way = &ways[roll(&trial.dice, 0, WAYS - 1)];
    trial.handle = (int)roll(&trial.dice, 0, trial.handles - 1);
    if (choice < 22)
        make_burst(choice < 12 ? WRITE : READ,
                   one_in(&trial.dice, 2) ? 1 : roll(&trial.dice, 2, 9));
    else if (choice == 22)
        check_size(trial.handle, room());
    else
        change_state(choice - 23);
}

static void choose_hints(void)
{
    static const char *const budgets[] = {"disable", "64", "3000", "30K", "enable", "enable"};
    static const char *const others[] = {"", "", "cb_nodes=2;striping_unit=1000;cb_buffer_size=4K",
                                         "romio_cb_write=disable", "oceanfs_io_depth=3"};
    const char *behind = budgets[roll(&trial.dice, 0, LENGTH(budgets) - 1)];
    const char *ahead = budgets[roll(&trial.dice, 0, LENGTH(budgets) - 1)];
    const char *other = others[roll(&trial.dice, 0, LENGTH(others) - 1)];
    /* Sieving keeps only its own handle's writes safe. */
    bool sieving = one_in(&trial.dice, 3) && trial.handles == 1;
    FORMAT(trial.hints, "oceanfs_write_behind=%s;oceanfs_read_ahead=%s;%s%s", behind, ahead, other,
           sieving ? ";romio_ds_write=enable" : "");
}

static void run_trial(long seed)
{
    memset(&trial, 0, sizeof trial);
    trial.dice.state = (uint64_t)seed;
    /* In turn, so that even a run of three trials has each number. */
    trial.handles = 1 + (int)((unsigned long)seed % MOST_HANDLES);
    trial.bytes = allocate((size_t)room(), 1);
    choose_hints();
    next_file();
    set_context("sequences, seed %ld, opening", seed);
    open_handles();
    for (int step = 0; step < STEPS; step++) {
        set_context("sequences, seed %ld, step %d, %d handles, %s", seed, step, trial.handles,
                    trial.hints);
        take_step();
    }
    complete_all();
    close_handles();
    expect_bytes(trial.bytes, (size_t)trial.size);
    free(trial.bytes);
}

static void sequences(void)
{
    long first = setting("TEST_SEED", 1000L * ranks);
    long trials = setting("TEST_TRIALS", long_run() ? 200 : 12);
    for (long seed = first; seed < first + trials && !anyone_failed(); seed++)
        run_trial(seed);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(sequences, ONCE, 1)};
    return run_cases(argc, argv, cases, LENGTH(cases));
}
