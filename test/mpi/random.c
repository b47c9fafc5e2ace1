/*
 * Seeded random trials: views, buffers, hints and calls, checked byte by byte against type maps
 * that the test works out itself.  Trials take the seeds from TEST_SEED on, and TEST_TRIALS says
 * how many there are, so a failure is repeated, on as many ranks and nodes, with
 *
 *   TEST_SEED=N TEST_TRIALS=1 mpiexec -n RANKS random DIRECTORY CASE
 *
 * What a byte is written with depends only on its place in the file, so writers may overlap.
 */
#include "slots.h"
#include "typemap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILLER = 127,
    GUARD_BYTES = 64,
    SMALLEST_BUFFER = 64, /* that the driver accepts */
    MOST_ROUNDS = 40,
    MOST_PIECEWISE = 1 << 17
};

struct trial {
    char name[80], hints[500];
    struct dice shared; /* rolls alike on all ranks */
    struct dice own;
    MPI_Aint limit;       /* no byte from here on is selected */
    unsigned char *image; /* what the file should hold, as far as this rank knows */
    MPI_Aint size;
    bool collective_only;
    MPI_File fh;
    struct typemap view;
    MPI_Aint displacement;
    int unit;    /* the etype's size */
    bool greedy; /* ranks take all that their views hold, which often leaves no holes */
};

static unsigned char scramble(MPI_Aint offset)
{
    return (unsigned char)(((uint64_t)offset * 0x9e3779b97f4a7c15U >> 40) % 63);
}

/* New bytes are greater than old ones, and neither is 0 or the filler. All stay under 128, since
 * MPI_MAX in Debian's MPICH 4.0 compares unsigned bytes as signed. */
static unsigned char old_byte(MPI_Aint offset)
{
    return 1 + scramble(offset);
}

static unsigned char new_byte(MPI_Aint offset)
{
    return 64 + scramble(offset);
}

static MPI_Aint lesser(MPI_Aint a, MPI_Aint b)
{
    return a < b ? a : b;
}

/* ---- Hints ---- */

static void add_hint(struct trial *trial, const char *key, const char *value)
{
    size_t used = strlen(trial->hints);
    format_into(trial->hints + used, sizeof trial->hints - used, "%s=%s;", key, value);
}

static void maybe_number(struct trial *trial, const char *key, long least, long most)
{
    char text[24];
    long value = roll(&trial->shared, least, most);
    if (one_in(&trial->shared, 3))
        while (value & (value - 1))
            value++;
    FORMAT(text, "%ld", value);
    if (!one_in(&trial->shared, 4))
        add_hint(trial, key, text);
}

static void maybe_switch(struct trial *trial, const char *key)
{
    static const char *const values[] = {"enable", "enable", "disable", "automatic"};
    if (!one_in(&trial->shared, 3))
        add_hint(trial, key, values[roll(&trial->shared, 0, LENGTH(values) - 1)]);
}

