/* The operations of element.h at one width. It is included once for each, with WIDTH as the suffix
 * of OpenCL's vector types (empty for scalars) and NAME() to mark names. */

#include "common/conversion.h"

typedef WIDE(DIVISOR) NAME(divisor_t);
/* Compilers split vloadn() into scalar loads, but keep an access through such a pointer whole. */
typedef NAME(source_t) __attribute__((aligned(sizeof(SOURCE_SCALAR)))) NAME(unaligned_source_t);
typedef NAME(target_t) __attribute__((aligned(sizeof(TARGET_SCALAR)))) NAME(unaligned_target_t);
typedef NAME(sum_t) __attribute__((aligned(sizeof(SUM)))) NAME(unaligned_sum_t);
typedef NAME(divisor_t) __attribute__((aligned(sizeof(DIVISOR)))) NAME(unaligned_divisor_t);

#if IS_INTEGER && TARGET_IS_INTEGER
#include "common/rounding.h"
#else
#include "common/precision.h"
#if IS_INTEGER || TARGET_IS_INTEGER
#include "common/scaling.h"
#else
#include "common/division.h"
#endif
#endif

/* Turns a sum into a result. */
INLINE NAME(target_t) NAME(finish)(NAME(sum_t) sum, NAME(divisor_t) divisor, scaling_t scaling)
{
#if IS_INTEGER && TARGET_IS_INTEGER
    if (CLPOOL_DIVISOR_MODE == DIVISOR_FIXED)
        divisor = scaling.fixed_divisor;
    const NAME(target_t) result = NAME(round_quotient)(sum, divisor, scaling);
    if (!CLPOOL_CLAMP)
        return result;
    return clamp(result, (NAME(target_t))(TARGET_SCALAR)scaling.clamp_min,
                 (NAME(target_t))(TARGET_SCALAR)scaling.clamp_max);
#elif TARGET_IS_INTEGER
    return NAME(quantise)(NAME(product_of)(sum, divisor, scaling), scaling);
#else
#if IS_INTEGER
    NAME(real_t) mean = NAME(dequantise)(NAME(product_of)(sum, divisor, scaling));
#elif CLPOOL_DIVISOR_MODE == DIVISOR_FIXED
    NAME(real_t) mean = NAME(divide)(sum, abs(scaling.fixed_divisor));
    mean = scaling.fixed_divisor < 0 ? -mean : mean;
#else
    NAME(real_t) mean = NAME(divide)(sum, divisor);
#endif
    /* Frameworks add a gradient's quotients to 0, so it is never -0. */
    if (CLPOOL_GRADIENT)
        mean = mean * (SCALES_TERMS ? (REAL)POWER_OF_TWO(scaling.shift) : 1) + 0;
    if (CLPOOL_CLAMP) { /* Unlike fmax() and fmin(), comparisons let NaN through. */
        const NAME(real_t) lowest = REAL_OF(scaling.clamp_min, scaling.clamp_min_low);
        const NAME(real_t) highest = REAL_OF(scaling.clamp_max, scaling.clamp_max_low);
        mean = mean < lowest ? lowest : mean;
        mean = mean > highest ? highest : mean;
    }
    return NAME(narrow)(NAME(to_narrowed)(mean));
#endif
}

/* These two need no more than an element's alignment. */
INLINE NAME(sum_t) NAME(load_sum)(global const source_t *from, scaling_t scaling)
{
    return NAME(widen)(*(global const NAME(unaligned_source_t) *)from, scaling);
}

INLINE void NAME(store_mean)(global target_t *to, NAME(sum_t) sum, NAME(divisor_t) divisor,
                             scaling_t scaling)
{
    *(global NAME(unaligned_target_t) *)to = NAME(finish)(sum, divisor, scaling);
}

/* A sum of any number of terms, whose error grows with the logarithm of that number. It only adds,
 * so infinities stay infinite. Start it as {0}, or for Mesa's sake with cascade_clear(). */
typedef struct {
    uint terms;
    NAME(sum_t) level[CASCADE_LEVELS];
} NAME(cascade_t);

INLINE void NAME(cascade_clear)(NAME(cascade_t) * cascade)
{
    cascade->terms = 0;
#pragma unroll
    for (int i = 0; i < CASCADE_LEVELS; i++)
        cascade->level[i] = 0;
}

INLINE void NAME(cascade_add)(NAME(cascade_t) * cascade, NAME(sum_t) term)
{
    cascade->level[0] += term;
    if (++cascade->terms % CASCADE_BLOCK != 0)
        return;
#pragma unroll
    for (int i = 1; i < CASCADE_LEVELS; i++) {
        if (cascade->terms % (1U << (i * CASCADE_BITS)) == 0) {
            cascade->level[i] += cascade->level[i - 1];
            cascade->level[i - 1] = 0;
        }
    }
}

INLINE NAME(sum_t) NAME(cascade_total)(const NAME(cascade_t) * cascade)
{
    NAME(sum_t) total = cascade->level[0];
#pragma unroll
    for (int i = 1; i < CASCADE_LEVELS; i++)
        total += cascade->level[i];
    return total;
}

#undef WIDE
#undef CONVERT
#undef REINTERPRET
#undef EXACT_TYPE
#undef EXACT
#undef WIDTH
#undef NAME
