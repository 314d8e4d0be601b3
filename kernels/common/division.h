/* Correctly rounded division of float sums: the part of lanes.h from floats to floats.
 *
 * OpenCL lets a float32 division be 2.5 ulp off, and a product with a reciprocal is no better: it
 * makes the mean of nine ones 1.0000001. There are three ways to the right quotient here.
 *
 *   - With CLPOOL_NATIVE_CPU, the device's own division is right, as a CPU's is. So is any
 *     device's in float64.
 *   - Elsewhere, an estimate is corrected by its remainder.
 *   - With CLPOOL_LONG_DIVISOR, divisors past LARGEST_FLOAT_DIVISOR take an integer long division.
 *
 * CLPOOL_UNIFORM_DIVISOR, if defined, is the one divisor that a specialised build has.
 */

/* Corrects an estimate of sum / divisor. The remainder is exact, unless the sum is infinite: then
 * it is NaN, and fmin() replaces it with a number that leaves the estimate infinite. */
INLINE NAME(sum_t) NAME(corrected)(NAME(sum_t) estimate, NAME(sum_t) sum, NAME(sum_t) divisor,
                                   NAME(sum_t) reciprocal)
{
    const NAME(sum_t) remainder =
        fmin(NAME(less_product)(sum, estimate, divisor), (NAME(sum_t))MAXFLOAT);
    return MULTIPLY_ADD(remainder, reciprocal, estimate);
}

/* sum / divisor with no divider, given a reciprocal that is within 2.5 ulp. The divisor is a whole
 * number up to 2^18, so the quotient is either a tie or at least 2^-19 ulp from one, and the
 * correction errs by less than that. */
INLINE NAME(sum_t)
    NAME(divide_by_reciprocal)(NAME(sum_t) sum, NAME(sum_t) divisor, NAME(sum_t) reciprocal)
{
#if CLPOOL_TARGET_TYPE == TYPE_FLOAT32 && CLPOOL_UNIFORM_DIVISOR % 2 == 0 && \
    !defined(CLPOOL_LACKS_FMA)
    /* Only a subnormal quotient by an even divisor can be a tie, and must then go to the even
     * neighbour. Twice the rounded half is that neighbour, and a reciprocal that is a little low
     * does not leave it. Devices without fma() have no subnormals either. */
    const NAME(sum_t) low = reciprocal * (1 - 0x1p-20F);
    const NAME(sum_t) halved = NAME(corrected)(sum * (0.5F * low), sum, 2 * divisor, 0.5F * low);
    return NAME(corrected)(2 * halved, sum, divisor, low);
#else
    return NAME(corrected)(sum * reciprocal, sum, divisor, reciprocal);
#endif
}

/* For a divisor up to LARGEST_FLOAT_DIVISOR. A sum of -0 counts as 0, as in the frameworks, whose
 * sums start from 0. finish() sees to that in a gradient. */
INLINE NAME(sum_t) NAME(divide_by_float)(NAME(sum_t) sum, NAME(sum_t) divisor)
{
#if CLPOOL_NATIVE_CPU || HAS_FLOAT64
    return (CLPOOL_GRADIENT ? sum : sum + 0) / divisor;
#elif CLPOOL_UNIFORM_DIVISOR > 0 && (CLPOOL_UNIFORM_DIVISOR & (CLPOOL_UNIFORM_DIVISOR - 1)) == 0
    return (sum + 0) * (1 / divisor);
#else
    return NAME(divide_by_reciprocal)(sum, divisor, 1 / divisor);
#endif
}

#if CLPOOL_LONG_DIVISOR

#ifdef CLPOOL_LACKS_INT64
#define CLPOOL_DIVISOR_BITS 31
#endif
#include "common/long_division.h"

INLINE NAME(sum_t) NAME(divide)(NAME(sum_t) sum, WIDE(INDEX) divisor)
{
#if WIDTH + 0
    float sums[WIDTH];
    index_t divisors[WIDTH];
    WIDE(vstore)(sum, 0, sums);
    WIDE(vstore)(divisor, 0, divisors);
    for (int i = 0; i < WIDTH; i++)
        sums[i] = divide(sums[i], divisors[i]);
    return WIDE(vload)(0, sums);
#else
    return divisor > LARGEST_FLOAT_DIVISOR(CLPOOL_NATIVE_CPU)
               ? long_division(sum, divisor)
               : divide_by_float(sum, (float)divisor);
#endif
}

#else

INLINE NAME(sum_t) NAME(divide)(NAME(sum_t) sum, NAME(sum_t) divisor)
{
    return NAME(divide_by_float)(sum, divisor);
}

#endif
