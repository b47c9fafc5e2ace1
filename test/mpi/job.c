/*
 * A small application, for the scripts that test what a user sees from outside: which driver took
 * a file, the hints in force, warnings and reports.
 *
 *   job [OPTION...] PATH...       writes each file and reads it back
 *
 *   -i HINTS   the MPI_Info, as "key=value;key=value"
 *   -k KEY     print "KEY=value in force" for each file; may be repeated
 *   -n INTS    how many the ranks write between them
 *   -g BYTES   put a gap this long after the first half of the data
 *   -s         write each int with an independent call of its own
 *   -p         a file for each process, named PATH.RANK
 *   -w         open for writing only
 *   -o         expect another driver than ours
 */
#define _GNU_SOURCE
#include "slots.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_KEYS = 20
};

struct options {
    const char *hints, *keys[MOST_KEYS];
    int key_count, ints;
    MPI_Aint gap_bytes;
    bool singly, per_process, write_only, other_driver;
};

static struct options parse(int argc, char **argv)
{
    struct options options = {.hints = "", .ints = 4096};
    for (int letter; (letter = getopt(argc, argv, "i:k:n:g:spwo")) != -1;) {
        REQUIRE(letter != '?' && options.key_count < MOST_KEYS);
        if (letter == 'i')
            options.hints = optarg;
        if (letter == 'k')
            options.keys[options.key_count++] = optarg;
        if (letter == 'n')
            options.ints = (int)strtol(optarg, NULL, 10);
        if (letter == 'g')
            options.gap_bytes = strtol(optarg, NULL, 10);
        options.singly |= letter == 's';
        options.per_process |= letter == 'p';
        options.write_only |= letter == 'w';
        options.other_driver |= letter == 'o';
    }
    return options;
}

static void write_and_read(MPI_File fh, const struct options *options, int place, int size)
{
    int half = options->ints / size / 2;
    struct slots slots = {place, size, 2 * half};
    MPI_Datatype first_half, filetype;
    CHECK(MPI_Type_vector(half, 1, size, MPI_INT, &first_half));
    CHECK(MPI_Type_create_hvector(2, 1, (MPI_Aint)INTS(half * size) + options->gap_bytes,
                                  first_half, &filetype));
    CHECK(MPI_Type_free(&first_half));
    CHECK(try_view(fh, INTS(place), filetype));
    way = &ways[options->singly ? AT : AT_ALL];
    for (int i = 0; options->singly && i < slots.count; i++)
        CHECK(try_write(fh, i, (struct slots){place + i * size, size, 1}));
    if (!options->singly)
        CHECK(try_write(fh, 0, slots));
    if (!options->write_only)
        CHECK(try_read(fh, 0, slots, new_value));
}

static void use_file(const char *name, const struct options *options)
{
    char path[PATH_MAX];
    MPI_File fh = MPI_FILE_NULL;
    MPI_Info info = options->hints[0] ? make_info(options->hints) : MPI_INFO_NULL;
    bool alone = options->per_process;
    int mode = MPI_MODE_CREATE | (options->write_only ? MPI_MODE_WRONLY : MPI_MODE_RDWR);
    if (alone)
        FORMAT(path, "%s.%d", name, rank);
    else
        FORMAT(path, "%s", name);
    set_context("%s", path);
    int code = MPI_File_open(alone ? MPI_COMM_SELF : MPI_COMM_WORLD, path, mode, info, &fh);
    if (info != MPI_INFO_NULL)
        CHECK(MPI_Info_free(&info));
    /* A launcher may drop what was printed just before an abort. */
    if (!CHECK(code))
        return;
    EXPECT(is_ours(fh), !options->other_driver);
    write_and_read(fh, options, alone ? 0 : rank, alone ? 1 : ranks);
    for (int i = 0; i < options->key_count; i++) {
        const char *value = hint_of(fh, options->keys[i]);
        if (rank == 0)
            printf("%s=%s\n", options->keys[i], value);
    }
    CHECK(MPI_File_close(&fh));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct options options = parse(argc, argv);
    for (int i = optind; i < argc; i++)
        use_file(argv[i], &options);
    bool failed = anyone_failed();
    MPI_Finalize();
    return failed;
}
