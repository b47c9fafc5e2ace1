#define _GNU_SOURCE
#include "options.h"

#include "job.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: mpiexec -n RANKS oceanfs-bench [OPTION]... DIRECTORY\n"
    "Time MPI-IO access patterns in DIRECTORY through several drivers, checking every byte.\n"
    "\n"
    "  -p, --patterns LIST    patterns to run (default: standard)\n"
    "      --sweep            run cyclic with pieces from 4 B to 4 MiB\n"
    "  -d, --drivers LIST     from oceanfs, ufs, plain (no prefix) and posix (the limit)\n"
    "                         (default: oceanfs,ufs,posix, with plain where there is no ufs)\n"
    "  -s, --size BYTES       size of the file, such as 128M (default: 64M for each rank)\n"
    "  -c, --calls N          most calls a rank makes (default: 16384; open and view: 1000)\n"
    "  -r, --repetitions N    timed runs of each case, after one to warm up (default: 5)\n"
    "  -H, --hint KEY=VALUE   pass a hint to MPI_File_open; may be repeated\n"
    "      --file STATE       'overwrite' a file, or write a 'new' one (default: overwrite)\n"
    "      --sync             include a sync in the time of each write\n"
    "      --close            include the close in the time of each write and read\n"
    "      --cold             skip the run that warms up and measures memory\n"
    "      --mode MODE        'blocking', 'nonblocking' or 'split' calls (default: blocking)\n"
    "      --overlap          also measure how much of the time hides behind computing\n"
    "      --threads          ask for MPI_THREAD_MULTIPLE\n"
    "      --offset BYTES     where in a page the buffer starts (default: 16, as from malloc)\n"
    "  -f, --format FORMAT    table, csv or json (default: table)\n"
    "  -q, --quiet            show no progress on standard error\n"
    "  -h, --help             print this help\n"
    "  -V, --version          print the version\n"
    "\n"
    "Patterns, where N is a piece size such as 24 or 4K:\n"
    "  limit        one region a rank, in 1 MiB POSIX calls: what posix runs beside each pattern\n"
    "  block        one region a rank, in one collective call\n"
    "  cubeN        a 3-D array cut along its fastest axis, into rows of N bytes\n"
    "  ghostN       the same, with two ghost cells all round in memory\n"
    "  cyclicN      pieces dealt round robin, as one vector type\n"
    "  irregularN   pieces of 4 to N bytes with random owners, as one hindexed type\n"
    "  fieldsN      400 variables whose cells have the same random owners, as in a climate model\n"
    "  landN        the same, with a third of the cells left as holes\n"
    "  callsN       one piece a collective call, round robin\n"
    "  smallN       one piece an independent call, round robin\n"
    "  stridedN     cyclicN in one independent call\n"
    "  open, view   MPI_File_open with MPI_File_close; MPI_File_set_view\n"
    "  standard     block cube1024 ghost400 cyclic64 cyclic8 irregular24 calls47008 calls512\n"
    "  overheads    open view small512 strided64\n";

enum {
    OPTION_SWEEP = 256,
    OPTION_FILE,
    OPTION_SYNC,
    OPTION_CLOSE,
    OPTION_COLD,
    OPTION_MODE,
    OPTION_OVERLAP,
    OPTION_THREADS,
    OPTION_OFFSET
};

static const struct option long_options[] = {
    {"patterns", required_argument, NULL, 'p'},
    {"sweep", no_argument, NULL, OPTION_SWEEP},
    {"drivers", required_argument, NULL, 'd'},
    {"size", required_argument, NULL, 's'},
    {"calls", required_argument, NULL, 'c'},
    {"repetitions", required_argument, NULL, 'r'},
    {"hint", required_argument, NULL, 'H'},
    {"file", required_argument, NULL, OPTION_FILE},
    {"sync", no_argument, NULL, OPTION_SYNC},
    {"close", no_argument, NULL, OPTION_CLOSE},
    {"cold", no_argument, NULL, OPTION_COLD},
    {"mode", required_argument, NULL, OPTION_MODE},
    {"overlap", no_argument, NULL, OPTION_OVERLAP},
    {"threads", no_argument, NULL, OPTION_THREADS},
    {"format", required_argument, NULL, 'f'},
    {"quiet", no_argument, NULL, 'q'},
    {"offset", required_argument, NULL, OPTION_OFFSET},
    COMMAND_LAST_OPTIONS,
};

