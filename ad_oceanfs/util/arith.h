/* Ranges and integer arithmetic for the whole engine. Ranges are half-open and in bytes. */
#ifndef OFS_ARITH_H
#define OFS_ARITH_H

#include <stdbool.h>
#include <stdint.h>

/* Every offset and size stays below this, so that adding two of them cannot overflow. */
#define OFS_LIMIT ((int64_t)1 << 62)
#define OFS_KIB ((int64_t)1 << 10)
#define OFS_MIB ((int64_t)1 << 20)

struct ofs_range {
    int64_t first, end;
};

static inline int64_t ofs_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ofs_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ofs_clamp(int64_t value, int64_t least, int64_t most)
{
    return ofs_max(least, ofs_min(value, most));
}

static inline bool ofs_is_empty(struct ofs_range range)
{
    return range.first >= range.end;
}

static inline bool ofs_overlap(struct ofs_range a, struct ofs_range b)
{
    return ofs_max(a.first, b.first) < ofs_min(a.end, b.end);
}

/* The least range that holds both. */
static inline struct ofs_range ofs_hull(struct ofs_range a, struct ofs_range b)
{
    if (ofs_is_empty(a) || ofs_is_empty(b))
        return ofs_is_empty(b) ? a : b;
    return (struct ofs_range){ofs_min(a.first, b.first), ofs_max(a.end, b.end)};
}

/* The same for ranges that count even if they are empty. OFS_NO_BOUNDS changes nothing. */
#define OFS_NO_BOUNDS ((struct ofs_range){INT64_MAX, INT64_MIN})

static inline struct ofs_range ofs_bounds(struct ofs_range a, struct ofs_range b)
{
    return (struct ofs_range){ofs_min(a.first, b.first), ofs_max(a.end, b.end)};
}

/* Of two counts, stopping at the limit. */
static inline int64_t ofs_sum(int64_t a, int64_t b)
{
    return a + ofs_min(b, OFS_LIMIT - a);
}

static inline int64_t ofs_round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Stores a * b + c, or returns false if that is past the limit. */
static inline bool ofs_scale(int64_t a, int64_t b, int64_t c, int64_t *result)
{
    return !__builtin_mul_overflow(a, b, result) && !__builtin_add_overflow(*result, c, result) &&
           *result<OFS_LIMIT && * result> - OFS_LIMIT;
}

/* A positive divisor with its inverse, which is computed once so that loops only multiply. */
struct ofs_divisor {
    int64_t value;
    double inverse;
};

static inline struct ofs_divisor ofs_divisor(int64_t value)
{
    return (struct ofs_divisor){value, value > 0 ? 1.0 / (double)value : 0.0};
}

/* Exactly x / by.value, for 0 <= x <= OFS_LIMIT. The second estimate mends the first's rounding. */
static inline int64_t ofs_quotient(int64_t x, struct ofs_divisor by)
{
    int64_t quotient = (int64_t)((double)x * by.inverse);
    quotient += (int64_t)((double)(x - quotient * by.value) * by.inverse);
    int64_t rest = x - quotient * by.value;
    return quotient + (rest >= by.value) - (rest < 0);
}

static inline int64_t ofs_remainder(int64_t x, struct ofs_divisor by)
{
    return x - ofs_quotient(x, by) * by.value;
}

#endif
