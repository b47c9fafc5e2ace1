#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "mounts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* A line has the device as its third field, and the file system's options as its last. */
static bool says(char *line, const char *device, const char *option)
{
    char *options = strrchr(line, ' '), *field = NULL;

    for (int i = 0; i < 3; i++)
        field = strsep(&line, " ");
    if (!line || strcmp(field, device) != 0)
        return false;
    for (options++; (field = strsep(&options, ",\n"));)
        if (strcmp(field, option) == 0)
            return true;
    return false;
}

bool ofs_mount_has_global_locks(const struct ofs_filesystem *filesystem, uint64_t device)
{
    const char *option = filesystem->global_lock_option;
    char number[32], *line = NULL;
    size_t room = 0;
    bool found = false;

    if (!option || !*option)
        return option != NULL;
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    if (!mounts)
        return false;
    (void)snprintf(number, sizeof number, "%u:%u", major(device), minor(device));
    while (!found && getline(&line, &room, mounts) > 0)
        found = says(line, number, option);
    free(line);
    (void)fclose(mounts);
    return found;
}
