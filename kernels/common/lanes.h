/* The operations of element.h at one width. It is included once for each, with WIDTH as the suffix
 * of OpenCL's vector types (empty for scalars) and NAME() to mark names. */

#define WIDE(type) PASTE(type, WIDTH)
#if WIDTH + 0
#define CONVERT(type, x) PASTE(convert_, WIDE(type))(x)
#else /* NVIDIA's compiler cannot see into convert_int(), nor merge it with a load or a shift */
#define CONVERT(type, x) ((type)(x))
#endif
#define REINTERPRET(type, x) PASTE(as_, WIDE(type))(x)

typedef WIDE(ELEMENT) NAME(element_t);
typedef WIDE(SUM) NAME(sum_t);
typedef WIDE(MASK) NAME(mask_t);
/* Compilers split vloadn() into scalar loads, but keep an access through such a pointer whole. */
typedef WIDE(ELEMENT) __attribute__((aligned(sizeof(ELEMENT)))) NAME(unaligned_element_t);
typedef WIDE(SUM) __attribute__((aligned(sizeof(SUM)))) NAME(unaligned_sum_t);

INLINE NAME(sum_t) NAME(widen)(NAME(element_t) x, scaling_t scaling)
{
    (void)scaling;
#if IS_INTEGER
    return CONVERT(SUM, x) - (SUM)scaling.zero_point;
#elif CLPOOL_TYPE == TYPE_FLOAT16
    return WIDE(vload_half)(0, (const half *)&x);
#elif CLPOOL_TYPE == TYPE_BFLOAT16
    return REINTERPRET(float, CONVERT(uint, x) << 16);
#else
    return x;
#endif
}

#if IS_INTEGER
#include "common/rounding.h"
#endif

/* Divides a sum by its divisor, and rounds it to the stored type. */
INLINE NAME(element_t) NAME(finish)(NAME(sum_t) sum, NAME(sum_t) norm, scaling_t scaling)
{
    (void)scaling;
#if IS_INTEGER
    return NAME(round_quotient)(sum, norm, scaling);
#elif CLPOOL_TYPE == TYPE_FLOAT16
    NAME(element_t) bits;
    PASTE(WIDE(vstore_half), TO_NEAREST_EVEN)(sum * norm, 0, (half *)&bits);
    return bits;
#elif CLPOOL_TYPE == TYPE_BFLOAT16
    const NAME(sum_t) mean = sum * norm;
    const WIDE(uint) bits = REINTERPRET(uint, mean);
    /* Half a unit is added, but not to a tie that is even already, nor to a NaN, which it could
     * carry over into zero. A product's NaN is quiet, and so shows in its upper half. */
    const NAME(mask_t) rounds = isordered(mean, mean) & ((bits & 0x17fffU) != 0);
    return CONVERT(ushort, select(bits, bits + 0x8000U, rounds) >> 16);
#else
    return sum * norm;
#endif
}

/* These two need no more than an element's alignment. */
INLINE NAME(sum_t) NAME(load_sum)(global const element_t *from, scaling_t scaling)
{
    return NAME(widen)(*(global const NAME(unaligned_element_t) *)from, scaling);
}

INLINE void NAME(store_mean)(global element_t *to, NAME(sum_t) sum, NAME(sum_t) norm,
                             scaling_t scaling)
{
    *(global NAME(unaligned_element_t) *)to = NAME(finish)(sum, norm, scaling);
}

/* A sum of any number of terms, whose error grows with the logarithm of that number. It only adds,
 * so infinities stay infinite. Start it as {0}. */
typedef struct {
    uint terms;
    NAME(sum_t) level[CASCADE_LEVELS];
} NAME(cascade_t);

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
#undef WIDTH
#undef NAME
