/* What the command lines of the tools share. All of it works before MPI starts, and
 * notes mistakes with job_misuse(), so that a job reports each once and not once a rank. */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include <getopt.h>
#include <stdbool.h>

/* clang-format off */
/* The options that every tool has, and the end of its table. */
#define COMMAND_LAST_OPTIONS \
    {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {NULL, 0, NULL, 0}
/* clang-format on */

struct command {
    const char *program, *help;
    const char *letters; /* as for getopt: they start with a colon, and include h and V */
    const struct option *words;
};

struct hint {
    char *key, *value;
};

/* The next of the tool's own options, or -1 at their end or once a mistake has been noted.
 * Answers --help and --version itself, and then exits. */
int command_option(const struct command *command, int argc, char **argv);

/* The one operand left after the options. Otherwise notes `complaint`, and returns "". */
const char *command_operand(int argc, char **argv, const char *complaint);

/* That operand, as a directory's absolute path. */
const char *command_directory(int argc, char **argv);

/* Cuts white space off both ends, in place. */
char *command_trim(char *text);

/* Cuts KEY=VALUE in two, in place. Notes a mistake, and returns false, if it has no "=". */
bool command_hint(char *text, struct hint *hint);

/* The whole command line of a program that has no options of its own. Returns the directory. */
const char *command_plain(int argc, char **argv, const char *program, const char *help);

#endif
