/* The type header: how each type is loaded, summed, divided and stored.
 *
 *     source_t --widen()--> sum_t --finish()--> target_t
 *
 * widen() removes a zero point, so padding is 0 in every type. finish() divides by a divisor_t,
 * clamps and rounds. Every result of every kernel passes through it.
 *
 * lanes.h defines the types and operations twice: for scalars (sum_t, load_sum, ...) and for
 * vectors of CLPOOL_LANES (sum_tv, load_sumv, ...).
 *
 * Defines: CLPOOL_TYPE (the source's), CLPOOL_LANES, CLPOOL_EMPTY_NAN and CLPOOL_DIVISOR_MODE.
 * CLPOOL_TARGET_TYPE, if it differs. Integers have those of rounding.h too, and the rest have a
 * default below.
 */
#ifndef CLPOOL_ELEMENT_H
#define CLPOOL_ELEMENT_H

#include "common/types.h"

#ifndef CLPOOL_NATIVE_CPU /* a real CPU, whose division is correctly rounded, under Clang */
#define CLPOOL_NATIVE_CPU 0
#endif
#ifndef CLPOOL_LONG_DIVISOR
#define CLPOOL_LONG_DIVISOR 0
#endif
#ifndef CLPOOL_CLAMP
#define CLPOOL_CLAMP 0
#endif
#ifndef CLPOOL_SMALL_SUMS
#define CLPOOL_SMALL_SUMS 0
#endif
#ifndef CLPOOL_SMALL_PRODUCTS
#define CLPOOL_SMALL_PRODUCTS 0
#endif

#define TARGET_IS_HALF (CLPOOL_TARGET_TYPE == TYPE_FLOAT16 || CLPOOL_TARGET_TYPE == TYPE_BFLOAT16)

/* The values of CLPOOL_INTEGER_ROUNDING. */
#define ROUND_NEAREST 0
#define ROUND_DOWN 1
#define ROUND_TOWARD_ZERO 2
#ifndef CLPOOL_INTEGER_ROUNDING
#define CLPOOL_INTEGER_ROUNDING ROUND_NEAREST
#endif

/* A real number of scaling_t. */
#if HAS_FLOAT64
#define REAL_OF(high, low) as_double(upsample(high, (uint)(low)))
#else
#define REAL_OF(high, low) as_float(high)
#endif

/* A divisor is the product of a whole number for each axis. It is kept in a type that holds it
 * exactly. A fixed divisor is not part of it: finish() takes that from scaling_t. */
#if CLPOOL_LONG_DIVISOR && CLPOOL_DIVISOR_MODE != DIVISOR_FIXED
#define DIVISOR INDEX
#else
#define DIVISOR SUM
#endif

#define WIDTH
#define NAME(name) name
#include "common/lanes.h"

#if CLPOOL_LANES == 1
#define WIDTH
#else
#define WIDTH CLPOOL_LANES
#endif
#define NAME(name) name##v
#include "common/lanes.h"

/* An axis's factor in a divisor. An empty window's sum is 0, so dividing it by 0 gives NaN, and by
 * 1 gives zero. */
INLINE divisor_t divisor_of(int count)
{
    return (divisor_t)((IS_INTEGER && TARGET_IS_INTEGER) || CLPOOL_EMPTY_NAN ? count
                                                                             : greater(count, 1));
}

/* A vector whose lanes can be indexed. */
typedef union {
    sum_tv vector;
    sum_t lane[CLPOOL_LANES];
} sum_lanes_t;

/* Adds up the lanes, pairwise. */
INLINE sum_t sum_of_lanes(sum_tv sums)
{
#if CLPOOL_LANES == 16
    const PASTE(SUM, 8) eight = sums.lo + sums.hi;
#elif CLPOOL_LANES == 8
    const sum_tv eight = sums;
#endif
#if CLPOOL_LANES >= 8
    const PASTE(SUM, 4) four = eight.lo + eight.hi;
#elif CLPOOL_LANES == 4
    const sum_tv four = sums;
#endif
#if CLPOOL_LANES >= 4
    const PASTE(SUM, 2) two = four.lo + four.hi;
    return two.x + two.y;
#elif CLPOOL_LANES == 2
    return sums.x + sums.y;
#else
    return sums;
#endif
}

#endif
