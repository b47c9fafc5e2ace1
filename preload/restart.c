/* Starting the program again, which is the only way to change the order of its libraries. */
#include "face.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Holds the user's own LD_PRELOAD across the new start. */
#define SAVED "OCEANFS_SAVED_LD_PRELOAD"

static char **arguments, directory[PATH_MAX];
static int input_bytes;

static int waiting_input(void)
{
    int bytes;

    return ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 ? bytes : 0;
}

__attribute__((constructor(101))) static void note_start(int argc, char **argv)
{
    (void)argc;
    arguments = argv;
    input_bytes = waiting_input();
    if (!getcwd(directory, sizeof directory))
        *directory = '\0';
}

const char *face_users_preload(void)
{
    const char *list = getenv(SAVED) ? getenv(SAVED) : getenv("LD_PRELOAD");

    return list ? list : "";
}

/* What the program has read of its input would be lost, and may have been its script. */
bool face_can_restart(void)
{
    return !getauxval(AT_SECURE) && waiting_input() >= input_bytes;
}

void face_restart(const char *preload, bool for_good)
{
    char *program = realpath("/proc/self/exe", NULL);

    if (program && face_can_restart() && (!*directory || chdir(directory) == 0) &&
        (for_good ? unsetenv(SAVED) : setenv(SAVED, face_users_preload(), 1)) == 0 &&
        setenv("LD_PRELOAD", preload, 1) == 0)
        execv(program, arguments);
    free(program);
}

void face_restore_preload(void)
{
    const char *list = getenv(SAVED);

    if (!list)
        return;
    (void)(*list ? setenv("LD_PRELOAD", list, 1) : unsetenv("LD_PRELOAD"));
    (void)unsetenv(SAVED);
}
