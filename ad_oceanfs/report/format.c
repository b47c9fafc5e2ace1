#include "format.h"
#include "../util/text.h"
#include "advice.h"
#include "version.h"

#include <inttypes.h>
#include <string.h>

#define COUNTER_ROW(name, section, field) {section, field},
static const struct {
    const char *section, *field;
} counters[] = {OFS_COUNTERS(COUNTER_ROW)};

#define PHASE_ROW(name, field) field,
static const char *const phases[] = {OFS_PHASES(PHASE_ROW)};

enum {
    MOST_LISTED = 16 /* aggregators in the text form */
};

#define NO_EFFECT_TEXT "%s  %s had no effect: %s\n"

/* %f would follow the program's locale. */
static void put_seconds(FILE *out, const char *format, double seconds)
{
    char text[32];
    int64_t micro = (int64_t)(seconds * 1e6 + 0.5);

    (void)snprintf(text, sizeof text, "%" PRId64 ".%06" PRId64, micro / 1000000, micro % 1000000);
    fprintf(out, format, text);
}

static bool starts_section(int counter)
{
    return counter == 0 || strcmp(counters[counter].section, counters[counter - 1].section) != 0;
}

static struct ofs_range domain_of(const struct ofs_totals *totals, int aggregator)
{
    return ofs_domain_range(&totals->domains, ofs_domain_of(&totals->domains, aggregator));
}

/* For a hint that is on, was given calls, and served none of them. Otherwise NULL. */
static const char *why_no_effect(const struct ofs_totals *totals, bool writing)
{
    const struct ofs_prospects *prospects = &totals->prospects;
    const int64_t *counts = totals->figures.counts + writing;
    bool alone = counts[OFS_N_INDEPENDENT_READ_BYTES] > counts[OFS_N_COLLECTIVE_READ_BYTES] ||
                 totals->ranks == 1;

    if (!totals->hints->values[OFS_READ_AHEAD_BYTES + writing] || counts[OFS_N_READ_AHEAD] > 0 ||
        counts[OFS_N_INDEPENDENT_READ_BYTES] + counts[OFS_N_COLLECTIVE_READ_BYTES] == 0)
        return NULL;
    if (totals->figures.traits[writing][OFS_ATOMIC] > 0)
        return "the file is in atomic mode";
    if (!writing && alone && !prospects->reads_ahead)
        return "independent reads are read ahead only if the file is open read-only";
    if (!writing && totals->figures.counts[OFS_N_PREFETCH_BYTES] > 0)
        return "oceanfs_prefetch read ahead into the client's cache instead";
    if (!writing)
        return "no run of small blocking reads followed on or kept a stride";
    if (alone && !prospects->writes_behind_alone)
        return "without liboceanfs, independent writes are kept only if the file is open "
               "write-only";
    if (!alone && !prospects->writes_behind_jointly)
        return "across nodes this MPI library needs threads for it; set OCEANFS_WRITE_BEHIND, "
               "which asks for them";
    return "the writes were nonblocking, or larger than its memory";
}

/* `format` takes a separator, the hint and the reason. */
static void put_no_effect(const struct ofs_totals *totals, const char *format, const char *between,
                          FILE *out)
{
    const char *separator = "";

    for (int writing = 0; writing < 2; writing++) {
        const char *reason = why_no_effect(totals, writing);
        if (!reason)
            continue;
        fprintf(out, format, separator, ofs_hint_table[OFS_READ_AHEAD_BYTES + writing].key, reason);
        separator = between;
    }
}

static void text_counters(const struct ofs_totals *totals, FILE *out)
{
    const char *separator = NULL;

    for (int i = 0; i < OFS_COUNTER_COUNT; i++) {
        if (starts_section(i))
            separator = NULL;
        if (totals->figures.counts[i] == 0)
            continue;
        if (!separator)
            fprintf(out, "\n  %-13s", counters[i].section);
        fprintf(out, "%s %s %" PRId64, separator ? separator : "", counters[i].field,
                totals->figures.counts[i]);
        separator = ",";
    }
    fputc('\n', out);
}

static void text_aggregators(const struct ofs_totals *totals, FILE *out)
{
    for (int i = 0; i < ofs_min(totals->aggregator_count, MOST_LISTED); i++) {
        struct ofs_range domain = domain_of(totals, i);
        fprintf(out, "  aggregator    %d: rank %d on ", i, totals->aggregators[i].rank);
        ofs_put_plain(out, totals->aggregators[i].host);
        if (domain.first < domain.end)
            fprintf(out, ", domain [%" PRId64 ", %" PRId64 ")", domain.first, domain.end);
        fputc('\n', out);
    }
    if (totals->aggregator_count > MOST_LISTED)
        fprintf(out, "  and %d more aggregators\n", totals->aggregator_count - MOST_LISTED);
}

static const char *kind_of_domains(const struct ofs_totals *totals)
{
    if (totals->domains.count == 0)
        return "none";
    return ofs_are_cyclic(&totals->domains) ? "block-cyclic" : "even";
}

