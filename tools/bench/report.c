#include "report.h"
#include "report/version.h"

#include "job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *file_state(const struct series *series)
{
    return series->conditions.overwrite ? "overwrite" : "new";
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void table_heading(const struct report *report)
{
    const struct options *options = report->options;
    const struct series *series = &options->series;
    bool named[DRIVERS] = {false};

    printf("library    %s\n", report->library);
    printf("job        ranks %d, nodes %d, repetitions %d\n", job_ranks(), report->nodes,
           series->repetitions);
    printf("files      %s, %s, in %s\n", file_state(series),
           series->conditions.sync ? "synced" : "not synced", series->conditions.directory);
    if (series->conditions.close)
        puts("times      include the close");
    if (series->cold)
        puts("trials     with no warm-up");
    if (series->conditions.mode != MODE_BLOCKING || options->threads)
        printf("calls      %s%s\n", trial_mode_names[series->conditions.mode],
               options->threads ? ", under MPI_THREAD_MULTIPLE" : "");
    printf("buffers    %d bytes into a page\n", series->conditions.buffer_offset);
    for (int i = 0; i < options->hint_count; i++)
        printf("hint       %s=%s\n", options->hints[i].key, options->hints[i].value);
    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        const char *type = row->facts.filesystem_type;
        if (!named[row->driver] && row->driver != DRIVER_POSIX)
            printf("%-10s %s\n", driver_name(row->driver),
                   *type ? type : "the library's own MPI-IO");
        named[row->driver] = true;
    }
    printf("\n%-14s %8s %-5s %-7s %10s %8s %8s %8s %7s %9s%s\n", "pattern", "MiB", "op", "driver",
           "median ms", "spread %", "MiB/s", "speedup", "x limit", "extra MiB",
           series->overlap ? " hidden" : "");
}

static void table_cell(int width, int decimals, double value)
{
    if (isfinite(value))
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

static void print_table(const struct report *report)
{
    table_heading(report);
    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        if (row > report->rows && strcmp(row->pattern, row[-1].pattern) != 0)
            putchar('\n');
        printf("%-14s", row->pattern);
        table_cell(8, 1, row->file_bytes > 0 ? (double)row->file_bytes / (1 << 20) : NAN);
        printf(" %-5s %-7s", row->operation, driver_name(row->driver));
        table_cell(10, 2, row->median_ms);
        table_cell(8, 0, 100 * (row->max_ms - row->min_ms) / row->median_ms);
        table_cell(8, 0, row->mib_per_second);
        table_cell(8, 2, row->speedup);
        table_cell(7, 2, row->times_limit);
        table_cell(9, 1, row->extra_mib);
        if (report->options->series.overlap)
            table_cell(6, 2, row->hidden);
        putchar('\n');
    }
    puts("\nspread: slowest less fastest run, over the median. speedup: over ufs, or else plain.\n"
         "x limit: time over that of posix. extra MiB: peak memory added on the hungriest rank.");
    if (report->options->series.overlap)
        puts("hidden: the share of the time that hides behind a pause before the calls complete.");
}

/* The numbers of a row, under the names that CSV and JSON share. */
enum {
    FIGURES = 10
};

static const char *const figure_names[FIGURES] = {
    "piece_bytes", "file_bytes",     "calls",   "median_ms",   "min_ms",
    "max_ms",      "mib_per_second", "speedup", "times_limit", "extra_mib"};

static void print_measure(double value, const char *missing)
{
    if (isfinite(value))
        printf("%.6g", value);
    else
        fputs(missing, stdout);
}

static void print_figure(const struct row *row, int index, const char *missing)
{
    const int64_t counts[] = {row->piece_bytes, row->file_bytes, row->calls};
    const double measures[] = {row->median_ms, row->min_ms,      row->max_ms,   row->mib_per_second,
                               row->speedup,   row->times_limit, row->extra_mib};
    const int first_measure = sizeof counts / sizeof *counts;

    if (index < first_measure)
        printf("%" PRId64, counts[index]);
    else
        print_measure(measures[index - first_measure], missing);
}

/* Text for the inside of a quoted field. */
static void csv_text(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
}

