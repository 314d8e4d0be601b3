/* From a source's type to a sum's, and on to a target's, at the width that WIDTH and NAME() give.
 * The FPGA pipelines compile the scalar form as C++ too. */

#define WIDE(type) PASTE(type, WIDTH)
#if WIDTH + 0
#define CONVERT(type, x) PASTE(convert_, WIDE(type))(x)
#else /* NVIDIA's compiler cannot see into convert_int(), nor merge it with a load or a shift */
#define CONVERT(type, x) ((type)(x))
#endif
#define REINTERPRET(type, x) PASTE(as_, WIDE(type))(x)

/* A sum or a divisor, in a type that holds it and converts quickly to and from floats. Intel's CPU
 * runtime makes a slow call for a vector of longs. Sums are under 2^51, and so can be added to the
 * bits of a double whose last place is 1. */
#if WIDTH + 0 && CLPOOL_NATIVE_CPU && CLPOOL_WIDE_SUM && defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define EXACT_TYPE(type) double
#define WHOLE_DOUBLE 0x1.8p52
#define EXACT(x) (REINTERPRET(double, (x) + as_long(WHOLE_DOUBLE)) - WHOLE_DOUBLE)
#else
#define EXACT_TYPE(type) type
#define EXACT(x) (x)
#endif

typedef WIDE(SOURCE_SCALAR) NAME(source_t);
typedef WIDE(TARGET_SCALAR) NAME(target_t);
typedef WIDE(SUM) NAME(sum_t);
typedef WIDE(MASK) NAME(mask_t);

INLINE NAME(sum_t) NAME(widen)(NAME(source_t) x, scaling_t scaling)
{
#if IS_INTEGER
    const NAME(sum_t) value = CONVERT(SUM, x) - (SUM)scaling.zero_point;
#elif CLPOOL_TYPE == TYPE_FLOAT16
    const NAME(sum_t) value = CONVERT(SUM, WIDE(vload_half)(0, (const half *)&x));
#elif CLPOOL_TYPE == TYPE_BFLOAT16
    const NAME(sum_t) value = CONVERT(SUM, REINTERPRET(float, CONVERT(uint, x) << 16));
#else
    const NAME(sum_t) value = CONVERT(SUM, x);
#endif
    return SCALES_TERMS ? value * POWER_OF_TWO(-scaling.shift) : value;
}

#if !TARGET_IS_INTEGER

/* Rounds a mean to the target's type, to nearest even. */
INLINE NAME(target_t) NAME(narrow)(WIDE(NARROWED) mean)
{
#if CLPOOL_TARGET_TYPE == TYPE_FLOAT16
    NAME(target_t) bits;
    PASTE(WIDE(vstore_half), TO_NEAREST_EVEN)(mean, 0, (half *)&bits);
    return bits;
#elif CLPOOL_TARGET_TYPE == TYPE_BFLOAT16
    const WIDE(uint) bits = REINTERPRET(uint, mean);
    /* Half a unit is added, but not to a tie that is even already, nor to a NaN, which it could
     * carry over into zero. A quotient's NaN is quiet, and so shows in its upper half. */
    const WIDE(int) rounds = isordered(mean, mean) & ((bits & 0x17fffU) != 0);
    return CONVERT(ushort, select(bits, bits + 0x8000U, rounds) >> 16);
#else
    return mean;
#endif
}

#endif
