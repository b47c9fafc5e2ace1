#define _GNU_SOURCE
#include "../bench/command.h"
#include "../bench/job.h"
#include "hints/environment.h"
#include "info.h"
#include "storage/create.h"
#include "storage/lookup.h"
#include "storage/path.h"
#include "twophase/tuning.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char program[] = "oceanfs-info";

static const char usage[] =
    "Usage: [mpiexec -n N] oceanfs-info [OPTION]... PATH\n"
    "       oceanfs-info --hints[=markdown]\n"
    "Show what the driver would do with the file or directory PATH in this job.\n"
    "\n"
    "  -H, --hint KEY=VALUE    a hint, as the program would pass it; may be repeated\n"
    "  -r, --range FIRST:END   draw the file domains of these bytes (default 0:64M)\n"
    "      --check             test each assumption about the OceanFS client in PATH\n"
    "      --hints[=markdown]  list all hints\n"
    "  -h, --help              show this help\n"
    "  -V, --version           show the version\n"
    "\n"
    "Exit status: 0 if all is well, 1 if PATH or a check fails, 2 for bad usage.\n";

struct options {
    const char *path;
    struct ofs_range range;
    bool check;
};

static void parse_range(char *text, struct ofs_range *range)
{
    range->first = ofs_parse_size(ofs_trim(strsep(&text, ":-")));
    range->end = text ? ofs_parse_size(ofs_trim(text)) : -1;
    if (range->first < 0 || range->end <= range->first)
        job_misuse("--range takes FIRST:END, such as 100:8M, with END above FIRST");
}

static void parse_hint(char *text, struct ofs_hints *hints, struct ofs_complaints *complaints)
{
    struct hint hint;

    if (!command_hint(text, &hint))
        return;
    const char *key = ofs_trim(hint.key); /* which also takes quotes off */
    if (!ofs_hints_set(hints, key, hint.value, OFS_FROM_INFO, complaints))
        ofs_complain(complaints, ofs_hint_find(key, 2), "%.60s is not a hint of this driver", key);
}

static void list_hints(const char *form)
{
    if (form && strcasecmp(form, "markdown") != 0) {
        job_misuse("--hints takes only =markdown");
        return;
    }
    print_reference(form != NULL);
    job_finish_early(program);
}

static struct options parse(int argc, char **argv, struct ofs_hints *hints,
                            struct ofs_complaints *complaints)
{
    static const struct option words[] = {{"hint", required_argument, NULL, 'H'},
                                          {"range", required_argument, NULL, 'r'},
                                          {"check", no_argument, NULL, 'c'},
                                          {"hints", optional_argument, NULL, 'l'},
                                          COMMAND_LAST_OPTIONS};
    static const struct command command = {program, usage, ":H:r:hV", words};
    struct options options = {.range = {0, 64 * OFS_MIB}};

    for (int option; (option = command_option(&command, argc, argv)) != -1;) {
        switch (option) {
            case 'H':
                parse_hint(optarg, hints, complaints);
                break;
            case 'r':
                parse_range(optarg, &options.range);
                break;
            case 'c':
                options.check = true;
                break;
            case 'l':
                list_hints(optarg);
                break;
        }
    }
    options.path = command_operand(argc, argv, "give one PATH");
    if (strncasecmp(options.path, "oceanfs:", 8) == 0)
        options.path += 8;
    return options;
}

static void identify(const char *path, bool is_file, struct site *site)
{
    char inside[sizeof site->directory + 1];
    struct ofs_stats stats = {0};
    struct ofs_store store;
    struct ofs_found found = {0};
    int64_t hinted = site->hints.values[OFS_FILE_SYSTEM];

    ofs_store_init(&store, O_RDONLY, &stats);
    (void)snprintf(inside, sizeof inside, "%s/", site->directory);
    if (!is_file || ofs_open_first(&store, path, hinted, &found))
        found.row = ofs_filesystem_number(ofs_filesystem_for(inside, hinted));
    site->filesystem = found.row;
    site->striping = found.striping;
    (void)ofs_store_close(&store); /* nothing was written */
}

