/* Passes liboceanfs and its settings on to spawned ranks, which get the launcher's environment and
 * not their parent's. MPI has no portable way to set a variable, so they are started through env.
 */
#include "face.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENV "/usr/bin/env"

struct launch {
    char *preload;          /* the assignment to LD_PRELOAD */
    char program[PATH_MAX]; /* as env will find it */
    char *arguments[];
};

static void read_key(MPI_Info info, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    if (info == MPI_INFO_NULL)
        return;
#if MPI_VERSION >= 4
    PMPI_Info_get_string(info, key, &(int){MPI_MAX_INFO_VAL + 1}, value, &(int){0});
#else
    PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &(int){0});
#endif
}

static bool runs_from(const char *directory, const char *program)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s", *program == '/' ? "" : directory, program) <
               PATH_MAX &&
           access(path, X_OK) == 0;
}

static bool search(const char *directories, const char *command, const char *start,
                   char program[PATH_MAX])
{
    while (directories && *directories) {
        int length = (int)strcspn(directories, ":");
        if (length > 0 &&
            snprintf(program, PATH_MAX, "%.*s/%s", length, directories, command) < PATH_MAX &&
            runs_from(start, program))
            return true;
        directories += length + (directories[length] == ':');
    }
    return false;
}

/* Looks where launchers do. What is not found is left to the host, which can report it. */
static bool find_program(const char *command, MPI_Info info, char program[PATH_MAX])
{
    char start[MPI_MAX_INFO_VAL + 1] = ".", path[MPI_MAX_INFO_VAL + 1] = "";

    read_key(info, "wdir", start);
    read_key(info, "path", path);
    if (strchr(command, '/'))
        return snprintf(program, PATH_MAX, "%s", command) < PATH_MAX && runs_from(start, program);
    return search(path, command, start, program) ||
           search(getenv("PATH"), command, start, program) || search(".", command, start, program);
}

/* From malloc. A program that was linked with us may spawn one that was not. */
static char *assign_preload(void)
{
    const char *set = getenv("LD_PRELOAD"), *list = set ? set : "", *own = face_own_path();
    char *text;

    return own && asprintf(&text, "LD_PRELOAD=%s %s", list, strstr(list, own) ? "" : own) >= 0
               ? text
               : NULL;
}

static bool is_passed_on(const char *variable)
{
    static const char *const starts[] = {"OCEANFS_", "PNETCDF_HINTS=", "ASAN_OPTIONS="};

    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(variable, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static size_t length_of(char *const *list)
{
    size_t length = 0;

    while (list && list[length])
        length++;
    return length;
}

static void free_launch(struct launch *launch)
{
    if (launch)
        free(launch->preload);
    free(launch);
}

/* NULL if the command is to be spawned as it is. */
static struct launch *new_launch(const char *command, char **arguments, MPI_Info info)
{
    size_t given = length_of(arguments), variables = length_of(environ), count = 0;
    struct launch *launch = calloc(1, sizeof *launch + (variables + given + 3) * sizeof(char *));

    /* env would take a name with an equals sign for a variable. */
    if (!launch || !command || !find_program(command, info, launch->program) ||
        strchr(launch->program, '=') || !(launch->preload = assign_preload())) {
        free_launch(launch);
        return NULL;
    }
    launch->arguments[count++] = launch->preload;
    for (size_t i = 0; i < variables; i++)
        if (is_passed_on(environ[i]))
            launch->arguments[count++] = environ[i];
    launch->arguments[count++] = launch->program;
    for (size_t i = 0; i < given; i++)
        launch->arguments[count++] = arguments[i];
    return launch;
}

/* Only the root's commands mean anything. */
static bool is_root(int root, MPI_Comm comm)
{
    int rank;

    return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

FACE_WRAPS(MPI_Comm_spawn)
int PMPI_Comm_spawn(const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
                    MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[])
{
    struct launch *launch = is_root(root, comm) ? new_launch(command, argv, info) : NULL;
    int code = host_PMPI_Comm_spawn()(launch ? ENV : command, launch ? launch->arguments : argv,
                                      maxprocs, info, root, comm, intercomm, array_of_errcodes);

    free_launch(launch);
    return code;
}

FACE_WRAPS(MPI_Comm_spawn_multiple)
int PMPI_Comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                             const int array_of_maxprocs[], const MPI_Info array_of_info[],
                             int root, MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[])
{
    static char *no_arguments[] = {NULL};
    bool ours = is_root(root, comm) && count > 0 && array_of_commands && array_of_info;
    struct launch **launches = ours ? calloc((size_t)count, sizeof(struct launch *)) : NULL;
    char **commands = ours ? calloc((size_t)count, sizeof *commands) : NULL;
    char ***arguments = ours ? calloc((size_t)count, sizeof *arguments) : NULL;

    ours = launches && commands && arguments;
    for (int i = 0; ours && i < count; i++) {
        char **given = array_of_argv && array_of_argv[i] ? array_of_argv[i] : no_arguments;
        launches[i] = new_launch(array_of_commands[i], given, array_of_info[i]);
        commands[i] = launches[i] ? ENV : array_of_commands[i];
        arguments[i] = launches[i] ? launches[i]->arguments : given;
    }

    int code = host_PMPI_Comm_spawn_multiple()(
        count, ours ? commands : array_of_commands, ours ? arguments : array_of_argv,
        array_of_maxprocs, array_of_info, root, comm, intercomm, array_of_errcodes);
    for (int i = 0; ours && i < count; i++)
        free_launch(launches[i]);
    free(launches);
    free(commands);
    free(arguments);
    return code;
}