static void choose_hints(struct trial *trial)
{
    long least = SMALLEST_BUFFER + trial->limit / MOST_ROUNDS;
    trial->hints[0] = '\0';
    trial->collective_only = false;
    if (one_in(&trial->shared, 6))
        return;
    maybe_number(trial, "striping_unit", 1, one_in(&trial->shared, 3) ? 20 : 4 * least);
    maybe_number(trial, "cb_buffer_size", least, 8 * least);
    maybe_number(trial, "oceanfs_window_size", least, 16 * least);
    maybe_number(trial, "cb_nodes", 1, ranks + 1);
    maybe_number(trial, "ind_rd_buffer_size", least, 16 * least);
    maybe_number(trial, "ind_wr_buffer_size", least, 16 * least);
    maybe_switch(trial, "romio_ds_read");
    maybe_switch(trial, "romio_ds_write");
    if (one_in(&trial->shared, 3))
        maybe_number(trial, "oceanfs_io_depth", 1, 5);
    if (one_in(&trial->shared, 3))
        add_hint(trial, "oceanfs_node_memory", "1M");
    if (one_in(&trial->shared, 8))
        add_hint(trial, "direct_io", "true");
    /* That brings workers, and domains that start at different depths. On one host it is true. */
    if (one_in(&trial->shared, 3) && !getenv("CLUSTER_HOSTS"))
        add_hint(trial, "oceanfs_file_system", "coherent");
    if (one_in(&trial->shared, 6))
        add_hint(trial, "cb_config_list", one_in(&trial->shared, 2) ? "*:*" : "*:2");
    if (one_in(&trial->shared, 5)) {
        add_hint(trial, "romio_no_indep_rw", "true");
        /* Programs do break this promise, and then the file must be opened late. */
        trial->collective_only = one_in(&trial->shared, 2);
        return;
    }
    maybe_switch(trial, "romio_cb_read");
    maybe_switch(trial, "romio_cb_write");
}

/* ---- Views ---- */

/* One type for all, with the ranks' tiles taking turns. */
static void view_in_turns(struct trial *trial)
{
    trial->view = random_type(&trial->shared, WRITTEN_VIEW, trial->unit);
    trial->displacement += rank * trial->view.high;
    resize_type(&trial->view, 0, ranks * trial->view.high);
}

/* A regular interleave in which ranks have pieces of different widths. */
static void view_interleaved(struct trial *trial)
{
    int widest = one_in(&trial->shared, 5) ? (int)(trial->limit / ranks / 2 + 1) : 17;
    int width = (int)roll(&trial->shared, 1, widest), mine = 0;
    bool equal = one_in(&trial->shared, 2);
    MPI_Aint period = 0;
    for (int r = 0; r < ranks; r++) {
        if (!equal)
            width = (int)roll(&trial->shared, 1, one_in(&trial->shared, ranks) ? 4 * widest : 4);
        if (r == rank) {
            trial->displacement += period;
            mine = width;
        }
        period += width;
    }
    trial->unit = 1;
    trial->view = byte_run(mine, period + (one_in(&trial->shared, 3) ? 1 : 0));
}

/* Tiny pieces with random owners, of whom one changes from stretch to stretch and has most. */
static void view_irregular(struct trial *trial)
{
    MPI_Aint room = trial->limit - trial->displacement;
    struct element *pieces = allocate((size_t)room, sizeof *pieces);
    long count = 0, favourite = 0, longest = roll(&trial->shared, 6, 40);
    long owners = ranks + one_in(&trial->shared, 3);
    for (MPI_Aint at = 0; at < room;) {
        int bytes = (int)lesser(roll(&trial->shared, 1, longest), room - at);
        if (one_in(&trial->shared, room / longest / 2 + 1))
            favourite = roll(&trial->shared, 0, owners - 1);
        if (rank == (one_in(&trial->shared, 3) ? roll(&trial->shared, 0, owners - 1) : favourite))
            pieces[count++] = (struct element){at, bytes};
        at += bytes;
    }
    trial->unit = 1;
    trial->view = byte_pieces(pieces, count);
}

static void choose_view(struct trial *trial, enum use use)
{
    static const int units[] = {1, 1, 4, 8};
    long family = roll(&trial->shared, 0, 6);
    trial->unit = units[roll(&trial->shared, 0, LENGTH(units) - 1)];
    trial->greedy = one_in(&trial->shared, family < 3 ? 4 : 2);
    trial->displacement = one_in(&trial->shared, 3) ? 0 : roll(&trial->shared, 0, trial->limit / 4);
    if (family < 3) {
        trial->view = random_type(&trial->own, use, trial->unit);
        trial->displacement += roll(&trial->own, 0, trial->limit / 8);
    } else if (family == 3) {
        view_in_turns(trial);
    } else if (family == 4) {
        view_interleaved(trial);
    } else if (family == 5) {
        view_irregular(trial);
    } else {
        trial->view = byte_run(1, 1);
        trial->unit = 1;
        trial->greedy = false;
    }
    set_context("%s, hints \"%s\", view %s", trial->name, trial->hints, trial->view.text);
    CHECK(MPI_File_set_view(trial->fh, trial->displacement, unit_type(trial->unit),
                            trial->view.type, "native", MPI_INFO_NULL));
}

