#include "selection.h"
#include "../hints/environment.h"
#include "../storage/fs/table.h"
#include "../storage/path.h"
#include "../util/notice.h"
#include "../util/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What a rank has to say. The ranks OR them. */
enum {
    ASKS = 1 << 0,
    NAMES_OTHER = 1 << 1, /* by a prefix */
    DECLINES = 1 << 2,    /* so the mount does not count */
    SEES_MOUNT = 1 << 3,
    NO_MEMORY = 1 << 4,
    NO_VOTE = 1 << 5, /* MPI failed */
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
    if (rules.force == OFS_FORCED_OURS)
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

/* Other files' nonblocking calls go on meanwhile, since a rank may be waiting for one before it
 * gets here. */
static int vote(MPI_Comm comm, int says)
{
    MPI_Request request;
    int code = PMPI_Iallreduce(MPI_IN_PLACE, &says, 1, MPI_INT, MPI_BOR, comm, &request);

    return code == MPI_SUCCESS && ofs_await(&request) == MPI_SUCCESS ? says : NO_VOTE;
}

static struct ofs_selection conclude(const char *name, int said)
{
    const char *prefix = starts_with(name, OFS_PREFIX) ? OFS_PREFIX : ofs_other_prefix(name);
    ofs_error error = OFS_OK;

    if (said & (NO_MEMORY | NO_VOTE))
        error = ofs_fail(said & NO_MEMORY ? OFS_E_MEMORY : OFS_E_MPI);
    else if (said & ASKS && said & NAMES_OTHER)
        error = ofs_fail(OFS_E_OTHER_DRIVER);
    return (struct ofs_selection){error || said & ASKS || said == SEES_MOUNT, error,
                                  prefix ? name + strlen(prefix) : name};
}

struct ofs_selection ofs_select_alone(const char *name, struct ofs_rules rules)
{
    int says = say(name, rules);

    return conclude(name, says ? says : say_of_mount(name));
}

struct ofs_selection ofs_select(MPI_Comm comm, const char *name, struct ofs_rules rules)
{
    int inter, rank, size;

    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter ||
        PMPI_Comm_rank(comm, &rank) != MPI_SUCCESS || PMPI_Comm_size(comm, &size) != MPI_SUCCESS)
        return (struct ofs_selection){0};
    if (size == 1)
        return ofs_select_alone(name, rules);

    int says = say(name, rules);
    int said = vote(comm, says || rank > 0 ? says : say_of_mount(name));
    /* Another host may reach the same files through NFS, whose cache needs other rules. */
    if (said == SEES_MOUNT)
        said = vote(comm, rank > 0 ? say_of_mount(name) : SEES_MOUNT);
    return conclude(name, said);
}