/* A file that does not exist yet is judged by its directory. Nothing is created. */
static bool survey(const char *path, struct site *site, struct ofs_complaints *complaints)
{
    char copy[sizeof site->directory];
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool usable = exists || (errno == ENOENT && *path);

    (void)snprintf(copy, sizeof copy, "%s", path);
    (void)snprintf(site->directory, sizeof site->directory, "%s",
                   exists && S_ISDIR(status.st_mode) ? copy : dirname(copy));
    if (!usable || (!exists && stat(site->directory, &status) != 0) ||
        ofs_path_type(path, &site->statfs_type) != OFS_OK) {
        fprintf(stderr, "oceanfs-info: %s: %s\n", path, strerror(errno));
        return false;
    }
    char *absolute = ofs_absolute_path(path);
    site->st_blksize = status.st_blksize;
    ofs_hints_from_environment(&site->hints, path, absolute ? absolute : path, complaints);
    identify(path, exists && S_ISREG(status.st_mode), site);
    ofs_hints_settle(&site->hints,
                     ofs_defaults(filesystem_of(site), &site->striping, status.st_blksize));
    free(absolute);
    return true;
}

static void print_site(const char *path, const struct site *site)
{
    fputs("Path:         ", stdout);
    ofs_put_plain(stdout, path);
    printf("\nFile system:  %s (statfs type 0x%" PRIX64 ", st_blksize %" PRId64 ")\n",
           filesystem_of(site)->name, site->statfs_type, site->st_blksize);
    for (int i = 0; i < site->striping.count; i++)
        printf("Layout:       %d stripes of %" PRId64 ", from byte %" PRId64 "\n",
               site->striping.components[i].stripes, site->striping.components[i].stripe_bytes,
               i ? site->striping.components[i - 1].end : 0);
    printf("Block size:   %" PRId64 "\n", site->hints.values[OFS_STRIPING_UNIT]);
    printf("Selection:    %s\n", ofs_is_oceanfs(site->statfs_type)
                                     ? "automatic"
                                     : "by OCEANFS_FILES, the oceanfs: prefix, "
                                       "ROMIO_FSTYPE_FORCE=oceanfs: or oceanfs-run --all");
}

static int run(const struct options *options, struct site *site, struct ofs_complaints *complaints)
{
    char text[OFS_COMPLAINT_BYTES];
    struct ofs_topology *topology;
    int rank, found = false;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        found = survey(options->path, site, complaints);
    MPI_Bcast(&found, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!found)
        return EXIT_FAILURE;
    MPI_Bcast(site, sizeof *site, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        print_mpi();
        print_site(options->path, site);
    }
    int failures = check_client(site, options->check);
    if (options->check)
        return failures ? EXIT_FAILURE : EXIT_SUCCESS;

    if (ofs_topology_form(MPI_COMM_WORLD, ofs_choose_topology(&site->hints, filesystem_of(site)), 1,
                          &topology)) {
        fputs(rank == 0 ? "oceanfs-info: out of memory\n" : "", stderr);
        return EXIT_FAILURE;
    }
    site->hints.values[OFS_CB_NODES] = topology->node.all_aggregators;
    if (rank == 0)
        print_hints(&site->hints);
    for (int i = 0; rank == 0 && i < complaints->count; i++) {
        fputs("  warning: ", stdout);
        ofs_put_plain(stdout, ofs_complaint(complaints, i, &site->hints, text));
        putchar('\n');
    }
    print_topology(topology, site, options->range);
    ofs_topology_free(topology);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct site site;
    static struct ofs_complaints complaints;

    ofs_hints_init(&site.hints);
    struct options options = parse(argc, argv, &site.hints, &complaints);
    job_start(program);
    job_check();
    int status = run(&options, &site, &complaints);
    job_finish();
    return status;
}
