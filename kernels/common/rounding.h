/* Exact rounding of integer results: the part of lanes.h from integers to integers.
 *
 * Signs are tested by shifting, which gives -1 or 0 at any width. A comparison would give 1 in a
 * scalar and -1 in a vector, and Oclgrind gets vector ones wrong.
 */

#define SIGN(x) ((x) >> 31)
/* The x87 unit of 32-bit x86 keeps extra bits, where rounding in floats needs each step rounded. */
#ifdef __i386__
#define ROUNDS_IN_FLOATS 0
#define ROUNDS_IN_DOUBLES 0
#else
#define ROUNDS_IN_FLOATS CLPOOL_SMALL_SUMS
#define ROUNDS_IN_DOUBLES CLPOOL_SMALL_PRODUCTS
#endif
#if CLPOOL_NATIVE_CPU /* Intel's _sat packs a vector in quarters. */
#define SATURATE(x) CONVERT(TARGET_SCALAR, clamp(x, TARGET_RANGE))
#else
#define SATURATE(x) PASTE(PASTE(convert_, WIDE(TARGET_SCALAR)), _sat)(x)
#endif

/* 1 or 0, given the whole number below the tie. */
INLINE WIDE(int) NAME(tie_goes_up)(WIDE(int) judged)
{
    return (CLPOOL_TIE_EVEN ? judged : SIGN(~judged)) & 1;
}

/* Rounds the value below + halves / (2 * unit), and adds the output's zero point. The fraction is
 * under 1, or under 1.5 when rounding to nearest. */
INLINE WIDE(int)
    NAME(round_from_floor)(WIDE(int) below, WIDE(int) halves, WIDE(int) unit, scaling_t scaling)
{
    const WIDE(int) stored = below + scaling.output_zero_point;
    const WIDE(int) judged = CLPOOL_TIE_CENTERED ? below : stored;
    if (CLPOOL_INTEGER_ROUNDING == ROUND_DOWN)
        return stored;
    if (CLPOOL_INTEGER_ROUNDING == ROUND_TOWARD_ZERO)
        return stored - SIGN(judged & -halves);
    return stored - SIGN(unit - halves - NAME(tie_goes_up)(judged));
}

#if (CLPOOL_WIDE_SUM || CLPOOL_RESCALE) && !ROUNDS_IN_DOUBLES

/* It holds 2^13 times any sum. */
#if CLPOOL_SMALL_SUMS
#define WORD int
#else
#define WORD long
#endif
#define UNSIGNED(x) CONVERT(PASTE(u, WORD), x)

/* sum * multiplier / (divisor * 2^shift), with no division of integers, which is slow everywhere.
 *
 * Floats estimate it in halves, to within 2^-20 of itself. That finds the nearest half, and the
 * side of it that the value is on, unless the two are that close. Then the remainder decides. It is
 * so small there that it comes out right, although the products that it is made of wrap around. */
INLINE NAME(target_t) NAME(round_quotient)(NAME(sum_t) sum, NAME(sum_t) count, scaling_t scaling)
{
    const SUM sign = CLPOOL_DIVISOR_MODE == DIVISOR_FIXED && scaling.fixed_divisor < 0 ? -1 : 1;
    const NAME(sum_t) dividend = sum * sign;
    const NAME(sum_t) divisor = max(count * sign, (NAME(sum_t))1);
    const float gain = (float)scaling.multiplier * as_float((128 - scaling.shift) << 23);
    const float saturating = 0x1p18F;
    const WIDE(float) halves =
        clamp(CONVERT(float, EXACT(dividend)) * (gain / CONVERT(float, EXACT(divisor))),
              -saturating, saturating);
    const WIDE(float) nearest = floor(halves + 0.5F);

    const PASTE(u, WORD) unit = (PASTE(u, WORD))(1L << scaling.shift);
    const PASTE(u, WORD) twice = 2 * (PASTE(u, WORD))scaling.multiplier;
    const WIDE(WORD) remainder =
        REINTERPRET(WORD, UNSIGNED(dividend) * twice -
                              UNSIGNED(CONVERT(int, nearest)) * (UNSIGNED(divisor) * unit));
    const WIDE(int) remainder_sign =
        CONVERT(int, clamp(remainder, (WIDE(WORD))(-1), (WIDE(WORD))1));
    const WIDE(float) side = fabs(halves - nearest) > 0x1p-20F * fabs(halves)
                                 ? copysign((WIDE(float))1, halves - nearest)
                                 : CONVERT(float, remainder_sign);
    const WIDE(int) quarters = CONVERT(int, 2 * nearest + side);
    const WIDE(int) judged =
        (quarters >> 2) + (CLPOOL_TIE_CENTERED ? 0 : scaling.output_zero_point);
    WIDE(int) lift = 0;
    if (CLPOOL_INTEGER_ROUNDING == ROUND_NEAREST)
        lift = 1 + NAME(tie_goes_up)(judged);
    if (CLPOOL_INTEGER_ROUNDING == ROUND_TOWARD_ZERO)
        lift = SIGN(judged) & 3;
    return SATURATE(((quarters + lift) >> 2) + scaling.output_zero_point);
}

#undef WORD
#undef UNSIGNED

#else

#if ROUNDS_IN_FLOATS || ROUNDS_IN_DOUBLES