static void text_storage(const struct ofs_totals *totals, FILE *out)
{
    fprintf(out, "\n  %-13s %s", "storage", totals->filesystem);
    for (int i = 0; i < totals->striping->count; i++) {
        const struct ofs_component *component = &totals->striping->components[i];
        fprintf(out, ", %d stripes of %" PRId64, component->stripes, component->stripe_bytes);
        if (component->end < INT64_MAX)
            fprintf(out, " up to %" PRId64, component->end);
    }
    fprintf(out, ", domains %s, depth %d", kind_of_domains(totals), (int)totals->figures.depth);
    put_seconds(out, ", idle %s s", totals->figures.idle_seconds);
}

static void text_job(const struct ofs_totals *totals, FILE *out)
{
    fprintf(out, "\n  %-13s ", "program");
    ofs_put_plain(out, totals->job.program);
    if (*totals->job.id) {
        fputs(", job id ", out);
        ofs_put_plain(out, totals->job.id);
    }
    fprintf(out, ", %s, driver " OFS_VERSION, totals->job.time);
    if (!totals->closed)
        fprintf(out, "\n  %-13s still open at MPI_Finalize; figures of %d of %d ranks",
                "not closed", totals->figures.ranks, totals->ranks);
}

void ofs_totals_line(const struct ofs_totals *totals, bool with_advice, FILE *out)
{
    const int64_t *counts = totals->figures.counts;
    struct ofs_advice advice;
    double seconds = 0;

    fputs("oceanfs report for ", out);
    ofs_put_plain(out, totals->name);
    fputs(totals->closed ? ": ranks 1" : ": ranks 1, not closed", out);
    for (int writing = 0; writing < 2; writing++, counts++) {
        int64_t calls = counts[OFS_N_INDEPENDENT_READS] + counts[OFS_N_COLLECTIVE_READS];
        if (calls > 0)
            fprintf(out, ", %s %" PRId64 " (%" PRId64 " bytes)", writing ? "writes" : "reads",
                    calls,
                    counts[OFS_N_INDEPENDENT_READ_BYTES] + counts[OFS_N_COLLECTIVE_READ_BYTES]);
    }
    for (int i = 0; i < OFS_T_NONE; i++)
        seconds += totals->figures.total[i];
    put_seconds(out, ", %s s", seconds);
    ofs_advise(totals, &advice);
    for (int i = 0; i < advice.count; i++)
        fprintf(out, "%s %s", i ? "" : ", advice", advice.items[i].id);
    fputc('\n', out);
    for (int i = 0; with_advice && i < advice.count; i++)
        fprintf(out, "  advice: %s\n", advice.items[i].text);
    if (with_advice)
        put_no_effect(totals, NO_EFFECT_TEXT, "", out);
}

static void text_speed(const struct ofs_totals *totals, FILE *out)
{
    const struct ofs_figures *figures = &totals->figures;
    double bytes = 0, all = 0;
    int most = 0;

    for (int i = OFS_N_INDEPENDENT_READ_BYTES; i <= OFS_N_COLLECTIVE_WRITE_BYTES; i++)
        bytes += (double)figures->counts[i];
    for (int i = 0; i < OFS_T_NONE; i++) {
        all += figures->total[i];
        most = figures->total[i] > figures->total[most] ? i : most;
    }
    if (figures->seconds <= 0)
        return;
    double speed = bytes / figures->seconds;
    bool is_slow = speed < 10.0 * OFS_MIB;

    fprintf(out, "\n  %-13s %.0f %s/s through %s, over ", "speed",
            is_slow ? speed / OFS_KIB : speed / OFS_MIB, is_slow ? "KiB" : "MiB",
            ofs_library(totals)->name);
    put_seconds(out, "%s s", figures->seconds);
    fprintf(out, " in the driver; %.0f%% of the time went to %s", 100 * figures->total[most] / all,
            phases[most]);
}

void ofs_totals_text(const struct ofs_totals *totals, FILE *out)
{
    const int64_t *hints = totals->hints->values;
    struct ofs_advice advice;

    fputs("oceanfs report for ", out);
    ofs_put_plain(out, totals->name);
    text_job(totals, out);
    fprintf(out, "\n  %-13s ranks %d, nodes %d, block %" PRId64 ", window %" PRId64 "%s", "job",
            totals->ranks, totals->nodes, hints[OFS_STRIPING_UNIT], hints[OFS_WINDOW_SIZE],
            totals->grouped ? ", group lock" : "");
    text_speed(totals, out);
    text_storage(totals, out);
    text_counters(totals, out);
    text_aggregators(totals, out);
    fprintf(out, "  %-20s%12s%12s%12s\n", "seconds", "least", "mean", "greatest");
    for (int i = 0; i < OFS_T_NONE; i++) {
        fprintf(out, "    %-18s", phases[i]);
        put_seconds(out, "%12s", totals->figures.least[i]);
        put_seconds(out, "%12s", totals->figures.total[i] / totals->figures.ranks);
        put_seconds(out, "%12s\n", totals->figures.most[i]);
    }
    put_no_effect(totals, NO_EFFECT_TEXT, "", out);
    ofs_advise(totals, &advice);
    for (int i = 0; i < advice.count; i++)
        fprintf(out, "  advice: %s\n", advice.items[i].text);
    if (advice.count == 0)
        fputs("  advice: none; no rule of the driver fits these figures\n", out);
}

