/* The peak resident memory that a stretch of this process's run adds, private and shared.
 *
 * A shared segment counts when touched, even if it was mapped and filled earlier. The price is a
 * fault for each such page, so a watched stretch should not also be timed. Needs Linux's /proc. */
#ifndef BENCH_MEMORY_H
#define BENCH_MEMORY_H

#include <stdint.h>

/* Starts the stretch. Returns the bytes resident now, or -1 if the system will not tell. */
int64_t memory_watch(void);

/* The peak since memory_watch() returned `baseline`, less that; NAN if unknown. */
double memory_extra_bytes(int64_t baseline);

#endif
