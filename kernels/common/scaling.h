/* sum * gain / divisor: the part of lanes.h from integers to floats, and from floats to integers.
 *
 * gain / divisor is worked out as the sum of two floats, which compilers hoist or fold. The product
 * with it is then right to 2^-42 before its one rounding, and needs no division. */

/* Whether a float may be too short for a sum or a divisor. */
#define IS_LONG ((IS_INTEGER && !CLPOOL_SMALL_SUMS) || CLPOOL_LONG_DIVISOR)
#if CLPOOL_LONG_DIVISOR /* rounded up, a fixed one may not fit an int */
#define WHOLE INDEX
#else
#define WHOLE DIVISOR
#endif
#define LEFT_OVER(type, x, rounded) CONVERT(REAL, EXACT(x) - CONVERT(EXACT_TYPE(type), rounded))

/* It stands for total * factor + tail, where the tail is a few units of the last place. */
typedef struct {
    NAME(real_t) total, factor, tail;
} NAME(product_t);

INLINE NAME(product_t) NAME(product_of)(NAME(sum_t) sum, NAME(divisor_t) divisor, scaling_t scaling)
{
    const NAME(real_t) gain = REAL_OF(scaling.gain, scaling.gain_low);
    const NAME(real_t) gain_rest = HAS_FLOAT64 ? 0 : as_float(scaling.gain_low);
    const WIDE(WHOLE) whole = CLPOOL_DIVISOR_MODE == DIVISOR_FIXED
                                  ? (WIDE(WHOLE))(WHOLE)scaling.fixed_divisor
                                  : CONVERT(WHOLE, divisor);
    const NAME(real_t) count = CONVERT(REAL, EXACT(whole));
    const NAME(real_t) reciprocal = 1 / count;
    const NAME(real_t) factor = gain * reciprocal;
    NAME(real_t) remainder = NAME(less_product)(gain, factor, count) + gain_rest;
    if (IS_LONG)
        remainder -= factor * LEFT_OVER(WHOLE, whole, count);

    const NAME(real_t) total = CONVERT(REAL, EXACT(sum));
    NAME(real_t) tail = total * (remainder * reciprocal);
    if (IS_LONG && IS_INTEGER)
        tail += factor * LEFT_OVER(SUM, sum, total);
    return (NAME(product_t)){total, factor, tail};
}

/* How far the product lies above x. */
INLINE NAME(real_t) NAME(excess)(NAME(product_t) p, NAME(real_t) x)
{
    return p.tail - NAME(less_product)(x, p.total, p.factor);
}

#if IS_INTEGER

INLINE NAME(real_t) NAME(dequantise)(NAME(product_t) p)
{
#if defined(CLPOOL_LACKS_FMA) && !HAS_FLOAT64
    const NAME(real_t) estimate = p.total * p.factor;
    const NAME(real_t) mean = estimate + NAME(excess)(p, estimate);
#else
    const NAME(real_t) mean = fma(p.total, p.factor, p.tail);
#endif
#if TARGET_IS_HALF && !HAS_FLOAT64
    return NAME(break_tie)(mean, NAME(excess)(p, mean));
#else
    return mean;
#endif
}

#else

/* An estimate finds the nearest place where the result steps: a half, or else a whole number. The
 * product then says which side of that it is on, or that it is there, to within its own noise. */
INLINE NAME(real_t) NAME(round_product)(NAME(product_t) p, int zero_point)
{
    const NAME(real_t) estimate = p.total * p.factor;
    const REAL origin = CLPOOL_TIE_CENTERED ? 0 : (REAL)zero_point;
    const REAL noise = 0x1p-40F;
#if CLPOOL_INTEGER_ROUNDING == ROUND_NEAREST
    const NAME(real_t) below = floor(estimate);
    const NAME(real_t) tie = below + 0.5F;
    /* Its sign says whether a tie goes up. */
    NAME(real_t) upward = tie + origin;
    if (CLPOOL_TIE_EVEN)
        upward -= 2 * floor(0.5F * upward) + 1;
    return NAME(excess)(p, tie) > copysign(noise * tie, -upward) ? below + 1 : below;
#else
    const NAME(real_t) whole = floor(estimate + 0.5F);
    const NAME(real_t) above = NAME(excess)(p, whole);
    const NAME(real_t) down = above < -noise * fabs(whole) ? whole - 1 : whole;
    const NAME(real_t) up = above > noise * fabs(whole) ? whole + 1 : whole;
    if (CLPOOL_INTEGER_ROUNDING == ROUND_DOWN)
        return down;
    return whole + origin > 0 ? down : (whole + origin < 0 ? up : whole);
#endif
}

/* The bounds saturate it too. NaN counts as 0. */
INLINE NAME(target_t) NAME(quantise)(NAME(product_t) p, scaling_t scaling)
{
    const int zero_point = scaling.output_zero_point;
    const NAME(real_t) lowest = (REAL)(scaling.clamp_min - zero_point);
    const NAME(real_t) highest = (REAL)(scaling.clamp_max - zero_point);
    NAME(real_t) steps = NAME(round_product)(p, zero_point);
    steps = isordered(steps, steps) ? steps : 0;
    steps = steps > lowest ? steps : lowest;
    steps = steps < highest ? steps : highest;
    return CONVERT(TARGET_SCALAR, CONVERT(int, steps) + zero_point);
}

#endif

#undef IS_LONG
#undef WHOLE
#undef LEFT_OVER
