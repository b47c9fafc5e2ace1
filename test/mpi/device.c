/*
 * Buffers on a stand-in for a GPU; no real one is used. Its memory faults when it is touched, and
 * only MPI_Sendrecv reaches it, as in a GPU-aware library.
 */
#include "../support/interpose.h"

#include "slots.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_BYTES_AT_ONCE = 16 << 20,
    DEVICE_BYTES = 2 * MOST_BYTES_AT_ONCE + (1 << 20),
    CREATE = MPI_MODE_RDWR | MPI_MODE_CREATE
};

static int *device;
static long copies;

/* In place of the library's. */
/* NOLINTNEXTLINE(readability-redundant-declaration): only in some mpi.h */
int MPIX_Query_cuda_support(void);
int MPIX_Query_cuda_support(void)
{
    return 1;
}

static void reach_device(bool reach)
{
    if (!device)
        device = mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(device != MAP_FAILED &&
            mprotect(device, DEVICE_BYTES, reach ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
}

static bool is_on_device(const void *address)
{
    return device && (uintptr_t)address - (uintptr_t)device < DEVICE_BYTES;
}

int PMPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                  void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                  MPI_Comm comm, MPI_Status *status)
{
    bool from_device = is_on_device(sendbuf), is_copy = from_device || is_on_device(recvbuf);

    if (is_copy) {
        copies++;
        EXPECT_WITHIN(from_device ? recvcount : sendcount, 1, MOST_BYTES_AT_ONCE);
        reach_device(true);
    }
    int code = NEXT(PMPI_Sendrecv)(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount,
                                   recvtype, source, recvtag, comm, status);
    if (is_copy)
        reach_device(false);
    return code;
}

/* Where the `index`th value of a buffer lies, in ints. */
typedef int place_function(int index);

static int dense(int index)
{
    return index;
}

static int strided(int index)
{
    return 1 + 3 * index;
}

static int irregular(int index)
{
    return 4 * index + index * index / 7 % 3;
}

static MPI_Datatype type_of(place_function *place, int count)
{
    int *places = allocate((size_t)count, sizeof *places);
    MPI_Datatype type;
    for (int i = 0; place != dense && i < count; i++)
        places[i] = place(i);
    if (place == dense)
        type = int_run(count);
    else
        CHECK(MPI_Type_create_indexed_block(count, 1, places, MPI_INT, &type));
    free(places);
    return committed(type);
}

/* Reads the slots' old values into the buffer, and writes new ones from it. */
static void round_trip(MPI_File fh, struct slots slots, place_function *place, bool on_device)
{
    const int span = slots.count ? place(slots.count - 1) + 2 : 1, filler = 0x5a5a5a5a;
    MPI_Datatype type = type_of(place, slots.count);
    MPI_Status status;

    reach_device(true);
    int *buffer = on_device ? device : allocate((size_t)span, sizeof(int));
    memset(buffer, 0x5a, (size_t)INTS(span));
    reach_device(false);
    CHECK(transfer(READ, fh, 0, buffer, 1, type, &status));
    EXPECT(bytes_in(&status), INTS(slots.count));

    reach_device(true);
    for (int at = 0, i = 0; at < span; at++) {
        bool selected = i < slots.count && at == place(i);
        int slot = slots.first + slots.stride * i;
        if (!EXPECT(buffer[at], selected ? old_value(slot) : filler))
            break;
        buffer[at] = new_value(slot);
        i += selected;
    }
    reach_device(false);
    CHECK(transfer(WRITE, fh, 0, buffer, 1, type, &status));
    EXPECT(bytes_in(&status), INTS(slots.count));
    CHECK(MPI_Type_free(&type));
    if (!on_device)
        free(buffer);
}

static void cyclic_trip(int count, place_function *place, bool on_device)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", count);
    round_trip(fh, cyclic(ranks, count), place, on_device);
    record(cyclic(ranks, count), WRITTEN);
    close_and_check(&fh);
}

static void every_shape(void)
{
    cyclic_trip(500, dense, true);
    cyclic_trip(500, strided, true);
    cyclic_trip(3000, irregular, true);
}

static void some_ranks_have_one(void)
{
    cyclic_trip(500, strided, rank % 2);
    cyclic_trip(1, dense, rank == 0);
}

static void host_memory_is_not_staged(void)
{
    copies = 0;
    cyclic_trip(500, strided, false);
    EXPECT(copies, 0);
}

/* Rank 0 has three pieces. */
static void large_buffer(void)
{
    const int many = DEVICE_BYTES / sizeof(int) - 100, few = 1000;
    struct slots own = {rank ? many + few * (rank - 1) : 0, 1, rank ? few : many};
    int last = 0;

    seed_file(0, many + few * (ranks - 1));
    MPI_File fh = open_file(MPI_MODE_RDWR, "");
    CHECK(try_view(fh, INTS(own.first), int_run(1)));
    copies = 0;
    round_trip(fh, own, dense, true);
    EXPECT(copies, rank ? 2 : 6);
    CHECK(MPI_File_close(&fh));
    for (int i = own.count - 1; i >= 0; i -= own.count / 500) {
        load_bytes(INTS(own.first + i), &last, sizeof last);
        if (!EXPECT(last, new_value(own.first + i)))
            break;
    }
}

static void atomic_mode(void)
{
    MPI_File fh = open_cyclic(MPI_MODE_RDWR, "", 100);
    CHECK(MPI_File_set_atomicity(fh, true));
    round_trip(fh, cyclic(ranks, 100), strided, true);
    record(cyclic(ranks, 100), WRITTEN);
    close_and_check(&fh);
}

/* The read asks for more than the file has. */
static void external32(void)
{
    MPI_Status status;
    unsigned char got[8];

    reach_device(true);
    device[0] = 0x01020304;
    device[1] = rank;
    memset(device + 2, 0, 4 * sizeof(int));
    reach_device(false);
    MPI_File fh = open_file(CREATE, "");
    CHECK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    CHECK(MPI_File_write_ordered(fh, device, 2, MPI_INT, &status));
    sync_all(fh);
    load_bytes(8LL * rank, got, sizeof got);
    EXPECT(memcmp(got, (unsigned char[]){1, 2, 3, 4, 0, 0, 0, (unsigned char)rank}, sizeof got), 0);
    CHECK(MPI_File_read_at_all(fh, 2LL * (ranks - 1), device + 2, 4, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(2));
    CHECK(MPI_File_close(&fh));
    reach_device(true);
    EXPECT(memcmp(device + 2, (int[]){0x01020304, ranks - 1, 0, 0}, 4 * sizeof(int)), 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(every_shape, EACH_WAY, 1),
        CASE(some_ranks_have_one, EACH_COLLECTIVE, 2),
        CASE(host_memory_is_not_staged, ONCE, 1),
        CASE(large_buffer, ONCE, 1),
        CASE(atomic_mode, ONCE, 1),
        CASE(external32, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
