/* The file that a trial works on, made and checked with plain POSIX calls and never with the
 * driver under test.
 *
 * There is one at a time. Each has a new name, so that no host remembers an earlier one, and is
 * removed also when the job fails or is interrupted. */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <stdbool.h>
#include <stdint.h>

/* Collective. Makes an empty file in `directory`, and returns its path. */
const char *scratch_create(const char *directory);

/* Collective. Gives the file `bytes` of content, a multiple of the number of ranks. */
void scratch_fill(int64_t bytes, unsigned generation, bool sync);

/* Cells of the file that were not written. */
struct holes {
    bool (*is_at)(const void *state, int64_t offset);
    const void *state;
    int64_t cell_bytes;
    enum {
        HOLES_OLD,
        HOLES_ZERO,
        HOLES_ANY /* as MPI allows in a new file */
    } content;
};

/* Collective. Ends the job, blaming `writer`, unless the file holds exactly that content. */
void scratch_verify(int64_t bytes, unsigned generation, const char *writer,
                    const struct holes *holes /* or NULL */);

/* Collective. */
void scratch_remove(void);

/* Opens the file, or notes a failure and returns -1, which the functions below pass over. */
int scratch_open(int flags);
void scratch_close(int fd);
void scratch_sync(int fd);

/* Writes or reads one range in calls of 1 MiB, and notes any failure. */
void scratch_move(int fd, bool writing, unsigned char *buffer, int64_t offset, int64_t bytes);

#endif
