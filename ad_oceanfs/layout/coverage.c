#include "coverage.h"

#define ALL (~(uint64_t)0)

/* Gathers the bits of one word, since an atomic update costs far more than a small piece. */
struct marker {
    _Atomic uint64_t *words;
    int64_t index;
    uint64_t bits;
};

static inline void flush(const struct marker *marker)
{
    if (marker->bits == ALL)
        atomic_store_explicit(&marker->words[marker->index], ALL, memory_order_relaxed);
    else if (marker->bits)
        atomic_fetch_or_explicit(&marker->words[marker->index], marker->bits, memory_order_relaxed);
}

static inline void mark_word(struct marker *marker, int64_t index, uint64_t bits)
{
    if (index != marker->index) {
        flush(marker);
        marker->index = index;
        marker->bits = 0;
    }
    marker->bits |= bits;
}

static inline uint64_t bits_from(int64_t bit)
{
    return ALL << (bit & 63);
}

static inline uint64_t bits_through(int64_t bit)
{
    return ALL >> (63 - (bit & 63));
}

static inline void mark_piece(struct marker *marker, int64_t first, int64_t length)
{
    int64_t last = first + length - 1;
    uint64_t bits = bits_from(first);

    for (int64_t index = first >> 6; index < last >> 6; index++, bits = ALL)
        mark_word(marker, index, bits);
    mark_word(marker, last >> 6, bits & bits_through(last));
}

/* Marks a run whose stride is under 64 bits a word at a time, by shifting one comb of pieces. */
static void mark_comb(struct marker *marker, struct ofs_run run)
{
    uint64_t piece = bits_through(run.bytes - 1);
    uint64_t comb = 0;
    int64_t drift = 0;

    for (; drift < 64; drift += run.stride)
        comb |= piece << drift;
    drift -= 64;

    int64_t last = run.offset + (run.count - 1) * run.stride + run.bytes - 1;
    int64_t phase = run.offset & 63; /* where the first piece that starts in a word does so */
    uint64_t mask = bits_from(run.offset);
    for (int64_t index = run.offset >> 6; index <= last >> 6; index++, mask = ALL) {
        while (phase >= run.stride)
            phase -= run.stride;
        if (index == last >> 6)
            mask &= bits_through(last);
        mark_word(marker, index, (comb << phase | piece >> (run.stride - phase)) & mask);
        phase += drift;
    }
}

void ofs_coverage_mark(struct ofs_coverage coverage, const struct ofs_run *runs, int count,
                       int64_t origin)
{
    struct marker marker = {coverage.words, 0, 0};
    int shift = coverage.shift;

    for (const struct ofs_run *run = runs; run < runs + count; run++) {
        struct ofs_run bits = {(run->offset - origin) >> shift, run->bytes >> shift,
                               run->stride >> shift, run->count};
        if (bits.count > 8 && bits.stride < 64) {
            mark_comb(&marker, bits);
            continue;
        }
        for (int64_t i = 0; i < bits.count; i++)
            mark_piece(&marker, bits.offset + i * bits.stride, bits.bytes);
    }
    flush(&marker);
}

/* The first bit in [bit, end) that is set after an XOR with `flip`, or `end`. */
static inline int64_t find(_Atomic uint64_t *words, int64_t bit, int64_t end, uint64_t flip)
{
    for (; bit < end; bit = (bit | 63) + 1) {
        uint64_t word = atomic_load_explicit(&words[bit >> 6], memory_order_relaxed) ^ flip;
        if ((word &= bits_from(bit)))
            return ofs_min((bit & ~(int64_t)63) + __builtin_ctzll(word), end);
    }
    return end;
}

struct ofs_range ofs_coverage_next(struct ofs_coverage coverage, struct ofs_range within)
{
    int shift = coverage.shift;
    int64_t end = within.end >> shift;
    int64_t first = find(coverage.words, within.first >> shift, end, 0);

    return (struct ofs_range){first << shift, find(coverage.words, first, end, ALL) << shift};
}

struct ofs_covered ofs_coverage_count(struct ofs_coverage coverage, struct ofs_range within)
{
    int shift = coverage.shift;
    int64_t end = within.end >> shift, first = find(coverage.words, within.first >> shift, end, 0);
    struct ofs_covered covered = {{first, first}, 0, 0};
    uint64_t before = 0; /* the last bit of the word before */

    for (int64_t bit = first; bit < end; bit = (bit | 63) + 1) {
        uint64_t word = atomic_load_explicit(&coverage.words[bit >> 6], memory_order_relaxed) &
                        bits_from(bit) & bits_through(ofs_min(bit | 63, end - 1));
        covered.pieces +=
            word == ALL ? !before : __builtin_popcountll(word & ~(word << 1 | before));
        covered.bytes += word == ALL ? 64 : __builtin_popcountll(word);
        if (word)
            covered.span.end = (bit | 63) + 1 - __builtin_clzll(word);
        before = word >> 63;
    }
    return (struct ofs_covered){
        {first << shift, covered.span.end << shift}, covered.pieces, covered.bytes << shift};
}

void ofs_coverage_clear(struct ofs_coverage coverage, struct ofs_range range)
{
    int shift = coverage.shift + 6;

    for (int64_t index = range.first >> shift; index <= range.end >> shift; index++)
        atomic_store_explicit(&coverage.words[index], 0, memory_order_relaxed);
}
