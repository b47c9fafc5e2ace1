#define _GNU_SOURCE
#include "command.h"

#include "job.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int command_option(int argc, char **argv, const char *letters, const struct option *words)
{
    int option = getopt_long(argc, argv, letters, words, NULL);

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

const char *command_directory(int argc, char **argv)
{
    static char path[PATH_MAX];

    if (optind != argc - 1)
        job_misuse("name one directory, on the file system to measure");
    else
        job_system(realpath(argv[optind], path) != NULL, "use the directory", argv[optind]);
    return path;
}

void command_answer(int option, const char *program, const char *help)
{
    int printed = option == 'h' ? printf("%s", help) : printf("%s %s\n", program, PACKAGE_VERSION);
    if (printed > 0 && fflush(stdout) == 0)
        exit(EXIT_SUCCESS);
    perror("standard output");
    exit(EXIT_FAILURE);
}

const char *command_plain(int argc, char **argv, const char *program, const char *help)
{
    static const struct option words[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {NULL, 0, NULL, 0},
    };
    int option = command_option(argc, argv, ":hV", words);

    if (option != -1)
        command_answer(option, program, help);
    return command_directory(argc, argv);
}