/* How many bytes of the view come before the first that passes the limit. */
static MPI_Aint view_capacity(const struct trial *trial)
{
    const struct typemap *view = &trial->view;
    MPI_Aint room = trial->limit - trial->displacement;
    if (view->size == 0)
        return 0;
    MPI_Aint tiles = room < view->high ? 0 : (room - view->high) / view->extent + 1;
    MPI_Aint bytes = tiles * view->size;
    room -= tiles * view->extent;
    for (long i = 0; i < view->count && view->elements[i].at + view->elements[i].bytes <= room; i++)
        bytes += view->elements[i].bytes;
    return lesser(bytes, 2 * trial->limit) / trial->unit * trial->unit;
}

/* ---- Buffers ---- */

struct buffer {
    struct typemap map;
    int count;
    MPI_Aint bytes;
    MPI_Aint *at; /* of each byte of data, from the origin */
    unsigned char *memory, *origin;
    size_t memory_bytes;
};

/* Allocates the memory under the buffer's type.  Returns false if its tiles overlap. */
static bool lay_out(struct buffer *buffer)
{
    const struct typemap *map = &buffer->map;
    MPI_Aint reach = (buffer->count > 0 ? buffer->count - 1 : 0) * map->extent;
    MPI_Aint low = lesser(0, map->low + lesser(reach, 0)) - GUARD_BYTES;
    MPI_Aint high = -lesser(0, lesser(-reach, 0) - map->high) + GUARD_BYTES;
    bool disjoint = true;
    buffer->bytes = buffer->count * map->size;
    buffer->at = displacements(map, 0, buffer->bytes);
    buffer->memory_bytes = (size_t)(high - low);
    buffer->memory = allocate(buffer->memory_bytes, 1);
    buffer->origin = buffer->memory - low;
    for (MPI_Aint i = 0; i < buffer->bytes && disjoint; i++)
        disjoint = buffer->origin[buffer->at[i]]++ == 0;
    memset(buffer->memory, FILLER, buffer->memory_bytes);
    return disjoint;
}

static void free_buffer(struct buffer *buffer)
{
    free_type(&buffer->map);
    free(buffer->at);
    free(buffer->memory);
}

/* A buffer with as near to `most` bytes of data as whole items allow. */
static struct buffer random_buffer(struct trial *trial, MPI_Aint most)
{
    for (;;) {
        struct buffer buffer = {.map = random_type(&trial->own, IN_MEMORY, trial->unit)};
        MPI_Aint count = most / buffer.map.size;
        buffer.count = (int)count;
        if ((count == 0 && most > 0) || count * labs(buffer.map.extent) > 8 * trial->limit) {
            free_type(&buffer.map);
            continue;
        }
        if (lay_out(&buffer))
            return buffer;
        free_buffer(&buffer);
    }
}

/* ---- Transfers ---- */

static void check_pointer(const struct trial *trial, MPI_Aint stream_bytes)
{
    MPI_Offset position = -1, byte_offset = -1;
    CHECK(MPI_File_get_position(trial->fh, &position));
    EXPECT(position, stream_bytes / trial->unit);
    if (trial->view.size == 0)
        return;
    MPI_Aint *next = displacements(&trial->view, stream_bytes, 1);
    CHECK(MPI_File_get_byte_offset(trial->fh, position, &byte_offset));
    EXPECT(byte_offset, trial->displacement + *next);
    free(next);
}