static void csv_settings(const struct report *report, const struct row *row)
{
    const struct options *options = report->options;
    const struct series *series = &options->series;
    const char *texts[] = {row->facts.filesystem_type, report->library,
                           series->conditions.directory};

    printf(",%d,%d,%d,%s,%s,\"", job_ranks(), report->nodes, series->repetitions,
           file_state(series), truth(series->conditions.sync));
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        csv_text(texts[i]);
        fputs("\",\"", stdout);
    }
    for (int i = 0; i < options->hint_count; i++) {
        fputs(i > 0 ? " " : "", stdout);
        csv_text(options->hints[i].key);
        putchar('=');
        csv_text(options->hints[i].value);
    }
    printf("\",%d,%s,%s,%s,%s,", series->conditions.buffer_offset, truth(series->conditions.close),
           truth(series->cold), trial_mode_names[series->conditions.mode], truth(options->threads));
    print_measure(row->hidden, "");
    putchar('\n');
}

static void print_csv(const struct report *report)
{
    fputs("pattern,operation,driver", stdout);
    for (int i = 0; i < FIGURES; i++)
        printf(",%s", figure_names[i]);
    puts(",ranks,nodes,repetitions,file,sync,filesystem_type,library,directory,hints,offset"
         ",close,cold,mode,threads,hidden");

    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        printf("%s,%s,%s", row->pattern, row->operation, driver_name(row->driver));
        for (int i = 0; i < FIGURES; i++) {
            putchar(',');
            print_figure(row, i, "");
        }
        csv_settings(report, row);
    }
}

/* The length of the multi-byte UTF-8 character at `text`, or 0 if there is none. */
static int utf8_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    int length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t point = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point < 0xe000;
    return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

/* Prints `before` as it is, then `text` as a JSON string. */
static void json_string(const char *before, const char *text)
{
    printf("%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0';) {
        int length = utf8_length(c);
        if (length > 0)
            printf("%.*s", length, (const char *)c);
        else if (*c >= 0x80)
            fputs("\\ufffd", stdout);
        else if (*c < ' ' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
        c += length > 0 ? length : 1;
    }
    putchar('"');
}

static void print_json(const struct report *report)
{
    const struct options *options = report->options;
    const struct series *series = &options->series;

    json_string("{\n  \"version\": ", OFS_VERSION);
    json_string(",\n  \"library\": ", report->library);
    json_string(",\n  \"directory\": ", series->conditions.directory);
    json_string(",\n  \"file\": ", file_state(series));
    printf(",\n  \"sync\": %s,\n  \"ranks\": %d,\n  \"nodes\": %d,\n  \"repetitions\": %d",
           truth(series->conditions.sync), job_ranks(), report->nodes, series->repetitions);
    printf(",\n  \"offset\": %d", series->conditions.buffer_offset);
    printf(",\n  \"close\": %s,\n  \"cold\": %s", truth(series->conditions.close),
           truth(series->cold));
    json_string(",\n  \"mode\": ", trial_mode_names[series->conditions.mode]);
    printf(",\n  \"threads\": %s", truth(options->threads));
    fputs(",\n  \"hints\": {", stdout);
    for (int i = 0; i < options->hint_count; i++) {
        json_string(i > 0 ? ", " : "", options->hints[i].key);
        json_string(": ", options->hints[i].value);
    }
    fputs("},\n  \"results\": [", stdout);
    for (const struct row *row = report->rows; row < report->rows + report->row_count; row++) {
        fputs(row > report->rows ? "," : "", stdout);
        json_string("\n    {\"pattern\": ", row->pattern);
        json_string(", \"operation\": ", row->operation);
        json_string(", \"driver\": ", driver_name(row->driver));
        for (int i = 0; i < FIGURES; i++) {
            printf(", \"%s\": ", figure_names[i]);
            print_figure(row, i, "null");
        }
        fputs(", \"hidden\": ", stdout);
        print_measure(row->hidden, "null");
        json_string(", \"filesystem_type\": ", row->facts.filesystem_type);
        putchar('}');
    }
    puts("\n  ]\n}");
}

void report_print(const struct report *report)
{
    switch (report->options->format) {
        case FORMAT_TABLE:
            print_table(report);
            break;
        case FORMAT_CSV:
            print_csv(report);
            break;
        case FORMAT_JSON:
            print_json(report);
            break;
    }
}
