#define _GNU_SOURCE
#include "command.h"
#include "report/version.h"

#include "job.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void answer(const struct command *command, int option)
{
    if (option == 'h')
        fputs(command->help, stdout);
    else
        printf("%s %s\n", command->program, OFS_VERSION);
    job_finish_early(command->program);
}

int command_option(const struct command *command, int argc, char **argv)
{
    if (job_failed_here())
        return -1;
    int option = getopt_long(argc, argv, command->letters, command->words, NULL);

    if (option == 'h' || option == 'V')
        answer(command, option);
    if (option == ':')
        job_misuse("%s needs a value", argv[optind - 1]);
    else if (option != '?')
        return option;
    else if (optopt == 0 || strncmp(argv[optind - 1], "--", 2) == 0)
        job_misuse("unknown option '%s'", argv[optind - 1]);
    else
        job_misuse("unknown option '-%c'", optopt);
    return -1;
}

const char *command_operand(int argc, char **argv, const char *complaint)
{
    if (optind == argc - 1)
        return argv[optind];
    job_misuse("%s", complaint);
    return "";
}

const char *command_directory(int argc, char **argv)
{
    static char path[PATH_MAX];
    const char *name =
        command_operand(argc, argv, "name one directory, on the file system to measure");

    job_system(realpath(name, path) != NULL, "use the directory", name);
    return path;
}

char *command_trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

bool command_hint(char *text, struct hint *hint)
{
    char *equals = strchr(text, '=');

    if (equals == NULL) {
        job_misuse("--hint takes KEY=VALUE, not '%s'", text);
        return false;
    }
    *equals = '\0';
    *hint = (struct hint){command_trim(text), command_trim(equals + 1)};
    return true;
}

const char *command_plain(int argc, char **argv, const char *program, const char *help)
{
    static const struct option words[] = {COMMAND_LAST_OPTIONS};

    command_option(&(struct command){program, help, ":hV", words}, argc, argv);
    return command_directory(argc, argv);
}
