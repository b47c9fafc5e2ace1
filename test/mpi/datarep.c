/*
 * Representations that the program registers. In "wide", an int is 8 bytes and a short is 3, the
 * most significant first.
 */
#include "slots.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    CREATE = MPI_MODE_RDWR | MPI_MODE_CREATE,
    WIDE_INT = 8,
    WIDE_SHORT = 3,
    WIDE_PAIR = WIDE_INT + 2 * WIDE_SHORT,
    MOST_BYTES_AT_ONCE = 16 << 20
};

struct pair {
    int number;
    short halves[2];
    int untouched;
};

static struct {
    pthread_t thread;
    long calls;
    bool fails;
} conversions;

static void put_wide(unsigned char *to, int bytes, int64_t value)
{
    for (int i = 0; i < bytes; i++)
        to[i] = (unsigned char)((uint64_t)value >> 8 * (bytes - 1 - i));
}

static int64_t get_wide(const unsigned char *from, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | from[i];
    return (int64_t)value;
}

/* The buffer holds ints, or pairs of three values each. */
static int convert(enum direction direction, void *user, MPI_Datatype type, MPI_Count count,
                   unsigned char *file, MPI_Offset position, void *state)
{
    const unsigned char *start = file;
    REQUIRE(user != NULL);
    EXPECT(state == &conversions && pthread_equal(pthread_self(), conversions.thread), true);
    conversions.calls++;
    for (MPI_Offset i = position; i < position + count; i++) {
        struct pair *pair = (struct pair *)user + (type == MPI_INT ? 0 : i / 3);
        int *number = type == MPI_INT ? (int *)user + i : i % 3 == 0 ? &pair->number : NULL;
        int bytes = number ? WIDE_INT : WIDE_SHORT;
        if (direction == WRITE)
            put_wide(file, bytes, number ? *number : pair->halves[i % 3 - 1]);
        else if (number)
            *number = (int)get_wide(file, bytes);
        else
            pair->halves[i % 3 - 1] = (short)get_wide(file, bytes);
        file += bytes;
    }
    EXPECT_WITHIN(file - start, 1, MOST_BYTES_AT_ONCE);
    return conversions.fails ? MPI_ERR_OTHER : MPI_SUCCESS;
}

#define CONVERSION(name, direction, count_type)                                                    \
    static int name(void *user, MPI_Datatype type, count_type count, void *file,                   \
                    MPI_Offset position, void *state)                                              \
    {                                                                                              \
        return convert(direction, user, type, count, file, position, state);                       \
    }

CONVERSION(read_wide, READ, int)
CONVERSION(write_wide, WRITE, int)
#if MPI_VERSION >= 4
CONVERSION(read_wide_c, READ, MPI_Count)
CONVERSION(write_wide_c, WRITE, MPI_Count)
#endif

static int wide_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    *extent = type == MPI_INT     ? WIDE_INT
              : type == MPI_SHORT ? WIDE_SHORT
              : type == MPI_BYTE  ? 1
                                  : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int native_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void register_all(void)
{
    static bool done;
    conversions.thread = pthread_self();
    conversions.calls = 0;
    if (done)
        return;
    done = true;
    CHECK(MPI_Register_datarep("wide", read_wide, write_wide, wide_extent, &conversions));
    CHECK(MPI_Register_datarep("plain", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                               native_extent, NULL));
    CHECK(MPI_Register_datarep("unconverted", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                               wide_extent, NULL));
#if MPI_VERSION >= 4
    CHECK(MPI_Register_datarep_c("large", read_wide_c, write_wide_c, wide_extent, &conversions));
#endif
}

/* Each rank has every `ranks`th int. The filetype is a portable one, so it grows with the int. */
static MPI_File open_ints(const char *datarep, int int_bytes)
{
    MPI_Datatype filetype;
    register_all();
    MPI_File fh = open_file(CREATE, "");
    CHECK(
        MPI_Type_create_subarray(1, &ranks, &(int){1}, &(int){0}, MPI_ORDER_C, MPI_INT, &filetype));
    CHECK(MPI_File_set_view(fh, (MPI_Offset)int_bytes * rank, MPI_INT, committed(filetype), datarep,
                            MPI_INFO_NULL));
    CHECK(MPI_Type_free(&filetype));
    return fh;
}

static void expect_name(MPI_File fh, const char *want)
{
    char name[MPI_MAX_DATAREP_STRING] = "";
    MPI_Datatype etype, filetype;
    CHECK(MPI_File_get_view(fh, &(MPI_Offset){0}, &etype, &filetype, name));
    EXPECT_TEXT(name, want);
    CHECK(MPI_Type_free(&filetype));
}

static void ints_in(const char *datarep)
{
    const int count = 700;
    unsigned char *want = allocate((size_t)count * ranks, WIDE_INT);
    MPI_File fh = open_ints(datarep, WIDE_INT);
    MPI_Offset offset = 0;
    MPI_Aint extent = 0;

    expect_name(fh, datarep);
    CHECK(MPI_File_get_type_extent(fh, MPI_SHORT, &extent));
    EXPECT(extent, WIDE_SHORT);
    CHECK(MPI_File_get_byte_offset(fh, 3, &offset));
    EXPECT(offset, (3LL * ranks + rank) * WIDE_INT);
    CHECK(try_write(fh, 0, cyclic(ranks, count)));
    sync_all(fh);
    CHECK(try_read(fh, 0, cyclic(ranks, count), new_value));
    CHECK(MPI_File_close(&fh));
    for (int slot = 0; slot < count * ranks; slot++)
        put_wide(want + (size_t)slot * WIDE_INT, WIDE_INT, new_value(slot));
    expect_bytes(want, (size_t)count * ranks * WIDE_INT);
    free(want);
}

