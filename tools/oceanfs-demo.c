/* oceanfs-demo: two patterns of oceanfs-bench, through the driver and through the library's own. */
#include "bench/command.h"
#include "bench/job.h"
#include "bench/series.h"
#include "twophase/domain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    DOMAINS_SHOWN = 8
};

static const char help[] =
    "Usage: mpiexec -n RANKS oceanfs-demo DIRECTORY\n"
    "Write and read back a 3-D array and a fine interleave in DIRECTORY, through oceanfs: and\n"
    "through stock ufs:. Check every byte, and print the file domains and both speeds.\n"
    "\n"
    "  -h, --help      print this help\n"
    "  -V, --version   print the version\n";

static const struct scene {
    const char *title;
    const char *kind;
    int64_t piece_bytes, file_bytes;
} scenes[] = {
    {"A 3-D array, cut into rows of 400 bytes, with ghost cells in memory", "ghost", 400, 64 * MIB},
    {"A fine interleave: the ranks take turns every 8 bytes", "cyclic", 8, 8 * MIB},
};

static void print_domains(const struct row *row)
{
    struct ofs_domains domains;

    ofs_domains_init(&domains, (struct ofs_range){0, row->file_bytes}, row->facts.striping_unit,
                     (int)row->facts.cb_nodes);
    printf("  %" PRId64 " bytes; file domains, in blocks of %ld bytes, for cb_nodes=%ld:\n",
           row->file_bytes, row->facts.striping_unit, row->facts.cb_nodes);
    for (int i = 0; i < domains.count && i < DOMAINS_SHOWN; i++) {
        struct ofs_range range = ofs_domain_range(&domains, i);
        printf("    aggregator %d: [%" PRId64 ", %" PRId64 ")\n", ofs_domain_owner(&domains, i),
               range.first, range.end);
    }
    if (domains.count > DOMAINS_SHOWN)
        printf("    and %d more\n", domains.count - DOMAINS_SHOWN);
}

/* The rows come in pairs: ours, then stock's. */
static void print_scene(const struct scene *scene, const struct row *rows, int count)
{
    printf("%s\n", scene->title);
    print_domains(rows);
    for (const struct row *row = rows; row < rows + count; row += 2)
        printf("  %-5s  oceanfs: %6.0f MiB/s   %s: %6.0f MiB/s   speedup %.1f\n", row->operation,
               row->mib_per_second, driver_name(row[1].driver), row[1].mib_per_second,
               row->speedup);
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct series series = {
        .conditions = {.directory = command_plain(argc, argv, "oceanfs-demo", help),
                       .buffer_offset = TRIAL_USUAL_OFFSET,
                       .hints = MPI_INFO_NULL,
                       .overwrite = true},
        .drivers = {[DRIVER_OCEANFS] = true},
        .repetitions = 3,
    };

    job_start("oceanfs-demo");
    job_check();
    series.drivers[driver_stock(series.conditions.directory)] = true;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        const struct scene *scene = &scenes[i];
        const struct pattern_choice choice = {pattern_kind(scene->kind), scene->piece_bytes,
                                              scene->file_bytes, 0};
        struct row rows[SERIES_MAX_ROWS];
        int count = series_run(&series, &choice, rows);

        if (rows->facts.cb_nodes < 1 || rows->facts.striping_unit < 1)
            job_fail("the driver does not report cb_nodes and striping_unit");
        job_check();
        if (job_rank() == 0)
            print_scene(scene, rows, count);
    }
    if (job_rank() == 0)
        printf("Every byte was right, in the files and in memory. Ranks: %d. Speeds are medians of "
               "%d runs,\nwith set_view and without a sync.\n",
               job_ranks(), series.repetitions);
    job_finish();
    return EXIT_SUCCESS;
}
