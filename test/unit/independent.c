#define _GNU_SOURCE
#include "storage/independent.h"
#include "storage/io.h"
#include "unit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GPFS = 0x47504653, /* its statfs type */
    ROOM = 1 << 20
};

static struct model memory, file;
static char contents[ROOM], buffer[ROOM], wanted[ROOM];

static void fill(char *data, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++)
        data[i] = (char)between(1, 255);
}

static int64_t carry_out(int fd, enum ofs_direction direction)
{
    struct ofs_stats stats = {0};
    struct ofs_store store = ofs_store(O_RDWR, &stats);
    struct ofs_queue queue;
    struct ofs_policy policy = {.request_bytes = between(500, 5000),
                                .least_request_bytes = between(100, 500),
                                .buffer_bytes = between(0, 4) ? between(1, 3000) : OFS_MIB,
                                .gap_bytes = between(0, 3) * 40,
                                .lock = direction == OFS_WRITE && between(0, 1),
                                .among_others = between(0, 1),
                                .atomic =
                                    between(0, 1) && ofs_pattern_bounds(&file.pattern).first >= 0};
    struct ofs_transfer transfer = {direction, buffer, memory.pattern, file.pattern, NULL};
    int64_t done;

    store.fd = fd;
    store.readable = between(0, 5) > 0;
    ofs_store_set_filesystem(&store, ofs_filesystem(0, EXT4));
    ofs_queue_init(&queue, &store);
    queue.hinted_depth = (int)between(0, 4);
    ofs_error error = ofs_independent(&queue, &policy, &transfer, &done);
    ofs_queue_free(&queue);
    return error ? -1 : done;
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
    for_seeds(1200, independent_trial);
}

static void access_times(void)
{
    for (int local = 0; local < 2; local++) {
        struct ofs_stats stats = {0};
        struct ofs_store store = ofs_store(O_RDWR, &stats);
        int64_t got;

        store.fd = memfd_create("unit", 0);
        ofs_store_set_filesystem(&store, ofs_filesystem(0, local ? EXT4 : GPFS));
        EXPECT(write(store.fd, "", 1), 1);
        for (int made = 0; made < 1000; made++) {
            EXPECT(!(fcntl(store.fd, F_GETFL) & O_NOATIME),
                   !local || made < 256 || made % 256 == 0);
            EXPECT(ofs_io_read(&store, (struct ofs_range){0, 1}, buffer, &got), OFS_OK);
        }
        EXPECT(close(store.fd), 0);
    }
}

CU_TestInfo independent_tests[] = {
    {"any policy keeps holes, and counts exactly at end of file", transfers},
    {"a local file's access time is left alone by most reads, but never for good", access_times},
    CU_TEST_INFO_NULL,
};