/* Compares what was read, and puts the filler back in its place. */
static void check_read(const struct trial *trial, struct buffer *buffer, const MPI_Aint *in_view,
                       long long bytes_read)
{
    MPI_Aint before_end = 0, in_file = 0;
    for (MPI_Aint i = 0; i < buffer->bytes; i++) {
        MPI_Aint offset = trial->displacement + in_view[i];
        unsigned char *got = &buffer->origin[buffer->at[i]];
        if (offset >= trial->size)
            continue;
        /* An overlapping view can turn back from the end; a read may stop where it first met it. */
        bool optional = before_end < i;
        before_end += !optional;
        in_file++;
        if (*got != trial->image[offset] && !(optional && *got == FILLER)) {
            FAIL("data byte %ld, from offset %ld, is %d, want %d", (long)i, (long)offset, *got,
                 trial->image[offset]);
            return;
        }
        *got = FILLER;
    }
    EXPECT_WITHIN(bytes_read, before_end, in_file);
}

static void check_written(struct trial *trial, struct buffer *buffer, const MPI_Aint *in_view,
                          long long bytes_written)
{
    EXPECT(bytes_written, buffer->bytes);
    for (MPI_Aint i = 0; i < buffer->bytes; i++) {
        MPI_Aint offset = trial->displacement + in_view[i];
        trial->image[offset] = new_byte(offset);
        if (buffer->origin[buffer->at[i]] == new_byte(offset))
            buffer->origin[buffer->at[i]] = FILLER;
        if (trial->size <= offset)
            trial->size = offset + 1;
    }
}

static void expect_only_filler(const struct buffer *buffer)
{
    for (size_t i = 0; i < buffer->memory_bytes; i++) {
        if (buffer->memory[i] != FILLER) {
            FAIL("the call changed the buffer at %td, to %d", buffer->memory + i - buffer->origin,
                 buffer->memory[i]);
            return;
        }
    }
}

/* Some hints make a system call of each piece. On a busy machine, millions look like a hang. */
static MPI_Aint most_to_write(const struct trial *trial)
{
    const struct typemap *view = &trial->view;
    bool piecewise = strstr(trial->hints, "ds_write=disable") || strstr(trial->hints, "direct_io");
    MPI_Aint capacity = view_capacity(trial);
    if (!piecewise || view->size == 0 || view->size == view->extent)
        return capacity;
    return lesser(capacity, MOST_PIECEWISE * view->size / view->count / trial->unit * trial->unit);
}

static void random_transfer(struct trial *trial, enum direction direction)
{
    MPI_Status status;
    MPI_Aint capacity = direction == WRITE ? most_to_write(trial) : view_capacity(trial);
    MPI_Aint first = 0, most = capacity;
    do
        way = &ways[roll(&trial->shared, 0, WAYS - 1)];
    while (trial->collective_only && !way->collective);
    large_counts = one_in(&trial->shared, 4);
    if (!trial->greedy) {
        first = roll(&trial->own, 0, capacity / trial->unit * 3 / 4) * trial->unit;
        most = roll(&trial->own, 0, (capacity - first) / trial->unit) * trial->unit;
        most = one_in(&trial->own, 5) ? 0 : most;
    }
    struct buffer buffer = random_buffer(trial, most);
    MPI_Aint *in_view = displacements(&trial->view, first, buffer.bytes);
    set_context("%s, %s as in %s of %ld bytes at %ld, hints \"%s\", view %s at %ld, buffer %s",
                trial->name, direction == WRITE ? "write" : "read", way->name, (long)buffer.bytes,
                (long)first, trial->hints, trial->view.text, (long)trial->displacement,
                buffer.map.text);
    for (MPI_Aint i = 0; direction == WRITE && i < buffer.bytes; i++)
        buffer.origin[buffer.at[i]] = new_byte(trial->displacement + in_view[i]);
    CHECK(transfer(direction, trial->fh, first / trial->unit, buffer.origin, buffer.count,
                   buffer.map.type, &status));
    if (direction == WRITE)
        check_written(trial, &buffer, in_view, bytes_in(&status));
    else
        check_read(trial, &buffer, in_view, bytes_in(&status));
    expect_only_filler(&buffer);
    if (way->moves_pointer)
        check_pointer(trial, first + buffer.bytes);
    free(in_view);
    free_buffer(&buffer);
}

