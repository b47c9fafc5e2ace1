/* The portable representation: exact file bytes, with the standard's sizes (MPI 3.1, 13.5.2). */
#include "slots.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static MPI_File open_portable(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype)
{
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    CHECK(MPI_File_set_view(fh, displacement, etype, filetype, "external32", MPI_INFO_NULL));
    return fh;
}

static int items_in(const MPI_Status *status, MPI_Datatype type)
{
    int count = -1;
    CHECK(MPI_Get_count(status, type, &count));
    return count;
}

static void put_big_endian(unsigned char *bytes, int count, long long value)
{
    for (int i = 0; i < count; i++)
        bytes[i] = (unsigned char)((unsigned long long)value >> 8 * (count - 1 - i));
}

struct sample {
    const char *name;
    const void *value;
    size_t native_bytes;
    const char *portable;
    MPI_Datatype type;
    int portable_bytes;
};

/* clang-format off */
#define SAMPLE(type, c_type, portable, ...) \
    {#type, (c_type[]){__VA_ARGS__}, sizeof((c_type[]){__VA_ARGS__}), portable, type, \
     sizeof(portable) - 1}
/* clang-format on */

/* Each rank stores the value once, at its rank. */
static void check_sample(const struct sample *sample)
{
    _Alignas(max_align_t) unsigned char memory[32];
    unsigned char *want = allocate((size_t)ranks, (size_t)sample->portable_bytes);
    MPI_Aint extent = -1;
    MPI_Status status;
    set_context("basic_types, %s, %s", sample->name, way->name);
    next_file();
    MPI_File fh = open_portable(0, sample->type, sample->type);
    CHECK(MPI_File_get_type_extent(fh, sample->type, &extent));
    EXPECT(extent, sample->portable_bytes);
    memcpy(memory, sample->value, sample->native_bytes);
    CHECK(transfer(WRITE, fh, rank, memory, 1, sample->type, &status));
    EXPECT(items_in(&status, sample->type), 1);
    EXPECT(memcmp(memory, sample->value, sample->native_bytes), 0);
    memset(memory, 0, sizeof memory);
    CHECK(transfer(READ, fh, rank, memory, 1, sample->type, &status));
    EXPECT(items_in(&status, sample->type), 1);
    if (sample->type == MPI_LONG_DOUBLE) /* which has padding */
        EXPECT(*(long double *)memory == *(const long double *)sample->value, true);
    else
        EXPECT(memcmp(memory, sample->value, sample->native_bytes), 0);
    CHECK(MPI_File_close(&fh));
    for (int r = 0; r < ranks; r++)
        memcpy(want + r * sample->portable_bytes, sample->portable, (size_t)sample->portable_bytes);
    expect_bytes(want, (size_t)ranks * (size_t)sample->portable_bytes);
    free(want);
}

static void basic_types(void)
{
    const struct sample samples[] = {
        SAMPLE(MPI_CHAR, char, "x", 'x'),
        SAMPLE(MPI_C_BOOL, bool, "\x01", true),
        SAMPLE(MPI_SHORT, short, "\xff\xfe", -2),
        SAMPLE(MPI_WCHAR, wchar_t, "\x20\xac", 0x20ac),
        SAMPLE(MPI_INT, int, "\x01\x02\x03\x04", 0x01020304),
        SAMPLE(MPI_LONG, long, "\xff\xff\xfe\xfd", -259),
        SAMPLE(MPI_UNSIGNED_LONG, unsigned long, "\xf1\x02\x03\x04", 0xf1020304),
        SAMPLE(MPI_LONG_LONG, long long, "\x01\x02\x03\x04\x05\x06\x07\x08", 0x0102030405060708),
        SAMPLE(MPI_UINT16_T, uint16_t, "\xab\xcd", 0xabcd),
        SAMPLE(MPI_OFFSET, MPI_Offset, "\0\0\0\x01\0\0\0\x02", 0x100000002),
        SAMPLE(MPI_FLOAT, float, "\x3f\xc0\0\0", 1.5F),
        SAMPLE(MPI_DOUBLE, double, "\xc0\x04\0\0\0\0\0\0", -2.5),
        SAMPLE(MPI_C_FLOAT_COMPLEX, float, "\x3f\x80\0\0\x40\0\0\0", 1, 2),
        SAMPLE(MPI_C_DOUBLE_COMPLEX, double, "\x3f\xf0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0", 1, 2),
        SAMPLE(MPI_2INT, int, "\0\0\0\x01\0\0\0\x02", 1, 2),
        SAMPLE(MPI_LONG_DOUBLE, long double, "\xc0\0\x40\0\0\0\0\0\0\0\0\0\0\0\0\0", -2.5L),
    };
    for (int i = 0; i < LENGTH(samples); i++) {
        way = &ways[i % WAYS];
        check_sample(&samples[i]);
    }
}