/* Adding ROUNDER rounds a number to an integer, which it leaves in the lowest bits. */
#if ROUNDS_IN_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define FLOATING double
#define BITS long
#define STRETCH 0x1p-49
#define ROUNDER 0x1.8p52
#else
#define FLOATING float
#define BITS int
#define STRETCH (CLPOOL_NATIVE_CPU ? 0x1p-23F : 0x1p-20F)
#define ROUNDER 0x1.8p23F
#endif
#if CLPOOL_NATIVE_CPU /* its float stretch is too small to survive a rounding of the product */
#define ROUNDED_PRODUCT(a, b) fma(a, b, (WIDE(FLOATING))ROUNDER)
#else
#define ROUNDED_PRODUCT(a, b) ((a) * (b) + ROUNDER)
#endif
#define LOWEST_BITS(x, rounder) CONVERT(int, REINTERPRET(BITS, x) - PASTE(as_, BITS)(rounder))

/* The host sets CLPOOL_SMALL_SUMS where |dividend| + |output_zero_point| * divisor <= 2^18, or 7
 * times that on a CPU, whose exact division keeps the stretch within 2^-22. It sets
 * CLPOOL_SMALL_PRODUCTS where the same, once both are rescaled, is within 2^47. Then a quotient
 * that is stretched a little passes a tie or a whole number that it equals, whatever the division's
 * error, but reaches none that it was short of. */
INLINE WIDE(int) NAME(round_ratio)(NAME(sum_t) dividend, NAME(sum_t) divisor, scaling_t scaling)
{
    const int before = CLPOOL_TIE_CENTERED ? 0 : scaling.output_zero_point;
    const int after = scaling.output_zero_point - before;
#if ROUNDS_IN_DOUBLES
    /* Without rescaling the two are equal, and would carry `value` past the host's bound. */
    const double multiplier = CLPOOL_RESCALE ? (double)scaling.multiplier : 1;
    const double scale = CLPOOL_RESCALE ? (double)(1L << scaling.shift) : 1;
    const WIDE(double) unit = CONVERT(double, EXACT(divisor)) * scale;
    const WIDE(double) value =
        CONVERT(double, EXACT(dividend)) * multiplier + (double)before * unit;
#else
    const WIDE(float) unit = CONVERT(float, divisor);
    const WIDE(float) value = CONVERT(float, dividend + before * divisor);
#endif
    const WIDE(FLOATING) stretch = (1 + STRETCH) / unit;
    if (CLPOOL_INTEGER_ROUNDING == ROUND_TOWARD_ZERO)
        return CONVERT(int, value *stretch) + after;
    /* Adding a half keeps the quotient's floor, and moves the quotient off any whole number. */
    if (CLPOOL_INTEGER_ROUNDING == ROUND_DOWN)
        return CONVERT(int, floor((value + (FLOATING)0.5F) * stretch)) + after;
    const WIDE(FLOATING) away = ROUNDED_PRODUCT(value, stretch);
    if (!CLPOOL_TIE_EVEN)
        return LOWEST_BITS(away, ROUNDER) + after;
    /* These two differ only at a tie. Their sum has one bit less, and is rounded to even. */
    const WIDE(FLOATING) toward = ROUNDED_PRODUCT(value, stretch * (1 - 2 * STRETCH));
    return LOWEST_BITS(away + toward, 2 * ROUNDER) + after;
}

#else

/* Devices have no vector division of integers. So floats estimate the quotient's floor, low by at
 * most one, and the integer remainder corrects it. The host sets CLPOOL_WIDE_SUM unless
 * |sum| < 2^29 and the quotient is below 2^17, where the estimate errs by far less than the quarter
 * that it is lowered by. */
INLINE WIDE(int) NAME(round_ratio)(WIDE(int) dividend, WIDE(int) divisor, scaling_t scaling)
{
    const WIDE(float) reciprocal = 1.0F / CONVERT(float, divisor);
    /* The offset makes the estimate positive, so that the conversion rounds down. */
    const int offset = 1 << 17;
    const WIDE(int) estimate =
        CONVERT(int, CONVERT(float, dividend) * reciprocal + ((float)offset - 0.25F)) - offset;
    /* An estimate is low only where the fraction is under about a quarter. There the remainder
     * passes the divisor, which rounding to nearest takes care of by going up. */
    const WIDE(int) rest = dividend - estimate * divisor;
    const WIDE(int) low =
        CLPOOL_INTEGER_ROUNDING == ROUND_NEAREST ? (WIDE(int))0 : ~SIGN(rest - divisor);
    return NAME(round_from_floor)(estimate - low, 2 * (rest - (divisor & low)), divisor, scaling);
}

#endif

INLINE NAME(target_t) NAME(round_quotient)(NAME(sum_t) sum, NAME(sum_t) count, scaling_t scaling)
{
    const SUM sign = CLPOOL_DIVISOR_MODE == DIVISOR_FIXED && scaling.fixed_divisor < 0 ? -1 : 1;
    const WIDE(int) result =
        NAME(round_ratio)(sum * sign, max(count * sign, (NAME(sum_t))1), scaling);
#if CLPOOL_TARGET_TYPE == CLPOOL_TYPE && CLPOOL_DIVISOR_MODE != DIVISOR_FIXED && !CLPOOL_RESCALE
    if (scaling.zero_point == scaling.output_zero_point)
        return CONVERT(TARGET_SCALAR, result);
#endif
    return SATURATE(result);
}

#endif

#undef SIGN
#undef SATURATE
