#define _GNU_SOURCE
#include "slots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_SLOTS = 1 << 23
};

static MPI_Offset base_bytes;
static int seeded, recorded;
static unsigned char outcomes[MOST_SLOTS];

struct slots cyclic(int stride, int count)
{
    return (struct slots){rank, stride, count};
}

static int slot_at(struct slots slots, int index)
{
    return slots.first + index * slots.stride;
}

int old_value(int slot)
{
    return -1 - slot;
}

int new_value(int slot)
{
    return 0x01010101 + slot;
}

int *new_values(struct slots slots)
{
    int *values = allocate((size_t)slots.count, sizeof *values);
    for (int i = 0; i < slots.count; i++)
        values[i] = new_value(slot_at(slots, i));
    return values;
}

void store_bytes(MPI_Offset base, const void *bytes, size_t count)
{
    if (rank == 0) {
        int fd = open(posix_path, O_WRONLY | O_CREAT | O_EXCL, 0644);
        REQUIRE(fd >= 0 && pwrite(fd, bytes, count, base) == (ssize_t)count);
        REQUIRE((count > 0 || ftruncate(fd, base) == 0) && close(fd) == 0);
    }
    barrier();
}

MPI_Offset load_bytes(MPI_Offset base, void *bytes, size_t count)
{
    int fd = open(posix_path, O_RDONLY);
    memset(bytes, 0, count);
    REQUIRE(fd >= 0 && pread(fd, bytes, count, base) >= 0);
    MPI_Offset size = lseek(fd, 0, SEEK_END);
    REQUIRE(size >= 0 && close(fd) == 0);
    return size;
}

void expect_bytes(const void *want, size_t count)
{
    barrier();
    if (rank != 0)
        return;
    const unsigned char *wanted = want;
    unsigned char *got = allocate(count, 1);
    size_t at = 0;
    MPI_Offset file_size = load_bytes(0, got, count);
    EXPECT(file_size, (long long)count);
    while (at < count && got[at] == wanted[at])
        at++;
    if (at < count)
        FAIL("byte %zu of the file is 0x%02x, want 0x%02x", at, got[at], wanted[at]);
    free(got);
}

