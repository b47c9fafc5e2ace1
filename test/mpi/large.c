/* Transfers and single pieces above 2 GiB.  Rank 0 needs that much memory, and as much disk. */
#include "slots.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* In 8-byte words: a little over 2 GiB. */
enum {
    WORDS = (1 << 28) + 1000
};

static uint64_t word_at(long index)
{
    return (uint64_t)(index + 1) * 0x9e3779b97f4a7c15U;
}

/* Samples the file, densely enough to see any misplaced window. */
static void check_file(long first, long piece, long stride, long words)
{
    for (long step = 0, i = 0; i < words; step++, i = step < 4000 ? i + words / 4000 : i + 1) {
        uint64_t got = 0;
        long index = first + i / piece * stride + i % piece;
        load_bytes(8 * index, &got, sizeof got);
        if (!EXPECT(got == word_at(index), true))
            return;
    }
}

/* Moves `words` in pieces of `piece` that start `stride` apart, as one item of one type. */
static void round_trip(const char *hints, long first, long piece, long stride, long words)
{
    uint64_t *buffer = allocate((size_t)words, sizeof *buffer);
    MPI_Datatype filetype, whole;
    MPI_Status status;
    for (long i = 0; i < words; i++)
        buffer[i] = word_at(first + i / piece * stride + i % piece);
    CHECK(MPI_Type_vector((int)(words / piece), (int)piece, (int)stride, MPI_UINT64_T, &filetype));
    CHECK(MPI_Type_contiguous((int)words, MPI_UINT64_T, &whole));
    next_file();
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, hints);
    CHECK(MPI_File_set_view(fh, 8 * first, MPI_UINT64_T, committed(filetype), "native",
                            MPI_INFO_NULL));
    CHECK(transfer(WRITE, fh, 0, buffer, 1, committed(whole), &status));
    EXPECT(bytes_in(&status), 8 * words);
    set_context("reading back, %s, hints \"%s\"", way->name, hints);
    memset(buffer, 0, (size_t)words * sizeof *buffer);
    CHECK(transfer(READ, fh, 0, buffer, (int)words, MPI_UINT64_T, &status));
    EXPECT(bytes_in(&status), 8 * words);
    for (long i = 0; i < words; i++)
        if (!EXPECT(buffer[i] == word_at(first + i / piece * stride + i % piece), true))
            break;
    CHECK(MPI_File_close(&fh));
    check_file(first, piece, stride, words);
    CHECK(MPI_Type_free(&filetype));
    CHECK(MPI_Type_free(&whole));
    free(buffer);
}

static void one_piece(enum way_id id, const char *hints)
{
    way = &ways[id];
    if (rank == 0)
        round_trip(hints, 3, WORDS, WORDS, WORDS);
    else
        round_trip(hints, WORDS + 5000L * rank, 4000, 4000, 4000);
}

static void one_piece_independent(void)
{
    one_piece(POINTER, "");
}

static void one_piece_collective(void)
{
    one_piece(AT_ALL, "");
}

static void one_piece_aggregated(void)
{
    one_piece(I_ALL, "romio_cb_write=enable;romio_cb_read=enable;cb_nodes=2");
}

/* Rank 0 has eight words in each tile, and each other rank has one word in the first few. */
static void small_pieces(void)
{
    long stride = 7 + ranks;
    if (rank == 0)
        round_trip("", 0, 8, stride, WORDS);
    else
        round_trip("", 7 + rank, 1, stride, 1 << 22);
}

static void count_above_int(void)
{
#if MPI_VERSION >= 4
    const long words = rank == 0 ? WORDS : 1000, first = rank == 0 ? 0 : WORDS + 1000L * (rank - 1);
    uint64_t *buffer = allocate((size_t)words, sizeof *buffer);
    MPI_Status status;
    for (long i = 0; i < words; i++)
        buffer[i] = word_at(first + i);
    MPI_File fh = open_file(MPI_MODE_RDWR | MPI_MODE_CREATE, "");
    CHECK(MPI_File_write_ordered_c(fh, buffer, 8 * words, MPI_BYTE, &status));
    EXPECT(bytes_in(&status), 8 * words);
    CHECK(MPI_File_close(&fh));
    check_file(first, words, words, words);
    free(buffer);
#else
    skip_case("this MPI has no large-count calls");
#endif
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(one_piece_independent, ONCE, 1), CASE(one_piece_collective, ONCE, 1),
        CASE(one_piece_aggregated, ONCE, 1),  CASE(count_above_int, ONCE, 1),
        CASE(small_pieces, ONCE, 2),
    };
    return run_cases(argc, argv, cases, LENGTH(cases));
}
