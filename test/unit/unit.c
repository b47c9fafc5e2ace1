#define _GNU_SOURCE
#include "unit.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t state;
static int seed;
static const char *skipped_for;

bool same(int64_t got, int64_t want, const char *text, const char *file, int line)
{
    if (got != want)
        printf("    %s:%d: %s is %" PRId64 ", not %" PRId64 " (seed %d)\n", file, line, text, got,
               want, seed);
    return CU_assertImplementation(got == want, (unsigned)line, text, file, "", CU_FALSE);
}

void skip_test(const char *reason)
{
    skipped_for = reason;
}

void for_seeds(int count, void (*trial)(void))
{
    for (seed = 1; seed <= count && CU_get_number_of_failures() == 0; seed++) {
        state = (uint64_t)seed * 0x9E3779B97F4A7C15;
        trial();
    }
    seed = 0;
}

int64_t between(int64_t least, int64_t most)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return least + (int64_t)((state >> 1) % (uint64_t)(most - least + 1));
}

bool make_directory(char path[PATH_BYTES])
{
    const char *parent = getenv("TMPDIR");

    snprintf(path, PATH_BYTES, "%s/unit.XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(path) != NULL;
}

int open_descriptors(void)
{
    DIR *list = opendir("/proc/self/fd");
    int count = 0;

    if (!list)
        abort();
    while (readdir(list))
        count++;
    closedir(list);
    return count;
}

int run_suite(const char *name, const CU_TestInfo *tests)
{
    CU_pSuite suite = CU_add_suite(name, NULL, NULL);
    int failed = 0;

    for (; suite && tests->pName; tests++) {
        CU_pTest test = CU_add_test(suite, tests->pName, tests->pTestFunc);
        skipped_for = NULL;
        bool passed = test && CU_run_test(suite, test) == CUE_SUCCESS &&
                      CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
        if (skipped_for)
            printf("skip - %s: %s: %s\n", name, tests->pName, skipped_for);
        else
            printf("%s - %s: %s\n", passed ? "ok" : "FAIL", name, tests->pName);
        fflush(stdout);
        failed += !passed && !skipped_for;
    }
    return suite ? failed : 1;
}
