/* What a test file holds: each byte is a function of its offset and a generation number.
 *
 * Every content byte is odd, so it never equals a hole or CONTENT_FILLER, and differs from the
 * byte at its offset in each of the 127 generations before. A byte left unwritten always shows. */
#ifndef BENCH_CONTENT_H
#define BENCH_CONTENT_H

#include <stdint.h>

enum {
    CONTENT_FILLER = 0xee
};

/* Stores the content of the file range [offset, offset + bytes) at `to`. */
void content_fill(unsigned char *to, int64_t offset, int64_t bytes, unsigned generation);

/* The index of the first byte that differs, or -1. */
int64_t content_mismatch(const unsigned char *found, const unsigned char *expected, int64_t bytes);

/* 64 well-mixed bits that depend only on `index`. */
uint64_t content_random(uint64_t index);

#endif
