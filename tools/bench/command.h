/* What the command lines of the tools share. All of it works before MPI starts, and
 * notes mistakes with job_misuse(), so that a job reports each once and not once a rank. */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include <getopt.h>

/* The next valid option from getopt_long, or -1. `letters` must start with a colon. */
int command_option(int argc, char **argv, const char *letters, const struct option *words);

/* The one operand left after the options, as an absolute path. */
const char *command_directory(int argc, char **argv);

/* Answers option 'h' with `help` and any other with the version, and exits. */
_Noreturn void command_answer(int option, const char *program, const char *help);

/* All of the above, for a program that has no options of its own. Returns the directory. */
const char *command_plain(int argc, char **argv, const char *program, const char *help);

#endif
