/*
 * One job for each way in which a job can grow, at the size TEST_SIZE.  growth.test compares the
 * reports of two sizes, and the "memory" that is printed: the most KiB that a rank added.
 */
#include "slots.h"
#include "typemap.h"

#include <stdio.h>
#include <stdlib.h>

static int size;
static long baseline_kib;

static void start_counting(void)
{
    /* The network's own buffers, made when ranks first speak, are not the driver's. */
    char *bytes = allocate(2 * (size_t)ranks, 65536);
    size_t half = (size_t)ranks * 65536;
    CHECK(MPI_Alltoall(bytes, 65536, MPI_BYTE, bytes + half, 65536, MPI_BYTE, MPI_COMM_WORLD));
    free(bytes);
    baseline_kib = status_kib("VmRSS:");
}

static void print_memory(const char *field)
{
    long long most = over_ranks(MPI_MAX, status_kib(field) - baseline_kib);
    if (rank == 0)
        printf("memory %lld\n", most);
}

static MPI_File open_new(const char *hints)
{
    next_file();
    return open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, hints);
}

static void write_through(MPI_Datatype filetype, int count, const char *hints)
{
    int *values = allocate((size_t)count, sizeof *values);
    MPI_Status status;
    for (int i = 0; i < count; i++)
        values[i] = i;
    CHECK(MPI_Type_commit(&filetype));
    start_counting();

    MPI_File fh = open_new(hints);
    CHECK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    CHECK(MPI_File_write_all(fh, values, count, MPI_INT, &status));
    EXPECT(bytes_in(&status), INTS(count));
    print_memory("VmRSS:");
    CHECK(MPI_File_close(&fh));
    CHECK(MPI_Type_free(&filetype));
    free(values);
}

/* One piece of `ints` in each of `count` cells, at a random place of the rank's part of it. */
static MPI_Datatype scattered(int count, int ints, MPI_Aint cell_ints)
{
    MPI_Aint *places = allocate((size_t)count, sizeof *places), part = cell_ints / ranks;
    MPI_Datatype type;
    struct dice shared = {1}, own = {(uint64_t)rank};
    for (int i = 0; i < count; i++)
        places[i] = INTS(i * cell_ints + (rank + roll(&shared, 0, ranks)) % ranks * part +
                         roll(&own, 0, part - ints));
    CHECK(MPI_Type_create_hindexed_block(count, ints, places, MPI_INT, &type));
    free(places);
    return type;
}

/* The same 4 MB a rank in more pieces. */
static void pieces(void)
{
    int ints = 1000000 / size;
    write_through(scattered(size, ints, (MPI_Aint)ints * ranks), ints * size, "");
}

/* The same pieces over so many GiB. */
static void extent(void)
{
    write_through(scattered(200, 2, ((MPI_Aint)size << 28) / 200), 400, "");
}

/* Only the first rank's are. */
static void extent_of_one_rank(void)
{
    if (rank == 0)
        write_through(scattered(200, 2, ((MPI_Aint)size << 28) / 200), 400, "");
    else
        write_through(scattered(20000, 2, 2L * ranks), 40000, "");
}

static void pending_calls(void)
{
    MPI_Request *requests = allocate((size_t)size, sizeof(MPI_Request));
    MPI_Status *statuses = allocate((size_t)size, sizeof *statuses);
    start_counting();

    MPI_File fh = open_new("");
    for (int i = 0; i < size; i++)
        CHECK(MPI_File_iwrite_at_all(fh, INTS(i * ranks + rank), &rank, 1, MPI_INT, &requests[i]));
    CHECK(MPI_Waitall(size, requests, statuses));
    print_memory("VmRSS:");
    CHECK(MPI_File_close(&fh));
    free(requests);
    free(statuses);
}

static void write_open_files(bool nonblocking)
{
    enum {
        COUNT = 1 << 19
    };
    MPI_File *handles = allocate((size_t)size, sizeof(MPI_File));
    MPI_Request *requests = allocate((size_t)size, sizeof(MPI_Request));
    int *values = new_values(cyclic(ranks, COUNT));
    next_file();
    start_counting();
    for (int i = 0; i < size; i++) {
        handles[i] = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
        set_cyclic_view(handles[i], ranks);
    }
    for (int i = 0; i < size; i++)
        CHECK(nonblocking
                  ? MPI_File_iwrite_all(handles[i], values, COUNT, MPI_INT, &requests[i])
                  : MPI_File_write_all(handles[i], values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; nonblocking && i < size; i++)
        CHECK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    barrier();
    print_memory(nonblocking ? "RssShmem:" : "VmRSS:");
    for (int i = 0; i < size; i++)
        CHECK(MPI_File_close(&handles[i]));
    free(handles);
    free(requests);
    free(values);
}

static void open_files(void)
{
    write_open_files(false);
}

static void open_files_nonblocking(void)
{
    write_open_files(true);
}

/* A struct that cycles over so many irregular types. */
static void member_types(void)
{
    enum {
        MEMBERS = 4000,
        PIECES = 100
    };
    static MPI_Datatype members[MEMBERS];
    static MPI_Aint places[MEMBERS];
    static int ones[MEMBERS];
    MPI_Datatype type;
#ifdef OPEN_MPI
    skip_case("Open MPI hands out a new copy of a type for each member");
    return;
#endif
    for (int i = 0; i < MEMBERS; i++) {
        members[i] = i < size ? scattered(PIECES, 1, ranks) : members[i - size];
        places[i] = INTS(i * PIECES * ranks);
        ones[i] = 1;
    }
    CHECK(MPI_Type_create_struct(MEMBERS, ones, places, members, &type));
    for (int i = 0; i < size; i++)
        CHECK(MPI_Type_free(&members[i]));
    write_through(type, MEMBERS * PIECES, "");
}

/* The same 256 KiB from each. */
static void more_nodes(void)
{
    write_through(scattered(1024, 64, 64L * ranks), 65536, "striping_unit=256K");
}

/* So many MiB, written and read. */
static void external32(void)
{
    int count = size << 18, *values = new_values(cyclic(1, count));
    start_counting();

    MPI_File fh = open_new("");
    CHECK(MPI_File_set_view(fh, INTS(count) * rank, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    CHECK(MPI_File_write_at_all(fh, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    values[0] = values[count - 1] = 0;
    CHECK(MPI_File_read_at_all(fh, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    expect_values(values, cyclic(1, count), new_value);
    print_memory("VmHWM:");
    CHECK(MPI_File_close(&fh));
    free(values);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(pieces, ON_REQUEST, 2),
        CASE(extent, ON_REQUEST, 2),
        CASE(extent_of_one_rank, ON_REQUEST, 3),
        CASE(pending_calls, ON_REQUEST, 2),
        CASE(open_files, ON_REQUEST, 2),
        CASE(open_files_nonblocking, ON_REQUEST, 2),
        CASE(member_types, ON_REQUEST, 2),
        CASE(more_nodes, ON_REQUEST, 2),
        CASE(external32, ON_REQUEST, 1),
    };
    size = (int)setting("TEST_SIZE", 10);
    return run_cases(argc, argv, cases, LENGTH(cases));
}