/*
 * A vector's stride scales with the portable size of its items.  Memory has every other long,
 * and the last read asks for more than there is.
 */
static void strided_longs(void)
{
    enum {
        N = 1200
    };
    static long values[2 * N], got[2 * N + 20];
    unsigned char *want = allocate((size_t)ranks * N, 4);
    MPI_Datatype filetype, spaced;
    MPI_Offset byte = -1;
    MPI_Status status;
    for (int slot = 0; slot < N * ranks; slot++)
        put_big_endian(want + 4 * slot, 4, 7 * slot - 5000);
    for (int i = 0; i < N; i++)
        values[2 * i] = 7 * (i * ranks + rank) - 5000;
    CHECK(MPI_Type_vector(N + 10, 1, ranks, MPI_LONG, &filetype));
    CHECK(MPI_Type_create_resized(MPI_LONG, 0, 2 * sizeof(long), &spaced));
    MPI_File fh = open_portable(4 * rank, MPI_LONG, committed(filetype));
    CHECK(MPI_File_get_byte_offset(fh, 3, &byte));
    EXPECT(byte, 4 * (3 * ranks + rank));
    CHECK(transfer(WRITE, fh, 0, values, N, committed(spaced), &status));
    EXPECT(items_in(&status, spaced), N);
    sync_all(fh);
    memset(got, 0, sizeof got);
    CHECK(transfer(READ, fh, 0, got, N + 10, spaced, &status));
    EXPECT(items_in(&status, spaced), N);
    EXPECT(memcmp(got, values, sizeof values), 0);
    for (int i = 2 * N; i < LENGTH(got); i++)
        EXPECT(got[i], 0);
    CHECK(MPI_File_close(&fh));
    expect_bytes(want, (size_t)ranks * N * 4);
    CHECK(MPI_Type_free(&filetype));
    CHECK(MPI_Type_free(&spaced));
    free(want);
}

struct particle {
    short kind;
    long id;
    int cell[2];
};

enum {
    PARTICLES = 300,
    PORTABLE_PARTICLE = 14
};

static MPI_Datatype particle_type(MPI_Aint id_at, MPI_Aint cell_at, MPI_Aint extent)
{
    MPI_Datatype fields, type;
    CHECK(MPI_Type_create_struct(3, (int[]){1, 1, 2}, (MPI_Aint[]){0, id_at, cell_at},
                                 (MPI_Datatype[]){MPI_SHORT, MPI_LONG, MPI_INT}, &fields));
    CHECK(MPI_Type_create_resized(fields, 0, extent, &type));
    CHECK(MPI_Type_free(&fields));
    return committed(type);
}

