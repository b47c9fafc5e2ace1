/* The unit tests' common parts: seeded randomness, and random layouts with a brute-force twin. */
#ifndef UNIT_H
#define UNIT_H

#include "layout/walk.h"

#include <CUnit/CUnit.h>

#define EXT4 0xEF53 /* its statfs type */

/* Ends the test at the first difference, naming the trial's seed. */
#define EXPECT(got, want)                                                                          \
    do {                                                                                           \
        if (!same((int64_t)(got), (int64_t)(want), #got, __FILE__, __LINE__))                      \
            return;                                                                                \
    } while (0)

bool same(int64_t got, int64_t want, const char *text, const char *file, int line);

/* Says why the running test cannot be made here. */
void skip_test(const char *reason);

/* Runs a trial once for each seed, and stops at the first that fails. */
void for_seeds(int count, void (*trial)(void));
int64_t between(int64_t least, int64_t most);

enum {
    MOST_BYTES = 6000,
    PATH_BYTES = 1024
};

/* A new one under TMPDIR, for the caller to remove. */
bool make_directory(char path[PATH_BYTES]);

/* A count to compare with an earlier one. */
int open_descriptors(void);

/* Prints a line for each test in the form of test/run, and returns how many failed. */
int run_suite(const char *name, const CU_TestInfo *tests);

/* A pattern, and the offset of each of its bytes as worked out one by one. */
struct model {
    struct ofs_layout *layout;
    struct ofs_pattern pattern;
    int64_t offsets[MOST_BYTES];
    struct ofs_range span; /* starts at 0 or later */
};

/* Selects `bytes` (1 to MOST_BYTES), all in multiples of `grain`. The layout lasts until the next
 * call with the same model, which must start out zero. */
void random_model(struct model *model, bool ascending, int64_t bytes, int64_t grain);

#endif
