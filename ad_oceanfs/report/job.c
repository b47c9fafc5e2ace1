#include "job.h"
#include "../util/parse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void find_id(struct ofs_job *job)
{
    /* Flux often runs inside another scheduler's job, which is the one that the site accounts for.
     * Anything might set a variable called JOB_ID. */
    static const char *const variables[] = {
        "SLURM_JOB_ID", "SLURM_JOBID",  "PBS_JOBID",  "LSB_JOBID",   "CCS_JOB_ID",
        "PJM_JOBID",    "COBALT_JOBID", "OAR_JOB_ID", "FLUX_JOB_ID", "JOB_ID"};

    for (size_t i = 0; i < sizeof variables / sizeof *variables && !*job->id; i++) {
        const char *value = getenv(variables[i]);
        char copy[sizeof job->id];

        (void)snprintf(copy, sizeof copy, "%s", value ? value : "");
        (void)snprintf(job->id, sizeof job->id, "%s", ofs_trim(copy));
    }
}

void ofs_job_now(struct ofs_job *job)
{
    time_t now = time(NULL);
    struct tm parts;

    memset(job, 0, sizeof *job);
    find_id(job);
    if (gethostname(job->host, sizeof job->host - 1) != 0)
        *job->host = '\0';
    (void)snprintf(job->program, sizeof job->program, "%s", program_invocation_short_name);
    if (!gmtime_r(&now, &parts) || !strftime(job->time, sizeof job->time, "%FT%TZ", &parts))
        *job->time = '\0';
}

/* With a dot in front, it could make a part of the path "." or "..". */
static size_t put_word(char *path, size_t used, size_t room, const char *word)
{
    const char *start = *word ? word : "none";

    for (const char *at = start; *at && used < room; at++) {
        bool unsafe = *at == '/' || (unsigned char)*at <= ' ' || (*at == '.' && at == start);
        path[used++] = (char)(unsafe ? '_' : *at);
    }
    return used;
}

bool ofs_job_expand(const struct ofs_job *job, const char *pattern, char *path, size_t room)
{
    size_t used = 0;

    for (const char *at = pattern; *at && used < room; at++) {
        if (at[0] == '%' && (at[1] == 'j' || at[1] == 'h')) {
            used = put_word(path, used, room, *++at == 'j' ? job->id : job->host);
        } else {
            path[used++] = *at;
            at += at[0] == '%' && at[1] == '%';
        }
    }
    path[used < room ? used : room - 1] = '\0';
    return used < room;
}
