#define _GNU_SOURCE
#include "util/pages.h"
#include "unit.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PAGES = 5
};

static int64_t near_a_boundary(int64_t page)
{
    return ofs_clamp(between(0, PAGES) * page + between(-1, 1) * between(1, page / 2), 0,
                     PAGES * page);
}

static void advice_trial(void)
{
    int64_t page = ofs_page_bytes(), first = near_a_boundary(page), end = near_a_boundary(page);
    size_t bytes = (size_t)(PAGES * page);
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    EXPECT(memory != MAP_FAILED, true);
    memset(memory, 1, bytes);
    EXPECT(ofs_advise_pages(memory + first, end - first, MADV_DONTNEED), true);
    for (int64_t start = 0; start < PAGES * page; start += page) {
        EXPECT(memory[start], start < first || start + page > end);
        EXPECT(memory[start + page - 1], memory[start]);
    }
    munmap(memory, bytes);
}

static void whole_pages_only(void)
{
    for_seeds(200, advice_trial);
}

CU_TestInfo pages_tests[] = {
    {"advice reaches the whole pages among some bytes, and no others", whole_pages_only},
    CU_TEST_INFO_NULL,
};
