#include "selection.h"
#include "../hints/environment.h"
#include "../host/caller.h"
#include "../storage/fs/table.h"
#include "../storage/path.h"
#include "../util/notice.h"
#include "../util/parse.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a rank has to say. The ranks OR them. */
enum {
    ASKS = 1 << 0,
    NAMES_OTHER = 1 << 1, /* by a prefix */
    DECLINES = 1 << 2,    /* so the mount does not count */
    SEES_MOUNT = 1 << 3,
    NO_MEMORY = 1 << 4,
    NO_VOTE = 1 << 5, /* MPI failed */
    WOULD_CLOBBER = 1 << 6,
    MODES_DIFFER = 1 << 7,
};

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

const char *ofs_other_prefix(const char *name)
{
    static const char *const prefixes[] = {
        "ufs:",    "nfs:",  "xfs:",    "pvfs2:", "gpfs:",   "panfs:",
        "lustre:", "daos:", "testfs:", "ime:",   "quobyte:"};

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(name, prefixes[i]))
            return prefixes[i];
    return NULL;
}

enum ofs_force ofs_force(void)
{
    const char *value = getenv(OFS_FORCE);
    char copy[32];

    (void)snprintf(copy, sizeof copy, "%s", value ? value : "");
    const char *word = ofs_trim(copy);
    if (starts_with(word, OFS_PREFIX) || strcasecmp(word, "oceanfs") == 0)
        return OFS_FORCED_OURS;
    return ofs_other_prefix(value) ? OFS_FORCED_OTHER : OFS_NOT_FORCED;
}

static bool takes_all(void)
{
    const char *value = getenv("OCEANFS_ALL");
    int choice = value && *value ? ofs_parse_switch(value) : OFS_DISABLE;
    char text[160];

    if (choice < 0) {
        (void)snprintf(text, sizeof text, "OCEANFS_ALL=\"%.60s\" is not true or false; using false",
                       value);
        ofs_notice(false, NULL, text);
    }
    return choice == OFS_ENABLE;
}

/* Nothing, if OCEANFS_FILES has no glob. */
static int say_by_globs(const char *name)
{
    const char *globs = getenv("OCEANFS_FILES");

    if (!globs)
        return 0;

    char *copy = strdup(globs), *path = ofs_absolute_path(name);
    int says = copy && path ? 0 : NO_MEMORY;
    for (char *rest = says ? NULL : ofs_trim(copy); rest && says != ASKS;) {
        const char *glob = ofs_trim(strsep(&rest, ","));
        if (*glob)
            says = ofs_glob_matches(glob, name, path) ? ASKS : DECLINES;
    }
    free(copy);
    free(path);
    return says;
}

static int say(const char *name, struct ofs_rules rules)
{
    if (rules.force_beats_prefix && rules.force == OFS_FORCED_OURS)
        return ASKS;
    if (starts_with(name, OFS_PREFIX))
        return rules.force_beats_prefix && rules.force == OFS_FORCED_OTHER ? DECLINES : ASKS;
    if (ofs_other_prefix(name))
        return NAMES_OTHER;
    if (rules.force == OFS_FORCED_OURS || rules.had_prefix)
        return ASKS;

    int by_globs = name ? say_by_globs(name) : 0;
    if (by_globs)
        return by_globs;
    if (takes_all())
        return ASKS;
    return rules.force == OFS_FORCED_OTHER ? DECLINES : 0;
}

static int say_of_mount(const char *name)
{
    int64_t type;

    if (!name || ofs_path_type(name, &type))
        return 0;
    return ofs_is_oceanfs(type) ? SEES_MOUNT : DECLINES;
}

static bool is_netcdf(const char *path, off_t bytes)
{
    const off_t empty_header_bytes = 32;
    char magic[4];
    int fd = bytes < empty_header_bytes ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool classic = read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, "CDF", 3) == 0 &&
                   magic[3] <= 5;
    close(fd);
    return classic;
}

/* PnetCDF looks for a file itself, under a name that still has our prefix. It finds none, and then
 * creates it in this mode, even under NC_NOCLOBBER. Only the file's format shows a copy of PnetCDF
 * that is linked into the program. */
static int say_of_pnetcdf(const char *name, int amode)
{
    struct stat status;

    if (amode != (MPI_MODE_RDWR | MPI_MODE_CREATE) || !starts_with(name, OFS_PREFIX))
        return 0;

    const char *path = name + strlen(OFS_PREFIX);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        !(is_netcdf(path, status.st_size) || ofs_called_from("/libpnetcdf")))
        return 0;

    /* PnetCDF drops the error's text. */
    char text[OFS_MESSAGE_BYTES];
    ofs_error_message(ofs_fail(OFS_E_PREFIXED_NETCDF), path, text);
    ofs_notice(false, NULL, text);
    return WOULD_CLOBBER;
}

/* Other files' nonblocking calls go on meanwhile, since a rank may be waiting for one before it
 * gets here. */
static int vote(MPI_Comm comm, int says, int amode, struct ofs_rules rules)
{
    MPI_Request request;
    double began = ofs_now();
    int all[] = {says, amode, ~amode};
    int done = false,
        code = PMPI_Iallreduce(MPI_IN_PLACE, all, 3, MPI_INT, MPI_BOR, comm, &request);

    while (code == MPI_SUCCESS && !done) {
        code = PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
        ofs_progress();
        ofs_give_way();
        if (!done && rules.waiting)
            rules.waiting(ofs_now() - began);
    }
    return code == MPI_SUCCESS ? all[0] | (all[1] & all[2] ? MODES_DIFFER : 0) : NO_VOTE;
}

static bool sees_mount(int said)
{
    return (said & ~MODES_DIFFER) == SEES_MOUNT;
}

static struct ofs_selection conclude(const char *name, int said)
{
    const char *prefix = starts_with(name, OFS_PREFIX) ? OFS_PREFIX : ofs_other_prefix(name);
    ofs_error error = OFS_OK;

    if (said & (NO_MEMORY | NO_VOTE))
        error = ofs_fail(said & NO_MEMORY ? OFS_E_MEMORY : OFS_E_MPI);
    else if (said & ASKS && said & NAMES_OTHER)
        error = ofs_fail(OFS_E_OTHER_DRIVER);
    else if (said & WOULD_CLOBBER)
        error = ofs_fail(OFS_E_PREFIXED_NETCDF);
    return (struct ofs_selection){error || said & ASKS || sees_mount(said), error,
                                  prefix ? name + strlen(prefix) : name, !(said & MODES_DIFFER)};
}

struct ofs_selection ofs_select_alone(const char *name, struct ofs_rules rules)
{
    int says = say(name, rules);

    return conclude(name, says ? says : say_of_mount(name));
}

struct ofs_selection ofs_select(MPI_Comm comm, const char *name, int amode, struct ofs_rules rules)
{
    int inter, rank, size;

    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter ||
        PMPI_Comm_rank(comm, &rank) != MPI_SUCCESS || PMPI_Comm_size(comm, &size) != MPI_SUCCESS)
        return (struct ofs_selection){0};

    int says = say(name, rules);
    if (rank == 0 && says == ASKS)
        says |= say_of_pnetcdf(name, amode);
    if (rank == 0 && !says)
        says = say_of_mount(name);
    if (size == 1)
        return conclude(name, says);

    int said = vote(comm, says, amode, rules);
    /* Another host may reach the same files through NFS, whose cache needs other rules. */
    if (sees_mount(said))
        said = vote(comm, rank > 0 ? say_of_mount(name) : SEES_MOUNT, amode, rules);
    return conclude(name, said);
}
