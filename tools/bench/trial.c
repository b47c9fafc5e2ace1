#define _GNU_SOURCE
#include "trial.h"

#include "content.h"
#include "job.h"
#include "memory.h"
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

const char *const trial_mode_names[] = {"blocking", "nonblocking", "split", NULL};

struct run {
    struct trial trial;
    char label[64];
    const char *path;
    unsigned char *buffer;
    struct pattern_types *types; /* one set for each set_view */
    int64_t views;
    MPI_Request *requests; /* NULL unless the calls are nonblocking */
    struct outcome outcome;
};

static double start_clock(void)
{
    job_check();
    return MPI_Wtime();
}

static void time_posix(struct run *run)
{
    const struct trial *trial = &run->trial;
    int fd = scratch_open(trial->writing ? O_RDWR : O_RDONLY);

    double start = start_clock();
    scratch_move(fd, trial->writing, run->buffer, pattern_offset(trial->pattern, 0),
                 trial->pattern->data_bytes);
    if (trial->writing && trial->conditions->sync)
        scratch_sync(fd);
    double moved = MPI_Wtime();
    scratch_close(fd);
    run->outcome.seconds = (trial->conditions->close ? MPI_Wtime() : moved) - start;
}

static MPI_File open_file(const struct run *run)
{
    const struct trial *trial = &run->trial;
    return driver_open(trial->driver, run->path, trial->writing ? MPI_MODE_RDWR : MPI_MODE_RDONLY,
                       trial->conditions->hints);
}

static void close_file(MPI_File file)
{
    if (file != MPI_FILE_NULL)
        job_mpi(MPI_File_close(&file), "close the file");
}

static void set_views(const struct run *run, MPI_File file)
{
    for (const struct pattern_types *t = run->types; t < run->types + run->views; t++)
        job_mpi(MPI_File_set_view(file, t->displacement, t->etype, t->filetype, "native",
                                  MPI_INFO_NULL),
                "set the view");
}

static bool is_split(const struct run *run)
{
    return run->trial.conditions->mode == MODE_SPLIT &&
           run->trial.pattern->kind->action == ACTION_COLLECTIVE;
}

static int start_call(const struct run *run, MPI_File file, MPI_Offset offset, void *buffer,
                      MPI_Request *request)
{
    const bool collective = run->trial.pattern->kind->action == ACTION_COLLECTIVE;
    const bool writing = run->trial.writing;
    const int count = run->types->count;
    MPI_Datatype type = run->types->memtype;
    MPI_Status status;

    if (is_split(run))
        return writing ? MPI_File_write_at_all_begin(file, offset, buffer, count, type)
                       : MPI_File_read_at_all_begin(file, offset, buffer, count, type);
    if (request && writing)
        return (collective ? MPI_File_iwrite_at_all : MPI_File_iwrite_at)(file, offset, buffer,
                                                                          count, type, request);
    if (request)
        return (collective ? MPI_File_iread_at_all : MPI_File_iread_at)(file, offset, buffer, count,
                                                                        type, request);
    if (writing)
        return (collective ? MPI_File_write_at_all : MPI_File_write_at)(file, offset, buffer, count,
                                                                        type, &status);
    return (collective ? MPI_File_read_at_all : MPI_File_read_at)(file, offset, buffer, count, type,
                                                                  &status);
}

