/* One timed, checked run of a pattern through one driver.
 *
 * Every trial gets a file of its own, prepared alike whatever the driver, with new content and new
 * datatypes. The clock covers set_view and the data calls, but not open, and close only on request.
 * A wrong byte in the file or in memory ends the job. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "driver.h"
#include "pattern.h"

enum {
    TRIAL_PAGE_BYTES = 4096,
    TRIAL_USUAL_OFFSET = 16, /* of a large array from glibc's malloc */
};

enum mode {
    MODE_BLOCKING,
    MODE_NONBLOCKING,
    MODE_SPLIT /* independent calls have no such form, and stay blocking */
};

/* Ends with NULL. */
extern const char *const trial_mode_names[];

struct conditions {
    const char *directory;
    MPI_Info hints;
    enum mode mode;
    bool overwrite;    /* writes replace data in place, and do not extend an empty file */
    bool sync;         /* the time of a write includes a sync */
    bool close;        /* the time of a write or read includes the close */
    int buffer_offset; /* within a page */
};

struct trial {
    const struct conditions *conditions;
    const struct pattern *pattern; /* ACTION_POSIX exactly when the driver is DRIVER_POSIX */
    enum driver driver;
    bool writing;
    bool watch_memory; /* slows the trial down */
    double pause;      /* seconds without MPI, between starting the calls and completing them */
};

struct outcome {
    double seconds;     /* of the slowest rank */
    double extra_bytes; /* of the hungriest rank, from open to close; NAN if not measured */
    struct driver_facts facts;
};

/* Collective. */
struct outcome trial_run(const struct trial *trial);

#endif
