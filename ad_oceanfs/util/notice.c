#include "notice.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MOST_NOTICES = 64
};

static bool first_in_process(uint64_t topic)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t given[MOST_NOTICES];
    static int count;
    int i = 0;

    pthread_mutex_lock(&mutex);
    while (i < count && given[i] != topic)
        i++;
    bool first = i == count && count < MOST_NOTICES;
    if (first)
        given[count++] = topic;
    pthread_mutex_unlock(&mutex);
    return first;
}

/* A launcher makes each of its children lead a process group. That child may be a script, with the
 * rank below it. */
static long launcher(void)
{
    char line[256];
    long parent = getppid();

    (void)snprintf(line, sizeof line, "/proc/%ld/status", (long)getpgrp());
    FILE *status = fopen(line, "re");
    if (!status)
        return parent;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "PPid:", 5) == 0)
            parent = strtol(line + 5, NULL, 10);
    (void)fclose(status);
    return parent;
}

/* The ranks of a job on one host race for a name in Linux's abstract socket space, which leaves no
 * file behind. Nothing listens on it or connects to it. */
int ofs_claim_on_host(uint64_t number)
{
    static _Atomic long job;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (!job)
        job = launcher();
    (void)snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "oceanfs-%ld-%" PRIx64, job,
                   number);
    if (claim < 0 || bind(claim, (struct sockaddr *)&name, sizeof name) == 0)
        return claim;
    close(claim);
    return -1;
}

/* The claim is held until the process ends. */
static bool first_on_host(uint64_t topic)
{
    return ofs_claim_on_host(topic) >= 0 || errno != EADDRINUSE;
}

void ofs_notice(bool whole_job, const char *topic, const char *text)
{
    char line[2048] = "";
    uint64_t hash = ofs_hash(0, topic ? topic : text, strlen(topic ? topic : text));

    if (!first_in_process(hash) || (!whole_job && !first_on_host(hash)))
        return;
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (!out)
        return;
    ofs_put_plain(out, text);
    (void)fclose(out);
    fprintf(stderr, "oceanfs: %s\n", line);
}
