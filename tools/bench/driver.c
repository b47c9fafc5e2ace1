#include "driver.h"

#include "job.h"
#include "scratch.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const char *prefix;
    const char *opening;
} drivers[DRIVERS] = {
    [DRIVER_OCEANFS] = {"oceanfs", "oceanfs:",
                        "open a file through oceanfs: (if this MPI lacks the driver, start the "
                        "program with oceanfs-run)"},
    [DRIVER_UFS] = {"ufs", "ufs:", "open a file through ufs: (not every MPI knows that prefix)"},
    [DRIVER_PLAIN] = {"plain", "", "open a file by its plain name"},
    [DRIVER_POSIX] = {"posix", NULL, NULL},
};

const char *driver_name(enum driver driver)
{
    return drivers[driver].name;
}

const char *driver_prefix(enum driver driver)
{
    return drivers[driver].prefix;
}

static int try_open(enum driver driver, const char *path, int mode, MPI_Info hints, MPI_File *file)
{
    char name[sizeof "oceanfs:" + FILENAME_MAX];

    snprintf(name, sizeof name, "%s%s", drivers[driver].prefix, path);
    return MPI_File_open(MPI_COMM_WORLD, name, mode, hints, file);
}

MPI_File driver_open(enum driver driver, const char *path, int mode, MPI_Info hints)
{
    MPI_File file;
    int code = try_open(driver, path, mode, hints, &file);
    return job_mpi(code, drivers[driver].opening) ? file : MPI_FILE_NULL;
}

static void get_hint(MPI_Info info, const char *key, char *value, int capacity)
{
    int found;
    MPI_Info_get(info, key, capacity - 1, value, &found);
    value[found ? capacity - 1 : 0] = '\0';
}

static long get_number(MPI_Info info, const char *key)
{
    char value[32];
    get_hint(info, key, value, sizeof value);
    return strtol(value, NULL, 10);
}

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_served_by(enum driver driver, const char *type)
{
    if (driver == DRIVER_UFS)
        return begins(type, "UFS");
    return begins(type, "OCEANFS") == (driver == DRIVER_OCEANFS);
}

static struct driver_facts get_facts(MPI_File file)
{
    struct driver_facts facts = {0};
    MPI_Info info;

    if (!job_mpi(MPI_File_get_info(file, &info), "get the file's hints"))
        return facts;
    get_hint(info, "romio_filesystem_type", facts.filesystem_type, sizeof facts.filesystem_type);
    facts.cb_nodes = get_number(info, "cb_nodes");
    facts.striping_unit = get_number(info, "striping_unit");
    MPI_Info_free(&info);
    return facts;
}

struct driver_facts driver_confirm(enum driver driver, MPI_File file)
{
    struct driver_facts facts = get_facts(file);

    if (!is_served_by(driver, facts.filesystem_type))
        job_fail("asked for the %s driver, but romio_filesystem_type is \"%s\"; "
                 "ROMIO_FSTYPE_FORCE, oceanfs-run --all or the mount may have chosen another",
                 driver_name(driver), facts.filesystem_type);
    return facts;
}

enum driver driver_stock(const char *directory)
{
    const char *path = scratch_create(directory);
    MPI_File file;
    bool served = false;

    if (try_open(DRIVER_UFS, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS) {
        served = is_served_by(DRIVER_UFS, get_facts(file).filesystem_type);
        job_mpi(MPI_File_close(&file), "close the file");
    }
    scratch_remove();
    return job_max(!served) > 0 ? DRIVER_PLAIN : DRIVER_UFS;
}
