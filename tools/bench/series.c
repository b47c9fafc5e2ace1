#include "series.h"

#include "job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double mib = 1 << 20;

/* One driver and direction. */
struct entrant {
    struct trial trial;
    struct outcome first;
    double seconds[SERIES_MAX_REPETITIONS];
};

static bool takes_part(const struct series *series, const struct pattern *pattern,
                       enum driver driver)
{
    if (pattern->kind->action == ACTION_POSIX)
        return driver == DRIVER_POSIX;
    return series->drivers[driver] && (driver != DRIVER_POSIX || pattern_moves_data(pattern));
}

/* An untimed first round warms every driver up, and is where memory is measured. After it the
 * order turns by one each round, so that no driver always runs first. */
static void compete(const struct series *series, struct entrant *entrants, int count)
{
    for (int round = series->cold; round <= series->repetitions; round++) {
        for (int turn = 0; turn < count; turn++) {
            struct entrant *entrant = &entrants[(round + turn) % count];
            entrant->trial.watch_memory = round == 0;
            struct outcome outcome = trial_run(&entrant->trial);
            if (round == series->cold)
                entrant->first = outcome;
            if (round > 0)
                entrant->seconds[round - 1] = outcome.seconds;
        }
        if (series->progress && job_rank() == 0)
            fputc('.', stderr);
    }
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double series_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static struct row summarize(const struct pattern *pattern, struct entrant *entrant, int repetitions)
{
    const bool moves_data = pattern_moves_data(pattern);
    const char *direction = entrant->trial.writing ? "write" : "read";
    double *seconds = entrant->seconds;

    double median = series_median(seconds, repetitions);
    struct row row = {
        .operation = moves_data ? direction : pattern->kind->name,
        .driver = entrant->trial.driver,
        .facts = entrant->first.facts,
        .piece_bytes = moves_data ? pattern->piece_bytes : 0,
        .file_bytes = moves_data ? pattern->file_bytes : 0,
        .calls = pattern->calls,
        .median_ms = median * 1e3,
        .min_ms = seconds[0] * 1e3,
        .max_ms = seconds[repetitions - 1] * 1e3,
        .mib_per_second = moves_data ? (double)pattern->file_bytes / mib / median : NAN,
        .extra_mib = entrant->first.extra_bytes / mib,
    };
    snprintf(row.pattern, sizeof row.pattern, "%s", pattern->name);
    return row;
}

/* With a pause a little longer than the trial, all that is added to the pause was not hidden. */
static double hidden_share(const struct series *series, struct trial trial, double alone)
{
    double least = INFINITY;

    if (!series->overlap || trial.driver == DRIVER_POSIX || !pattern_moves_data(trial.pattern))
        return NAN;
    trial.pause = 1.2 * alone;
    for (int round = 0; round < series->repetitions; round++) {
        double seconds = trial_run(&trial).seconds;
        least = seconds < least ? seconds : least;
    }
    return 1 - (least - trial.pause) / alone;
}

static void set_ratios(struct row *rows, int count)
{
    double median_ms[DRIVERS] = {NAN, NAN, NAN, NAN};

    for (int i = 0; i < count; i++)
        median_ms[rows[i].driver] = rows[i].median_ms;
    double stock_ms = median_ms[isnan(median_ms[DRIVER_UFS]) ? DRIVER_PLAIN : DRIVER_UFS];
    for (int i = 0; i < count; i++) {
        rows[i].speedup = stock_ms / rows[i].median_ms;
        rows[i].times_limit = rows[i].median_ms / median_ms[DRIVER_POSIX];
    }
}

static int run_direction(const struct series *series, const struct pattern *pattern, bool writing,
                         struct row *rows)
{
    const struct pattern_choice same_size = {pattern_kind("limit"), 0, pattern->file_bytes, 0};
    struct pattern limit = pattern_create(&same_size);
    struct entrant entrants[DRIVERS];
    int count = 0;

    for (enum driver driver = 0; driver < DRIVERS; driver++)
        if (takes_part(series, pattern, driver))
            entrants[count++].trial = (struct trial){
                .conditions = &series->conditions,
                .pattern = driver == DRIVER_POSIX ? &limit : pattern,
                .driver = driver,
                .writing = writing,
            };
    compete(series, entrants, count);
    for (int i = 0; i < count; i++) {
        rows[i] = summarize(pattern, &entrants[i], series->repetitions);
        rows[i].hidden = hidden_share(series, entrants[i].trial, rows[i].min_ms / 1e3);
    }
    set_ratios(rows, count);
    pattern_free(&limit);
    return count;
}

int series_run(const struct series *series, const struct pattern_choice *choice, struct row *rows)
{
    struct pattern pattern = pattern_create(choice);
    const bool progress = series->progress && job_rank() == 0;

    if (progress)
        fprintf(stderr, "%s ", pattern.name);
    int count = run_direction(series, &pattern, true, rows);
    if (pattern_moves_data(&pattern))
        count += run_direction(series, &pattern, false, rows + count);
    if (progress)
        fputc('\n', stderr);
    pattern_free(&pattern);
    return count;
}
