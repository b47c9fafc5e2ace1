#define _GNU_SOURCE
#include "expect.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_PRINTED = 3,
    WATCHDOG_SECONDS = 100
};

MPI_Comm world = MPI_COMM_WORLD;
int rank, ranks;
static atomic_int failures;
static char context[2000];

void fail_at(const char *file, int line, const char *format, ...)
{
    char text[MPI_MAX_ERROR_STRING + 1000];
    va_list arguments;
    if (failures++ >= MOST_PRINTED)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("%s:%d: rank %d of %d, %s: %s\n", basename(file), line, rank, ranks, context, text);
    fflush(stdout);
}

bool expect_within(const char *file, int line, const char *what, long long got, long long least,
                   const long long *most)
{
    if (got >= least && got <= (most ? *most : least))
        return true;
    if (most)
        fail_at(file, line, "%s is %lld, want %lld to %lld", what, got, least, *most);
    else
        fail_at(file, line, "%s is %lld, want %lld", what, got, least);
    return false;
}

bool expect_text(const char *file, int line, const char *what, const char *got, const char *want)
{
    if (strcmp(got, want) == 0)
        return true;
    fail_at(file, line, "%s is \"%s\", want \"%s\"", what, got, want);
    return false;
}

static const char *describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    int length = 0;
    return MPI_Error_string(code, text, &length) == MPI_SUCCESS ? text : "(not an error code)";
}

bool expect_class(const char *file, int line, const char *what, int code, int class)
{
    char got[MPI_MAX_ERROR_STRING], want[MPI_MAX_ERROR_STRING];
    if (class_of(code) == class)
        return true;
    fail_at(file, line, "%s gave class %d (%s), want %d (%s)", what, class_of(code),
            describe(code, got), class, describe(class, want));
    return false;
}

bool expect_message(const char *file, int line, int code, const char *part)
{
    char room[MPI_MAX_ERROR_STRING];
    const char *message = describe(code, room);
    if (strcasestr(message, part))
        return true;
    fail_at(file, line, "the message \"%s\" lacks \"%s\"", message, part);
    return false;
}

static void report_hang(int signal_number)
{
    static const char ending[] = ": hangs\n";
    bool told = write(STDOUT_FILENO, context, strlen(context)) >= 0 &&
                write(STDOUT_FILENO, ending, sizeof ending - 1) >= 0;
    _exit(told ? 1 : signal_number);
}

void set_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    REQUIRE(signal(SIGALRM, report_hang) != SIG_ERR);
    const char *seconds = getenv("TEST_WATCHDOG");
    alarm(seconds ? (unsigned)strtoul(seconds, NULL, 10) : WATCHDOG_SECONDS);
}

bool anyone_failed(void)
{
    return over_ranks(MPI_MAX, failures) > 0;
}

void clear_failures(void)
{
    failures = 0;
}

void give_up(const char *what)
{
    printf("rank %d, %s: set-up failed: %s (%s)\n", rank, context, what, strerror(errno));
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, 2);
    abort();
}

void *allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes);
    REQUIRE(memory != NULL);
    return memory;
}

void format_into(char *text, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, room, format, arguments);
    va_end(arguments);
    REQUIRE(length >= 0 && (size_t)length < room);
}

int class_of(int code)
{
    int class = code;
    MPI_Error_class(code, &class);
    return class;
}

long long bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = -1;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes;
}

long long over_ranks(MPI_Op op, long long value)
{
    long long result = 0;
    REQUIRE(MPI_Allreduce(&value, &result, 1, MPI_LONG_LONG, op, world) == MPI_SUCCESS);
    return result;
}

long status_kib(const char *field)
{
    char line[200];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status != NULL);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtol(line + strlen(field), NULL, 10);
    REQUIRE(fclose(status) == 0 && kib >= 0);
    return kib;
}

void barrier(void)
{
    REQUIRE(MPI_Barrier(world) == MPI_SUCCESS);
}