/* Sleeping stands for computing, and leaves the cores to the I/O. */
static void pause_for(double seconds)
{
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};

    while (seconds > 0 && nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static void move_data(const struct run *run, MPI_File file)
{
    const struct pattern *pattern = run->trial.pattern;
    const bool by_offset =
        pattern->kind->shape == SHAPE_REGION || pattern->kind->shape == SHAPE_CALLS;
    MPI_Status status;

    for (int64_t i = 0; i < pattern->calls; i++) {
        void *buffer = run->buffer + i * pattern->piece_bytes;
        if (run->requests)
            run->requests[i] = MPI_REQUEST_NULL;
        bool started = job_mpi(start_call(run, file, by_offset ? pattern_offset(pattern, i) : 0,
                                          buffer, run->requests ? &run->requests[i] : NULL),
                               run->label);
        if (i == pattern->calls - 1)
            pause_for(run->trial.pause);
        if (started && is_split(run))
            job_mpi(run->trial.writing ? MPI_File_write_at_all_end(file, buffer, &status)
                                       : MPI_File_read_at_all_end(file, buffer, &status),
                    run->label);
    }
    for (int64_t i = 0; run->requests && i < pattern->calls; i++)
        job_mpi(MPI_Wait(&run->requests[i], &status), run->label);
    if (run->trial.writing && run->trial.conditions->sync)
        job_mpi(MPI_File_sync(file), "sync the file");
}

/* With no data to check, asks where the last view puts the last row. */
static void verify_view(const struct run *run, MPI_File file)
{
    const struct pattern *pattern = run->trial.pattern;
    const int64_t row = pattern->pieces - 1;
    MPI_Offset found;

    if (job_mpi(MPI_File_get_byte_offset(file, row * pattern->cells, &found), "query the view") &&
        found != pattern_offset(pattern, row))
        job_fail("%s: wrong view: the last row is at byte %" PRId64 ", not %" PRId64, run->label,
                 (int64_t)found, pattern_offset(pattern, row));
}

static void time_mpi(struct run *run)
{
    const struct pattern *pattern = run->trial.pattern;
    const enum action action = pattern->kind->action;
    MPI_File file = open_file(run);

    job_check();
    run->outcome.facts = driver_confirm(run->trial.driver, file);
    if (job_failed()) /* Some libraries complain of a file open at the end. */
        close_file(file);

    double start = start_clock();
    if (action == ACTION_OPEN) {
        for (int64_t i = 0; i < pattern->calls; i++) {
            close_file(file);
            file = open_file(run);
        }
    } else {
        set_views(run, file);
        if (action != ACTION_VIEW)
            move_data(run, file);
    }
    double moved = MPI_Wtime();

    if (action == ACTION_VIEW)
        verify_view(run, file);
    close_file(file);
    bool close_counts = run->trial.conditions->close && pattern_moves_data(pattern);
    run->outcome.seconds = (close_counts ? MPI_Wtime() : moved) - start;
}

static void measure(struct run *run)
{
    const struct pattern *pattern = run->trial.pattern;

    run->views = pattern->kind->action == ACTION_VIEW ? pattern->calls : 1;
    run->types = job_allocate((size_t)run->views, sizeof *run->types);
    for (int64_t i = 0; i < run->views; i++)
        run->types[i] = pattern_types_create(pattern);
    if (run->trial.conditions->mode == MODE_NONBLOCKING)
        run->requests = job_allocate((size_t)pattern->calls, sizeof(MPI_Request));

    int64_t baseline = run->trial.watch_memory ? memory_watch() : -1;
    MPI_Pcontrol(1);
    if (run->trial.driver == DRIVER_POSIX)
        time_posix(run);
    else
        time_mpi(run);
    MPI_Pcontrol(0);
    double extra = memory_extra_bytes(baseline);

    for (int64_t i = 0; i < run->views; i++)
        pattern_types_free(&run->types[i]);
    free(run->types);
    free(run->requests);
    job_check();
    run->outcome.seconds = job_max(run->outcome.seconds);
    run->outcome.extra_bytes = job_max(isnan(extra)) > 0 ? NAN : job_max(extra);
}

static bool is_hole(const void *pattern, int64_t offset)
{
    return pattern_has_hole(pattern, offset);
}

static void run_write(struct run *run, unsigned generation)
{
    const struct pattern *pattern = run->trial.pattern;
    struct holes holes = {is_hole, pattern, pattern->piece_bytes, HOLES_OLD};

    if (!run->trial.conditions->overwrite)
        holes.content = run->trial.driver == DRIVER_OCEANFS ? HOLES_ZERO : HOLES_ANY;
    else
        scratch_fill(pattern->file_bytes, generation - 1, run->trial.conditions->sync);
    pattern_fill(pattern, run->buffer, generation);
    measure(run);
    scratch_verify(pattern->file_bytes, generation, run->label,
                   pattern->kind->shape == SHAPE_LAND ? &holes : NULL);
}

static void run_read(struct run *run, unsigned generation)
{
    const struct pattern *pattern = run->trial.pattern;

    scratch_fill(pattern->file_bytes, generation, run->trial.conditions->sync);
    memset(run->buffer, CONTENT_FILLER, (size_t)pattern->buffer_bytes);
    measure(run);

    unsigned char *expected = job_allocate((size_t)pattern->buffer_bytes, 1);
    pattern_fill(pattern, expected, generation);
    int64_t at = content_mismatch(run->buffer, expected, pattern->buffer_bytes);
    if (at >= 0)
        job_fail("%s: wrong data: byte %" PRId64 " of rank %d's buffer is 0x%02x, not 0x%02x",
                 run->label, at, job_rank(), run->buffer[at], expected[at]);
    free(expected);
}

/* Where in a page the buffer starts. That can change the speed of the kernel's copy threefold, so
 * it is not left to the state of the heap. The limit's is in step with the file, which is fastest.
 */
static int64_t buffer_offset(const struct trial *trial)
{
    return trial->driver == DRIVER_POSIX ? pattern_offset(trial->pattern, 0) % TRIAL_PAGE_BYTES
                                         : trial->conditions->buffer_offset;
}

struct outcome trial_run(const struct trial *trial)
{
    static unsigned generation;
    struct run run = {.trial = *trial};
    size_t mapped_bytes = (size_t)trial->pattern->buffer_bytes + TRIAL_PAGE_BYTES;
    unsigned char *pages =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    snprintf(run.label, sizeof run.label, "%s %s through %s", trial->writing ? "write" : "read",
             trial->pattern->name, driver_name(trial->driver));
    job_system(pages != MAP_FAILED, "allocate", "the buffer");
    job_check();
    run.buffer = pages + buffer_offset(trial);
    /* Preparing and checking the file are none of a profiler's business, or a storage model's. */
    MPI_Pcontrol(0);
    run.path = scratch_create(trial->conditions->directory);
    generation++;
    if (!pattern_moves_data(trial->pattern))
        measure(&run);
    else if (trial->writing)
        run_write(&run, generation);
    else
        run_read(&run, generation);
    job_system(munmap(pages, mapped_bytes) == 0, "free", "the buffer");
    scratch_remove();
    MPI_Pcontrol(1);
    return run.outcome;
}
