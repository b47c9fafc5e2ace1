/* Runs every suite, or the one named, with a line for each test in the form of test/run. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint64_t state;
static int seed;

bool same(int64_t got, int64_t want, const char *text, const char *file, int line)
{
    if (got != want)
        printf("    %s:%d: %s is %" PRId64 ", not %" PRId64 " (seed %d)\n", file, line, text, got,
               want, seed);
    return CU_assertImplementation(got == want, (unsigned)line, text, file, "", CU_FALSE);
}

void for_seeds(int count, void (*trial)(void))
{
    for (seed = 1; seed <= count && CU_get_number_of_failures() == 0; seed++) {
        state = (uint64_t)seed * 0x9E3779B97F4A7C15;
        trial();
    }
}

int64_t between(int64_t least, int64_t most)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return least + (int64_t)((state >> 1) % (uint64_t)(most - least + 1));
}

static int run_suite(const char *name, const CU_TestInfo *tests)
{
    CU_pSuite suite = CU_add_suite(name, NULL, NULL);
    int failed = 0;

    for (; suite && tests->pName; tests++) {
        CU_pTest test = CU_add_test(suite, tests->pName, tests->pTestFunc);
        bool passed = test && CU_run_test(suite, test) == CUE_SUCCESS &&
                      CU_get_number_of_failures() == 0 && CU_get_number_of_asserts() > 0;
        printf("%s - %s: %s\n", passed ? "ok" : "FAIL", name, tests->pName);
        failed += !passed;
    }
    return suite ? failed : 1;
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        const CU_TestInfo *tests;
    } suites[] = {
        {"domain", domain_tests},     {"layout", layout_tests}, {"copy", copy_tests},
        {"coverage", coverage_tests}, {"plan", plan_tests},     {"independent", independent_tests},
        {"hints", hints_tests},       {"text", text_tests},     {"advice", advice_tests}};
    int failed = 0;

    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    for (size_t i = 0; i < sizeof suites / sizeof *suites; i++)
        if (argc < 2 || strcmp(argv[1], suites[i].name) == 0)
            failed += run_suite(suites[i].name, suites[i].tests);
    CU_cleanup_registry();
    return failed > 0;
}
