/*
 * Runs a program's cases, on any number of ranks:
 *
 *   PROGRAM DIRECTORY [CASE...]
 *
 * Rank 0 prints "ok CASE", "FAIL CASE" or "skip CASE: reason".  The variables it reads:
 *
 *   TEST_PREFIX   put before file names; "oceanfs:" unless set.  "ufs:" tries the tests on ROMIO.
 *   TEST_FACE     "preload" when the driver is liboceanfs
 *   TEST_LONG     1 for the long form of each case
 *   TEST_THREADS  1 to ask for MPI_THREAD_MULTIPLE
 *   TEST_MOST_RANKS   so many ranks run the cases, from as many nodes as can be. Only for programs
 *                 that use `world` throughout
 *
 * Every file opened here is checked to be the driver's.  Hosts may have separate caches, so each
 * file has a fresh name, and a case looks at another rank's data only after a close or a sync.
 */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "expect.h"

enum sweep {
    ONCE,
    EACH_TUNING,     /* with each set of hints in harness.c */
    EACH_COLLECTIVE, /* and with each collective way in ways.h */
    EACH_WAY,        /* and with the independent ways too */
    ON_REQUEST,      /* once, and only when named */
};

struct test_case {
    const char *name;
    void (*run)(void);
    enum sweep sweep;
    int least_ranks;
};

/* clang-format off */
#define CASE(function, sweep, least_ranks) {#function, function, sweep, least_ranks}
/* clang-format on */

/* The whole of main. */
int run_cases(int argc, char **argv, const struct test_case *cases, int count);

/* Marks the running case as skipped.  Rank 0's call counts. */
void skip_case(const char *reason);

long setting(const char *variable, long otherwise);
bool long_run(void);
bool preloaded(void);
bool threads_allowed(void);
int nodes(void);

/* False for liboceanfs on MPICH across nodes if a variable forbids it threads. Each rank then does
 * its own part of a nonblocking collective. */
bool collectives_progress(void);

/* Whether every rank hears of one rank's failure in the current way. */
bool errors_are_agreed(void);

/* The current file as MPI and as POSIX name it, and the last part of that name. */
extern char mpi_path[], posix_path[];
const char *file_name(void);

/* Removes the current file and moves to a name never used before.  Collective. */
void next_file(void);

/* Hints are written "key=value;key=value".  The caller frees the result. */
MPI_Info make_info(const char *hints);

/* The value in force, or "" if there is none.  It lasts until this thread's next call. */
const char *hint_of(MPI_File fh, const char *key);
bool is_ours(MPI_File fh);
void expect_driver(MPI_File fh);

/* Opens with the sweep's hints and then `hints`. */
int try_open(MPI_Comm comm, const char *path, int mode, const char *hints, MPI_File *fh);

/* The same for an open that must succeed; open_file takes the current file on all ranks. */
MPI_File open_on(MPI_Comm comm, const char *path, int mode, const char *hints);
MPI_File open_file(int mode, const char *hints);

/* Makes every rank's writes visible to every other.  Collective. */
void sync_all(MPI_File fh);

#endif
