/* The one type header: how each type is loaded, summed, finished and stored.
 *
 * A stored element_t is loaded as a sum_t, with its zero point removed, so padding is 0 in every
 * type. A divisor is carried as a "norm", also a sum_t: its reciprocal in float types and itself in
 * integer ones. Either way, the norms of the axes multiply.
 *
 * lanes.h defines the operations twice: for scalars (sum_t, load_sum, ...) and for vectors of
 * CLPOOL_LANES (sum_tv, load_sumv, ...).
 *
 * Defines: CLPOOL_TYPE, CLPOOL_LANES, CLPOOL_EMPTY_NAN and, for integers, CLPOOL_WIDE_SUM,
 * CLPOOL_RESCALE, CLPOOL_TIE_EVEN and CLPOOL_TIE_CENTERED. Tuned variants add CLPOOL_SMALL_SUMS.
 */
#ifndef CLPOOL_ELEMENT_H
#define CLPOOL_ELEMENT_H

#include "common/geometry.h"

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

#if CLPOOL_TYPE == TYPE_FLOAT32
#define ELEMENT float
#elif CLPOOL_TYPE == TYPE_FLOAT16 || CLPOOL_TYPE == TYPE_BFLOAT16
#define ELEMENT ushort
#elif CLPOOL_TYPE == TYPE_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ELEMENT double
#elif CLPOOL_TYPE == TYPE_INT8
#define ELEMENT char
#elif CLPOOL_TYPE == TYPE_UINT8
#define ELEMENT uchar
#else
#define ELEMENT short
#endif

#define IS_INTEGER (CLPOOL_TYPE >= TYPE_INT8)

/* MASK is the integer type that comparing two sums gives. */
#if CLPOOL_TYPE == TYPE_FLOAT64
#define SUM double
#define MASK long
#elif !IS_INTEGER
#define SUM float
#define MASK int
#elif CLPOOL_WIDE_SUM
#define SUM long
#define MASK long
#else
#define SUM int
#define MASK int
#endif

/* Long float sums are cascaded: each level adds up 2^CASCADE_BITS sums of the level below, and the
 * top level all that it is given. Integer sums are exact, and need one level. */
#define CASCADE_BITS 5
#define CASCADE_BLOCK (1 << CASCADE_BITS)
#define CASCADE_LEVELS (IS_INTEGER ? 1 : 6)

/* It is the default on NVIDIA's devices, where libclc emulates the suffixed form in software. */
#ifdef __NVPTX__
#define TO_NEAREST_EVEN
#else
#define TO_NEAREST_EVEN _rte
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

INLINE sum_t norm_of(int divisor)
{
#if IS_INTEGER
    return divisor;
#else
    /* An empty window's sum is 0, so its norm decides its result. */
    const sum_t empty = CLPOOL_EMPTY_NAN ? (sum_t)NAN : (sum_t)0;
    /* A branch around the division would keep NVIDIA's compiler from reusing it. */
    return (divisor == 0 ? empty : (sum_t)1) * ((sum_t)1 / (sum_t)(divisor == 0 ? 1 : divisor));
#endif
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
