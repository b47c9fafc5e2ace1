#define _GNU_SOURCE
#include "memory.h"

#include <malloc.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Whether a line of /proc/self/maps is a shared segment such as the driver keeps between files. The
 * MPI transport's segments are left mapped: the kernel maps 16 pages for each one touched there,
 * which would charge a few small messages with several MiB. */
static bool is_shared_window(const char *line)
{
    const char *permissions = strchr(line, ' ');
    return permissions != NULL && strncmp(permissions, " rw-s", 5) == 0 && strstr(line, " /memfd:");
}

/* Takes shared pages out of the resident set. They keep their content and return when touched. */
static bool forget_shared_pages(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (maps == NULL)
        return false;

    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getline(&line, &capacity, maps) > 0) {
        void *start, *end;
        if (is_shared_window(line))
            ok = sscanf(line, "%p-%p", &start, &end) == 2 &&
                 madvise(start, (size_t)((char *)end - (char *)start), MADV_DONTNEED) == 0;
    }
    free(line);
    return fclose(maps) == 0 && ok;
}

static bool reset_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (control == NULL)
        return false;
    bool ok = fputs("5", control) >= 0;
    return fclose(control) == 0 && ok;
}

static int64_t peak_bytes(void)
{
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (status == NULL)
        return -1;

    char line[256];
    int64_t bytes = -1;
    while (bytes < 0 && fgets(line, sizeof line, status) != NULL)
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = strtoll(line + strlen(label), NULL, 10) * 1024;
    return fclose(status) == 0 ? bytes : -1;
}

int64_t memory_watch(void)
{
    /* Heap that an earlier case freed would otherwise be reused unseen. */
    malloc_trim(0);
    return forget_shared_pages() && reset_peak() ? peak_bytes() : -1;
}

double memory_extra_bytes(int64_t baseline)
{
    int64_t peak = peak_bytes();
    if (baseline < 0 || peak < 0)
        return NAN;
    return peak > baseline ? (double)(peak - baseline) : 0;
}