static void random_transfers(struct trial *trial, enum direction direction, enum use use)
{
    for (long views = roll(&trial->shared, 1, 2); views > 0; views--) {
        choose_view(trial, use);
        random_transfer(trial, direction);
        if (one_in(&trial->shared, 3))
            random_transfer(trial, direction);
        free_type(&trial->view);
    }
}

/* ---- Trials ---- */

static void merge_images(struct trial *trial)
{
    CHECK(MPI_Allreduce(MPI_IN_PLACE, trial->image, (int)trial->limit, MPI_UNSIGNED_CHAR, MPI_MAX,
                        MPI_COMM_WORLD));
    trial->size = (MPI_Aint)over_ranks(MPI_MAX, trial->size);
}

static void run_trial(struct trial *trial)
{
    bool write_only = one_in(&trial->shared, 3);
    trial->image = allocate((size_t)trial->limit, 1);
    trial->size = one_in(&trial->shared, 4) ? 0 : roll(&trial->shared, 0, trial->limit);
    for (MPI_Aint offset = 0; offset < trial->size; offset++)
        trial->image[offset] = old_byte(offset);
    next_file();
    if (trial->size > 0)
        store_bytes(0, trial->image, (size_t)trial->size);

    choose_hints(trial);
    trial->fh =
        open_file(MPI_MODE_CREATE | (write_only ? MPI_MODE_WRONLY : MPI_MODE_RDWR), trial->hints);
    random_transfers(trial, WRITE, WRITTEN_VIEW);
    merge_images(trial);
    if (!write_only && one_in(&trial->shared, 3)) {
        sync_all(trial->fh);
        random_transfers(trial, READ, WRITTEN_VIEW);
    }
    CHECK(MPI_File_close(&trial->fh));
    expect_bytes(trial->image, (size_t)trial->size);

    choose_hints(trial);
    trial->fh = open_file(MPI_MODE_RDONLY, trial->hints);
    random_transfers(trial, READ, READ_VIEW);
    CHECK(MPI_File_close(&trial->fh));
    free(trial->image);
}

static void run_trials(const char *name, long trials, int least_bits, int most_bits)
{
    long first = setting("TEST_SEED", 1000L * ranks);
    for (long seed = first; seed < first + setting("TEST_TRIALS", trials); seed++) {
        struct trial trial = {.shared = {(uint64_t)seed << 8 | (uint64_t)most_bits}};
        trial.own.state = (uint64_t)roll(&trial.shared, 0, 1L << 60) + ((uint64_t)rank << 32);
        trial.limit = (MPI_Aint)1 << roll(&trial.shared, least_bits, most_bits);
        trial.limit += roll(&trial.shared, 0, trial.limit);
        FORMAT(trial.name, "%s, seed %ld", name, seed);
        set_context("%s", trial.name);
        run_trial(&trial);
        if (!anyone_failed())
            continue;
        if (rank == 0)
            printf("repeat with TEST_SEED=%ld TEST_TRIALS=1, case %s\n", seed, name);
        return;
    }
}

static void small(void)
{
    run_trials("small", (long_run() ? 3000 : 240) / (ranks + 1), 7, 16);
}

static void mebibytes(void)
{
    run_trials("mebibytes", (long_run() ? 60 : 4) / (ranks + 1) + 1, 21, 22);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(small, ONCE, 1), CASE(mebibytes, ONCE, 1)};
    return run_cases(argc, argv, cases, LENGTH(cases));
}