void seed_file(MPI_Offset base, int count)
{
    int *values = allocate((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = old_value(i);
    next_file();
    store_bytes(base, values, (size_t)INTS(count));
    free(values);
    memset(outcomes, UNTOUCHED, (size_t)recorded);
    base_bytes = base;
    seeded = count;
    recorded = 0;
}

void record(struct slots slots, enum outcome outcome)
{
    for (int i = 0; i < slots.count; i++) {
        int slot = slot_at(slots, i);
        REQUIRE(slot < MOST_SLOTS);
        if (outcomes[slot] < outcome)
            outcomes[slot] = (unsigned char)outcome;
        if (recorded <= slot)
            recorded = slot + 1;
    }
}

static bool slot_is_right(int slot, int got, enum outcome outcome)
{
    unsigned from_old = (unsigned)(got ^ (slot < seeded ? old_value(slot) : 0));
    unsigned from_new = (unsigned)(got ^ new_value(slot));
    if (outcome != PERHAPS_WRITTEN)
        return (outcome == WRITTEN ? from_new : from_old) == 0;
    for (unsigned byte = 0xff; byte; byte <<= 8)
        if ((from_old & byte) && (from_new & byte))
            return false;
    return true;
}

static void compare_file(const unsigned char *all, int count)
{
    static const char *const names[] = {"untouched", "perhaps written", "written"};
    int *got = allocate((size_t)count, sizeof *got);
    int least = count;
    MPI_Offset file_size = load_bytes(base_bytes, got, (size_t)INTS(count));
    while (least > seeded && all[least - 1] != WRITTEN)
        least--;
    EXPECT_WITHIN(file_size, base_bytes + INTS(least), base_bytes + INTS(count));
    for (int slot = 0; slot < count; slot++) {
        if (!slot_is_right(slot, got[slot], all[slot])) {
            FAIL("slot %d, %s, holds %d (old %d, new %d)", slot, names[all[slot]], got[slot],
                 old_value(slot), new_value(slot));
            break;
        }
    }
    free(got);
}

void expect_file(void)
{
    int count = (int)over_ranks(MPI_MAX, recorded > seeded ? recorded : seeded);
    unsigned char *all = allocate((size_t)count, 1);
    /* MPICH 4.0's MPI_Reduce drops the part of a root that is alone on its node. */
    CHECK(MPI_Allreduce(outcomes, all, count, MPI_UNSIGNED_CHAR, MPI_MAX, world));
    if (rank == 0)
        compare_file(all, count);
    free(all);
}

void close_and_check(MPI_File *fh)
{
    CHECK(MPI_File_close(fh));
    expect_file();
}

int try_write(MPI_File fh, MPI_Offset offset, struct slots slots)
{
    MPI_Status status;
    int *values = new_values(slots);
    int code = transfer(WRITE, fh, offset, values, slots.count, MPI_INT, &status);
    if (code == MPI_SUCCESS)
        EXPECT(bytes_in(&status), INTS(slots.count));
    expect_values(values, slots, new_value);
    record(slots, code == MPI_SUCCESS ? WRITTEN : PERHAPS_WRITTEN);
    free(values);
    return code;
}

int try_read(MPI_File fh, MPI_Offset offset, struct slots slots, int (*value)(int))
{
    MPI_Status status;
    int *values = allocate((size_t)slots.count, sizeof *values);
    int code = transfer(READ, fh, offset, values, slots.count, MPI_INT, &status);
    if (code == MPI_SUCCESS) {
        EXPECT(bytes_in(&status), INTS(slots.count));
        expect_values(values, slots, value);
    }
    free(values);
    return code;
}

void expect_values(const int *values, struct slots slots, int (*value)(int))
{
    for (int i = 0; i < slots.count; i++) {
        int slot = slot_at(slots, i);
        if (values[i] != value(slot)) {
            FAIL("item %d (slot %d) is %d, want %d", i, slot, values[i], value(slot));
            return;
        }
    }
}

MPI_Datatype int_run(int count)
{
    MPI_Datatype type;
    CHECK(MPI_Type_contiguous(count, MPI_INT, &type));
    return type;
}

MPI_Datatype with_extent(MPI_Datatype type, int ints)
{
    MPI_Datatype resized;
    CHECK(MPI_Type_create_resized(type, 0, (MPI_Aint)INTS(ints), &resized));
    CHECK(MPI_Type_free(&type));
    return resized;
}

MPI_Datatype every_nth_int(int n)
{
    return with_extent(int_run(1), n);
}

MPI_Datatype displaced(MPI_Datatype type, MPI_Aint bytes)
{
    MPI_Datatype moved;
    CHECK(MPI_Type_create_hindexed(1, (int[]){1}, &bytes, type, &moved));
    CHECK(MPI_Type_free(&type));
    return moved;
}

MPI_Datatype committed(MPI_Datatype type)
{
    CHECK(MPI_Type_commit(&type));
    return type;
}

int try_view(MPI_File fh, MPI_Offset displacement, MPI_Datatype filetype)
{
    filetype = committed(filetype);
    int code = MPI_File_set_view(fh, displacement, MPI_INT, filetype, "native", MPI_INFO_NULL);
    CHECK(MPI_Type_free(&filetype));
    return code;
}

void set_cyclic_view(MPI_File fh, int stride)
{
    CHECK(try_view(fh, base_bytes + INTS(rank), every_nth_int(stride)));
}

MPI_File open_cyclic(int mode, const char *hints, int count)
{
    seed_file(0, count * ranks);
    MPI_File fh = open_file(mode, hints);
    set_cyclic_view(fh, ranks);
    return fh;
}
