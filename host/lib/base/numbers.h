/* Small arithmetic on sizes. */
#ifndef CLPOOL_NUMBERS_H
#define CLPOOL_NUMBERS_H

#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
    return min64(max64(value, low), high);
}

static inline double bounded(double value, double low, double high)
{
    const double raised = value > low ? value : low;
    return raised < high ? raised : high;
}

/* These three take any a, and b > 0. */
static inline int64_t floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b > 0);
}

static inline int64_t round_up(int64_t a, int64_t b)
{
    return ceil_div(a, b) * b;
}

/* Splits `all` into the fewest equal shares of at most `most`, and returns a share's size. */
static inline int64_t even_share(int64_t all, int64_t most)
{
    return ceil_div(all, max64(ceil_div(all, max64(most, 1)), 1));
}

/* The bits that a number from 0 up needs. */
static inline int bit_length(int64_t value)
{
    return value > 0 ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

/* For a, b >= 0. It stops at INT64_MAX, which is past every limit. */
static inline int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

#endif
