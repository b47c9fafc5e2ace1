#define _GNU_SOURCE
#include "storage/independent.h"
#include "unit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROOM = 1 << 20
};

static struct model memory, file;
static char contents[ROOM], buffer[ROOM], wanted[ROOM];
static int64_t mappings;

static void fill(char *data, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++)
        data[i] = (char)between(1, 255);
}

static int64_t carry_out(int fd, enum ofs_direction direction)
{
    struct ofs_stats stats = {0};
    struct ofs_store store;
    struct ofs_queue queue;
    bool may_be_exact = direction == OFS_WRITE && between(0, 3) > 0;
    struct ofs_policy policy = {.method =
                                    may_be_exact ? between(OFS_PIECEWISE, OFS_MAPPED) : OFS_SIEVED,
                                .request_bytes = between(500, 5000),
                                .least_request_bytes = between(100, 500),
                                .buffer_bytes = between(0, 4) ? between(1, 3000) : OFS_MIB,
                                .gap_bytes = between(0, 3) * 40};
    struct ofs_transfer transfer = {direction, buffer, memory.pattern, file.pattern};
    struct ofs_independent call = {&transfer, &policy, .sharers = 1, .among_others = between(0, 1)};
    int64_t done;

    ofs_store_init(&store, O_RDWR, &stats);
    store.fd = fd;
    store.readable = between(0, 5) > 0;
    ofs_store_set_filesystem(&store, ofs_filesystem(0, EXT4));
    ofs_queue_init(&queue, &store, &stats);
    ofs_queue_set_depth(&queue, (int)between(0, 4));
    ofs_independent_start(&call, &queue, between(0, 1));

    ofs_error error = ofs_independent_finish(&call, &queue, &done);
    ofs_queue_free(&queue);
    mappings += stats.counts[OFS_N_MAPPED_WRITES];
    return error || (may_be_exact && stats.counts[OFS_N_MERGES] > 0) ? -1 : done;
}

static void check_write(int fd, int64_t size, int64_t bytes)
{
    int64_t end = ofs_max(size, file.span.end);

    memset(contents + size, 0, (size_t)(end - size));
    for (int64_t i = 0; i < bytes; i++)
        contents[file.offsets[i]] = buffer[memory.offsets[i]];
    EXPECT(carry_out(fd, OFS_WRITE), bytes);
    EXPECT(pread(fd, wanted, ROOM, 0), end);
    EXPECT(memcmp(contents, wanted, (size_t)end), 0);
}

static void check_read(int fd, int64_t size, int64_t bytes)
{
    int64_t present = 0;

    memcpy(wanted, buffer, (size_t)memory.span.end);
    for (; present < bytes && file.offsets[present] < size; present++)
        wanted[memory.offsets[present]] = contents[file.offsets[present]];
    EXPECT(carry_out(fd, OFS_READ), present);
    EXPECT(memcmp(buffer, wanted, (size_t)memory.span.end), 0);
}

static void independent_trial(void)
{
    int64_t bytes = between(1, MOST_BYTES);
    bool writing = between(0, 1);

    random_model(&memory, !writing, bytes, 1);
    random_model(&file, between(0, 2) > 0, bytes, 1);
    EXPECT(memory.span.end < ROOM / 2 && file.span.end < ROOM / 2, true);

    int64_t size = between(0, 2 * file.span.end);
    int fd = memfd_create("unit", 0);
    fill(contents, size);
    fill(buffer, memory.span.end);
    EXPECT(pwrite(fd, contents, (size_t)size, 0), size);
    (writing ? check_write : check_read)(fd, size, bytes);
    EXPECT(close(fd), 0);
}

static void transfers(void)
{
    for_seeds(2400, independent_trial);
    EXPECT(mappings > 50, true);
}

CU_TestInfo independent_tests[] = {
    {"any policy keeps holes, and counts exactly at end of file", transfers},
    CU_TEST_INFO_NULL,
};
