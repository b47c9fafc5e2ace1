#include "output.h"
#include "../host/world.h"
#include "../util/notice.h"
#include "format.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct report {
    uint64_t handle;
    char *text;
    size_t bytes;
    char path[PATH_MAX]; /* empty for standard error */
    bool path_fits;
    int job_size;
    struct report *next;
};

/* Changes only inside MPI_Finalize and after it, when one thread is left in MPI. */
static struct report *held;
static pid_t holder; /* a forked child inherits the list, and must not deliver it again */

static bool compose(const struct ofs_totals *totals, struct report *report)
{
    FILE *out = open_memstream(&report->text, &report->bytes);

    if (!out)
        return false;
    if (totals->hints->values[OFS_REPORT] == OFS_REPORT_JSON)
        ofs_totals_json(totals, out);
    /* With a file for each process, whole reports would flood the screen. */
    else if (totals->ranks == 1 && report->job_size > 1 && !*report->path)
        ofs_totals_line(totals, totals->job.rank == 0, out);
    else
        ofs_totals_text(totals, out);
    bool failed = ferror(out);
    return fclose(out) == 0 && !failed;
}

/* Unbuffered, so that it is one write, and reports from several ranks do not mix. */
static bool append(const struct report *report)
{
    errno = ENAMETOOLONG;
    FILE *out = report->path_fits ? fopen(report->path, "ae") : NULL;

    if (!out)
        return false;
    bool written = setvbuf(out, NULL, _IONBF, 0) == 0 &&
                   fwrite(report->text, 1, report->bytes, out) == report->bytes;
    return fclose(out) == 0 && written;
}

/* Makes no MPI call. */
static void deliver(const struct report *report)
{
    char warning[400];

    if (*report->path && append(report))
        return;
    if (*report->path) {
        (void)snprintf(warning, sizeof warning,
                       "cannot write oceanfs_report_file %.200s: %s; using standard error",
                       report->path, strerror(errno));
        ofs_notice(report->job_size <= 1, NULL, warning);
    }
    (void)fwrite(report->text, 1, report->bytes, stderr);
}

static void drop(struct report **link)
{
    struct report *report = *link;

    *link = report->next;
    free(report->text);
    free(report);
}

static void deliver_held(void)
{
    for (; held && getpid() == holder; drop(&held))
        deliver(held);
}

static int deliver_late(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    deliver_held();
    return MPI_SUCCESS;
}

static bool hold(const struct report *report)
{
    struct report *copy = malloc(sizeof *copy);

    if (!copy || (!held && atexit(deliver_held) != 0)) {
        free(copy);
        return false;
    }
    if (!held)
        ofs_at_finalize(MPI_COMM_WORLD, deliver_late);
    holder = getpid();
    *copy = *report;
    copy->next = held;
    held = copy;
    return true;
}

static void withdraw(uint64_t handle)
{
    struct report **link = &held;

    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    if (*link)
        drop(link);
}

void ofs_output(struct ofs_totals *totals)
{
    struct report report = {.handle = totals->handle};

    ofs_job_now(&totals->job);
    report.job_size = totals->job.ranks = ofs_world_size(&totals->job.rank);
    report.path_fits =
        ofs_job_expand(&totals->job, totals->hints->report_file, report.path, sizeof report.path);
    bool is_whole = !totals->closed || totals->figures.ranks == totals->ranks;
    if (!is_whole || !totals->aggregators || !compose(totals, &report)) {
        ofs_notice(report.job_size <= 1, NULL,
                   "a report is lost: out of memory, or an MPI call failed");
    } else if (!totals->closed && hold(&report)) {
        return;
    } else {
        withdraw(totals->handle);
        deliver(&report);
    }
    free(report.text);
}
