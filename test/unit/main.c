/* Runs every suite of one layer, or the one named. Makefile.mk defines SUITES. */
#include "unit.h"

#include <string.h>

#define SUITE(name) extern CU_TestInfo name##_tests[];
SUITES
#undef SUITE

int main(int argc, char **argv)
{
#define SUITE(name) {#name, name##_tests},
    const struct {
        const char *name;
        const CU_TestInfo *tests;
    } suites[] = {SUITES};
    int ran = 0, failed = 0;

    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    for (size_t i = 0; i < sizeof suites / sizeof *suites; i++)
        if (argc < 2 || strcmp(argv[1], suites[i].name) == 0) {
            failed += run_suite(suites[i].name, suites[i].tests);
            ran++;
        }
    CU_cleanup_registry();
    return ran == 0 || failed > 0;
}