static const struct command command = {"oceanfs-bench", help, ":p:d:s:c:r:H:f:qhV", long_options};

static const char separators[] = ", \t\r\n";

static char *fold(char *text)
{
    for (char *c = text; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    return command_trim(text);
}

/* The power of two that a unit such as "k", "mb" or "gib" stands for, or -1. */
static int unit_shift(const char *unit)
{
    static const char letters[] = "kmgt";
    if (unit[0] == '\0' || strcmp(unit, "b") == 0)
        return 0;
    const char *letter = strchr(letters, unit[0]);
    if (letter == NULL || (unit[1] && strcmp(unit + 1, "b") != 0 && strcmp(unit + 1, "ib") != 0))
        return -1;
    return 10 * (int)(letter - letters + 1);
}

static int64_t parse_number(const char *what, char *text, int64_t least, int64_t most)
{
    char *unit;
    text = fold(text);
    int64_t number = strtoll(text, &unit, 10);
    int shift = unit == text ? -1 : unit_shift(command_trim(unit));

    if (shift >= 0 && number >= least && number <= most >> shift)
        return number << shift;
    job_misuse("%s must be a whole number from %" PRId64 " to %" PRId64
               ", with K, M, G or T for powers of "
               "1024, not '%s'",
               what, least, most, text);
    return 1;
}

static void add_choice(struct options *options, const struct pattern_kind *kind,
                       int64_t piece_bytes)
{
    if (options->pattern_count == MAX_PATTERNS)
        job_misuse("at most %d patterns fit in one run", MAX_PATTERNS);
    else
        options->patterns[options->pattern_count++] =
            (struct pattern_choice){.kind = kind, .piece_bytes = piece_bytes};
}

static void add_pattern(struct options *options, char *word)
{
    char name[16];
    char *size = word + strcspn(word, "0123456789");
    snprintf(name, sizeof name, "%.*s", (int)(size - word), word);
    const struct pattern_kind *kind = pattern_kind(name);

    if (kind == NULL)
        job_misuse("unknown pattern '%s'", word);
    else if (*size == '\0')
        add_choice(options, kind, kind->usual_piece_bytes);
    else if (kind->usual_piece_bytes == 0)
        job_misuse("the pattern %s takes no piece size", name);
    else
        add_choice(options, kind, parse_number("a piece size", size, 1, 1 << 30));
}

static void for_each_word(struct options *options, char *list, const char *what,
                          void (*add)(struct options *, char *))
{
    char *rest;
    char *word = strtok_r(fold(list), separators, &rest);

    if (word == NULL)
        job_misuse("the list of %s is empty", what);
    for (; word != NULL; word = strtok_r(NULL, separators, &rest))
        add(options, word);
}

static void add_pattern_or_group(struct options *options, char *word)
{
    char standard[] = "block cube1024 ghost400 cyclic64 cyclic8 irregular24 calls47008 calls512";
    char overheads[] = "open view small512 strided64";

    if (strcmp(word, "standard") == 0)
        word = standard;
    else if (strcmp(word, "overheads") == 0)
        word = overheads;
    for_each_word(options, word, "patterns", add_pattern);
}

static void add_driver(struct options *options, char *word)
{
    char *last = word + strlen(word) - 1;
    if (*last == ':')
        *last = '\0';
    for (enum driver driver = 0; driver < DRIVERS; driver++) {
        if (strcmp(word, driver_name(driver)) == 0) {
            options->series.drivers[driver] = true;
            return;
        }
    }
    job_misuse("unknown driver '%s'; there are oceanfs, ufs, plain and posix", word);
}

static void add_hint(struct options *options, char *text)
{
    struct hint hint;

    if (!command_hint(text, &hint))
        return;
    if (!isalpha((unsigned char)hint.key[0]) || strlen(hint.key) >= MPI_MAX_INFO_KEY)
        job_misuse("a hint's key starts with a letter and has under %d characters, unlike '%s'",
                   MPI_MAX_INFO_KEY, hint.key);
    else if (hint.value[0] == '\0' || strlen(hint.value) >= MPI_MAX_INFO_VAL)
        job_misuse("the hint %s needs a value of under %d characters", hint.key, MPI_MAX_INFO_VAL);
    else if (options->hint_count == MAX_HINTS)
        job_misuse("at most %d hints fit in one run", MAX_HINTS);
    else
        options->hints[options->hint_count++] = hint;
}

/* The place of `word` in `words`, which ends with NULL. */
static int parse_word(char *word, const char *const *words, const char *rule)
{
    word = fold(word);
    for (int i = 0; words[i] != NULL; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    job_misuse("%s, not '%s'", rule, word);
    return 0;
}

/* `sizes` gathers what applies to every pattern, wherever on the line it stands. */
static void apply(struct options *options, struct pattern_choice *sizes, int option, char *value)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    static const char *const states[] = {"new", "overwrite", NULL};
    struct series *series = &options->series;

    switch (option) {
        case 'p':
            for_each_word(options, value, "patterns", add_pattern_or_group);
            break;
        case OPTION_SWEEP:
            for (int64_t bytes = 4; bytes <= 4 << 20; bytes *= 2)
                add_choice(options, pattern_kind("cyclic"), bytes);
            break;
        case 'd':
            options->wants_stock = false;
            memset(series->drivers, 0, sizeof series->drivers);
            for_each_word(options, value, "drivers", add_driver);
            break;
        case 's':
            sizes->file_bytes = parse_number("--size", value, 1, INT64_C(1) << 60);
            break;
        case 'c':
            sizes->calls = parse_number("--calls", value, 1, 1 << 30);
            break;
        case 'r':
            series->repetitions =
                (int)parse_number("--repetitions", value, 1, SERIES_MAX_REPETITIONS);
            break;
        case 'H':
            add_hint(options, value);
            break;
        case OPTION_FILE:
            series->conditions.overwrite = parse_word(value, states, "--file is new or overwrite");
            break;
        case OPTION_SYNC:
            series->conditions.sync = true;
            break;
        case OPTION_CLOSE:
            series->conditions.close = true;
            break;
        case OPTION_COLD:
            series->cold = true;
            break;
        case OPTION_MODE:
            series->conditions.mode =
                parse_word(value, trial_mode_names, "--mode is blocking, nonblocking or split");
            break;
        case OPTION_OVERLAP:
            series->overlap = series->conditions.close = true;
            break;
        case OPTION_THREADS:
            options->threads = true;
            break;
        case OPTION_OFFSET:
            series->conditions.buffer_offset =
                (int)parse_number("--offset", value, 0, TRIAL_PAGE_BYTES - 1);
            break;
        case 'f':
            options->format = parse_word(value, formats, "--format is table, csv or json");
            break;
        case 'q':
            series->progress = false;
            break;
    }
}

void options_parse(struct options *options, int argc, char **argv)
{
    struct pattern_choice sizes = {0};
    int option;

    *options = (struct options){
        .series = {.conditions = {.overwrite = true, .buffer_offset = TRIAL_USUAL_OFFSET},
                   .drivers = {[DRIVER_OCEANFS] = true, [DRIVER_POSIX] = true},
                   .repetitions = 5,
                   .progress = true},
        .wants_stock = true,
    };
    while ((option = command_option(&command, argc, argv)) != -1)
        apply(options, &sizes, option, optarg);
    options->series.conditions.directory = command_directory(argc, argv);

    if (options->pattern_count == 0)
        add_pattern_or_group(options, "standard");
    for (int i = 0; i < options->pattern_count; i++) {
        options->patterns[i].file_bytes = sizes.file_bytes;
        options->patterns[i].calls = sizes.calls;
    }
}
