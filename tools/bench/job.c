#include "job.h"

#include <errno.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const char *program;
    int rank;
    int ranks;
    int status;
    char message[8192];
} job;

static void join(const char *program)
{
    job.program = program;
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
}

void job_start(const char *program)
{
    MPI_Init(NULL, NULL);
    join(program);
}

void job_start_threaded(const char *program)
{
    int level;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    join(program);
    if (level != MPI_THREAD_MULTIPLE)
        job_fail("this MPI library does not give MPI_THREAD_MULTIPLE");
}

static void flush_output(void)
{
    job_system(fflush(stdout) == 0 && !ferror(stdout), "write", "standard output");
}

static void print_failure(void)
{
    fprintf(stderr, "%s: %s\n", job.program, job.message);
    if (job.status == EXIT_USAGE)
        fprintf(stderr, "Try '%s --help'.\n", job.program);
}

void job_finish(void)
{
    flush_output();
    job_check();
    MPI_Finalize();
}

void job_finish_early(const char *program)
{
    job.program = program;
    flush_output();
    if (job_failed_here())
        print_failure();
    exit(job.status);
}

int job_rank(void)
{
    return job.rank;
}

int job_ranks(void)
{
    return job.ranks;
}

static void note(int status, const char *format, va_list arguments)
{
    if (job.status != EXIT_SUCCESS)
        return;
    job.status = status;
    vsnprintf(job.message, sizeof job.message, format, arguments);
}

void job_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(EXIT_FAILURE, format, arguments);
    va_end(arguments);
}

void job_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(EXIT_USAGE, format, arguments);
    va_end(arguments);
}

bool job_system(bool ok, const char *action, const char *path)
{
    if (!ok)
        job_fail("cannot %s %s: %s", action, path, strerror(errno));
    return ok;
}

bool job_mpi(int code, const char *action)
{
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    job_fail("cannot %s: %s", action, text);
    return false;
}

bool job_failed_here(void)
{
    return job.status != EXIT_SUCCESS;
}

bool job_failed(void)
{
    return job_max(job.status) != EXIT_SUCCESS;
}

void job_check(void)
{
    int speaker = job.status == EXIT_SUCCESS ? job.ranks : job.rank;
    MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (speaker == job.ranks)
        return;

    if (speaker == job.rank)
        print_failure();
    MPI_Bcast(&job.status, 1, MPI_INT, speaker, MPI_COMM_WORLD);
    MPI_Finalize();
    exit(job.status);
}

void *job_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count > 0 ? count : 1, item_bytes);
    if (memory == NULL)
        job_fail("rank %d cannot allocate %zu bytes", job.rank, count * item_bytes);
    job_check();
    return memory;
}

double job_max(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}