static void converted_ints(void)
{
    ints_in("wide");
}

static void large_count_functions(void)
{
    if (MPI_VERSION >= 4)
        ints_in("large");
    else
        skip_case("this MPI has no large-count calls");
}

static void bytes_are_only_copied(void)
{
    static const char *const names[] = {"plain", "internal"};
    for (int i = 0; i < LENGTH(names); i++) {
        seed_file(0, 0);
        MPI_File fh = open_ints(names[i], sizeof(int));
        expect_name(fh, names[i]);
        CHECK(try_write(fh, 0, cyclic(ranks, 100)));
        close_and_check(&fh);
    }
}

static struct pair pair_at(int index)
{
    return (struct pair){-index, {(short)(index % 30000), (short)-rank}, 77};
}

/* Rank 0's pairs take two pieces, whose border is inside a pair, and the others' take one. */
static void structs_in_pieces(void)
{
    const int many = MOST_BYTES_AT_ONCE / WIDE_PAIR + 1000, few = 500, count = rank ? few : many;
    const MPI_Offset base = WIDE_PAIR * (rank ? many + (MPI_Offset)few * (rank - 1) : 0);
    struct pair *pairs = allocate((size_t)count + 1, sizeof *pairs);
    unsigned char last[WIDE_PAIR];
    MPI_Datatype type;
    MPI_Status status;
    int got = 0;

    register_all();
    CHECK(MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, sizeof(int)},
                                 (MPI_Datatype[]){MPI_INT, MPI_SHORT}, &type));
    type = committed(with_extent(type, 3));
    for (int i = 0; i < count; i++)
        pairs[i] = pair_at(i);
    MPI_File fh = open_file(CREATE, "");
    CHECK(MPI_File_set_view(fh, 0, MPI_BYTE, MPI_BYTE, "wide", MPI_INFO_NULL));
    CHECK(MPI_File_write_ordered(fh, pairs, count, type, &status));
    EXPECT(conversions.calls, rank ? 1 : 2);
    sync_all(fh);
    load_bytes(base + WIDE_PAIR * (count - 1LL), last, sizeof last);
    EXPECT(get_wide(last, WIDE_INT), 1 - count);
    EXPECT(get_wide(last + WIDE_INT, WIDE_SHORT), (count - 1) % 30000);

    /* The last rank asks for one more than the file has. */
    for (int i = 0; i < count; i++)
        pairs[i] = (struct pair){.untouched = 77};
    CHECK(MPI_File_read_at_all(fh, base, pairs, count + (rank == ranks - 1), type, &status));
    CHECK(MPI_Get_count(&status, type, &got));
    EXPECT(got, count);
    for (int i = 0;
         i < count && EXPECT(memcmp(&pairs[i], (struct pair[]){pair_at(i)}, sizeof *pairs), 0);)
        i++;
    CHECK(MPI_File_close(&fh));
    CHECK(MPI_Type_free(&type));
    free(pairs);
}

static void a_function_fails(void)
{
    int values[2] = {0};
    MPI_Offset position = -1;
    MPI_File fh = open_ints("wide", WIDE_INT);

    CHECK(transfer(WRITE, fh, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE));
    conversions.fails = rank == 0;
    for (int direction = READ; direction <= WRITE; direction++) {
        int code = transfer(direction, fh, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE);
        EXPECT_CLASS(code, rank == 0 || errors_are_agreed() ? MPI_ERR_CONVERSION : MPI_SUCCESS);
    }
    conversions.fails = false;
    CHECK(MPI_File_get_position(fh, &position));
    EXPECT(rank == 0 ? position : 0, 0);
    CHECK(MPI_File_close(&fh));
}

static void refusals(void)
{
    char name[MPI_MAX_DATAREP_STRING + 1] = "";
    MPI_File fh = open_ints("unconverted", WIDE_INT);

    EXPECT_CLASS(MPI_File_write_all(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_DOUBLE, MPI_DOUBLE, "wide", MPI_INFO_NULL),
                 MPI_ERR_CONVERSION);
    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "runes", MPI_INFO_NULL),
                 MPI_ERR_UNSUPPORTED_DATAREP);
    expect_name(fh, "unconverted");
    CHECK(MPI_File_close(&fh));
    EXPECT_CLASS(MPI_Register_datarep("wide", NULL, NULL, native_extent, NULL),
                 MPI_ERR_DUP_DATAREP);
    EXPECT_CLASS(MPI_Register_datarep("native", NULL, NULL, native_extent, NULL),
                 MPI_ERR_DUP_DATAREP);
    EXPECT_CLASS(MPI_Register_datarep("new", NULL, NULL, NULL, NULL), MPI_ERR_ARG);
    EXPECT_CLASS(MPI_Register_datarep(name, NULL, NULL, native_extent, NULL), MPI_ERR_ARG);
    memset(name, 'x', sizeof name - 1);
    EXPECT_CLASS(MPI_Register_datarep(name, NULL, NULL, native_extent, NULL), MPI_ERR_ARG);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(converted_ints, EACH_WAY, 1),    CASE(large_count_functions, ONCE, 1),
        CASE(bytes_are_only_copied, ONCE, 1), CASE(structs_in_pieces, ONCE, 1),
        CASE(a_function_fails, EACH_WAY, 1),  CASE(refusals, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