/* Displacements given in bytes are not scaled, so the file's type is packed by hand. */
static void records(void)
{
    static struct particle mine[PARTICLES], got[PARTICLES];
    size_t file_bytes = (size_t)ranks * PARTICLES * PORTABLE_PARTICLE;
    unsigned char *want = allocate(file_bytes, 1);
    MPI_Datatype in_file = particle_type(2, 6, PORTABLE_PARTICLE);
    MPI_Datatype in_memory =
        particle_type(offsetof(struct particle, id), offsetof(struct particle, cell), sizeof *mine);
    for (int i = 0; i < PARTICLES * ranks; i++) {
        struct particle particle = {(short)i, -1000L * i, {i + 1, i << 12}};
        unsigned char *bytes = want + i * PORTABLE_PARTICLE;
        put_big_endian(bytes, 2, particle.kind);
        put_big_endian(bytes + 2, 4, particle.id);
        put_big_endian(bytes + 6, 4, particle.cell[0]);
        put_big_endian(bytes + 10, 4, particle.cell[1]);
        if (i / PARTICLES == rank)
            mine[i % PARTICLES] = particle;
    }
    MPI_File fh = open_portable(0, in_file, in_file);
    CHECK(transfer(WRITE, fh, rank * PARTICLES, mine, PARTICLES, in_memory, MPI_STATUS_IGNORE));
    memset(got, 0, sizeof got);
    CHECK(transfer(READ, fh, rank * PARTICLES, got, PARTICLES, in_memory, MPI_STATUS_IGNORE));
    for (int i = 0; i < PARTICLES; i++)
        EXPECT(got[i].kind == mine[i].kind && got[i].id == mine[i].id &&
                   got[i].cell[0] == mine[i].cell[0] && got[i].cell[1] == mine[i].cell[1],
               true);
    CHECK(MPI_File_close(&fh));
    expect_bytes(want, file_bytes);
    CHECK(MPI_Type_free(&in_file));
    CHECK(MPI_Type_free(&in_memory));
    free(want);
}

static void shared_pointer(void)
{
    long value = 100 + rank, got[2] = {0};
    unsigned char *want = allocate((size_t)ranks + 1, 4);
    MPI_File fh = open_portable(0, MPI_LONG, MPI_LONG);
    CHECK(MPI_File_write_ordered(fh, &value, 1, MPI_LONG, MPI_STATUS_IGNORE));
    barrier();
    if (rank == 0)
        CHECK(MPI_File_write_shared(fh, (long[]){100 + ranks}, 1, MPI_LONG, MPI_STATUS_IGNORE));
    sync_all(fh);
    CHECK(MPI_File_seek_shared(fh, 0, MPI_SEEK_SET));
    CHECK(MPI_File_read_ordered(fh, &got[0], 1, MPI_LONG, MPI_STATUS_IGNORE));
    EXPECT(got[0], value);
    barrier();
    if (rank == 0 && CHECK(MPI_File_read_shared(fh, &got[1], 1, MPI_LONG, MPI_STATUS_IGNORE)))
        EXPECT(got[1], 100 + ranks);
    CHECK(MPI_File_close(&fh));
    for (int i = 0; i <= ranks; i++)
        put_big_endian(want + 4 * i, 4, 100 + i);
    expect_bytes(want, 4 * ((size_t)ranks + 1));
    free(want);
}

/* The representation belongs to the view, and goes with it. */
static void back_to_native(void)
{
    char name[MPI_MAX_DATAREP_STRING];
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    seed_file(0, 4 * ranks);
    MPI_File fh = open_portable(0, MPI_INT, MPI_INT);
    CHECK(MPI_File_get_view(fh, &displacement, &etype, &filetype, name));
    EXPECT_TEXT(name, "external32");
    EXPECT_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "unheard of", MPI_INFO_NULL),
                 MPI_ERR_UNSUPPORTED_DATAREP);
    set_cyclic_view(fh, ranks);
    CHECK(try_write(fh, 0, cyclic(ranks, 4)));
    close_and_check(&fh);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(basic_types, ONCE, 1),    CASE(strided_longs, EACH_WAY, 1), CASE(records, EACH_WAY, 1),
        CASE(shared_pointer, ONCE, 1), CASE(back_to_native, ONCE, 1),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