static void json_job(const struct ofs_totals *totals, FILE *out)
{
    fprintf(out, ",\"time\":\"%s\",\"job_id\":", totals->job.time);
    if (*totals->job.id)
        ofs_put_json(out, totals->job.id);
    else
        fputs("null", out);
    fputs(",\"program\":", out);
    ofs_put_json(out, totals->job.program);
    fputs(",\"host\":", out);
    ofs_put_json(out, totals->job.host);
    fprintf(out, ",\"version\":\"" OFS_VERSION "\",\"closed\":%s,\"ranks_reported\":%d",
            totals->closed ? "true" : "false", totals->figures.ranks);
}

static void json_hints(const struct ofs_totals *totals, FILE *out)
{
    char number[24];

    for (int i = 0; i < OFS_HINT_COUNT; i++) {
        fprintf(out, "%s\"%s\":", i ? "," : ",\"hints\":{", ofs_hint_table[i].key);
        ofs_put_json(out, ofs_hint_value(totals->hints, i, number));
    }
    fputc('}', out);
}

static void json_storage(const struct ofs_totals *totals, FILE *out)
{
    fprintf(out, ",\"storage\":{\"file_system\":\"%s\",\"layout\":[", totals->filesystem);
    for (int i = 0; i < totals->striping->count; i++) {
        const struct ofs_component *component = &totals->striping->components[i];
        fprintf(out, "%s{\"first\":%" PRId64 ",\"stripe_size\":%" PRId64 ",\"stripe_count\":%d}",
                i ? "," : "", i ? component[-1].end : 0, component->stripe_bytes,
                component->stripes);
    }
    fprintf(out, "],\"domains\":\"%s\",\"depth\":%d", kind_of_domains(totals),
            (int)totals->figures.depth);
    put_seconds(out, ",\"idle_seconds\":%s}", totals->figures.idle_seconds);
}

static void json_aggregators(const struct ofs_totals *totals, FILE *out)
{
    fputs(",\"aggregators\":[", out);
    for (int i = 0; i < totals->aggregator_count; i++) {
        struct ofs_range domain = domain_of(totals, i);
        fprintf(out, "%s{\"rank\":%d,\"host\":", i ? "," : "", totals->aggregators[i].rank);
        ofs_put_json(out, totals->aggregators[i].host);
        fprintf(out, ",\"domain\":[%" PRId64 ",%" PRId64 "]}", domain.first, domain.end);
    }
    fputc(']', out);
}

void ofs_totals_json(const struct ofs_totals *totals, FILE *out)
{
    struct ofs_advice advice;

    fprintf(out, "{\"schema\":%d,\"file\":", OFS_REPORT_SCHEMA);
    ofs_put_json(out, totals->name);
    fprintf(out, ",\"ranks\":%d,\"nodes\":%d,\"shared_memory\":%s,\"group_lock\":%s", totals->ranks,
            totals->nodes, totals->shared_memory ? "true" : "false",
            totals->grouped ? "true" : "false");
    json_job(totals, out);
    fprintf(out, ",\"library\":\"%s\"", ofs_library(totals)->name);
    put_seconds(out, ",\"seconds_in_driver\":%s", totals->figures.seconds);
    json_storage(totals, out);
    json_hints(totals, out);
    for (int i = 0; i < OFS_COUNTER_COUNT; i++) {
        if (starts_section(i))
            fprintf(out, "%s,\"%s\":{", i ? "}" : "", counters[i].section);
        fprintf(out, "%s\"%s\":%" PRId64, starts_section(i) ? "" : ",", counters[i].field,
                totals->figures.counts[i]);
    }
    fputc('}', out);
    json_aggregators(totals, out);
    for (int i = 0; i < OFS_T_NONE; i++) {
        fprintf(out, "%s\"%s\":", i ? "," : ",\"seconds\":{", phases[i]);
        put_seconds(out, "{\"least\":%s", totals->figures.least[i]);
        put_seconds(out, ",\"mean\":%s", totals->figures.total[i] / totals->figures.ranks);
        put_seconds(out, ",\"greatest\":%s}", totals->figures.most[i]);
    }
    fputs("},\"no_effect\":{", out);
    put_no_effect(totals, "%s\"%s\":\"%s\"", ",", out);
    fputs("},\"advice\":[", out);
    ofs_advise(totals, &advice);
    for (int i = 0; i < advice.count; i++) {
        fprintf(out, "%s{\"id\":\"%s\",\"text\":", i ? "," : "", advice.items[i].id);
        ofs_put_json(out, advice.items[i].text);
        fputc('}', out);
    }
    fputs("]}\n", out);
}
