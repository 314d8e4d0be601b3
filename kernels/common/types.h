/* What each type is stored and summed as. The FPGA pipelines compile this as C++ too. */
#ifndef CLPOOL_TYPES_H
#define CLPOOL_TYPES_H

#include "common/geometry.h"

#ifndef CLPOOL_TARGET_TYPE
#define CLPOOL_TARGET_TYPE CLPOOL_TYPE
#endif
#ifndef CLPOOL_GRADIENT /* set even where a gradient runs as a forward pooling */
#define CLPOOL_GRADIENT 0
#endif

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

/* What each type is stored as. */
#if CLPOOL_TYPE == TYPE_FLOAT32
#define SOURCE_SCALAR float
#elif CLPOOL_TYPE == TYPE_FLOAT16 || CLPOOL_TYPE == TYPE_BFLOAT16
#define SOURCE_SCALAR ushort
#elif CLPOOL_TYPE == TYPE_FLOAT64
#define SOURCE_SCALAR double
#elif CLPOOL_TYPE == TYPE_INT8
#define SOURCE_SCALAR char
#elif CLPOOL_TYPE == TYPE_UINT8
#define SOURCE_SCALAR uchar
#else
#define SOURCE_SCALAR short
#endif

#if CLPOOL_TARGET_TYPE == TYPE_FLOAT32
#define TARGET_SCALAR float
#elif CLPOOL_TARGET_TYPE == TYPE_FLOAT16 || CLPOOL_TARGET_TYPE == TYPE_BFLOAT16
#define TARGET_SCALAR ushort
#elif CLPOOL_TARGET_TYPE == TYPE_FLOAT64
#define TARGET_SCALAR double
#elif CLPOOL_TARGET_TYPE == TYPE_INT8
#define TARGET_SCALAR char
#define TARGET_RANGE SCHAR_MIN, SCHAR_MAX
#elif CLPOOL_TARGET_TYPE == TYPE_UINT8
#define TARGET_SCALAR uchar
#define TARGET_RANGE 0, UCHAR_MAX
#else
#define TARGET_SCALAR short
#define TARGET_RANGE SHRT_MIN, SHRT_MAX
#endif

#define IS_INTEGER (CLPOOL_TYPE >= TYPE_INT8)
#define TARGET_IS_INTEGER (CLPOOL_TARGET_TYPE >= TYPE_INT8)
#define HAS_FLOAT64 (CLPOOL_TYPE == TYPE_FLOAT64 || CLPOOL_TARGET_TYPE == TYPE_FLOAT64)

/* A mean is worked out as a REAL. It reaches a float target by way of a NARROWED. */
#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#else
#define REAL float
#endif
#if CLPOOL_TARGET_TYPE == TYPE_FLOAT64
#define NARROWED double
#else
#define NARROWED float
#endif

/* MASK is the integer type that comparing two sums gives. */
#if !IS_INTEGER && HAS_FLOAT64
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

/* A gradient's terms are summed before they are divided, and might overflow where their quotients
 * would not. So they are scaled by 2^-shift, which is exact, and the result is scaled back. */
#define SCALES_TERMS (CLPOOL_GRADIENT && CLPOOL_TYPE != TYPE_FLOAT16)
#define POWER_OF_TWO(exponent) ((SUM)as_float((127 + (exponent)) << 23))

/* Long float sums are cascaded: each level adds up 2^CASCADE_BITS sums of the level below, and the
 * top level all that it is given. Integer sums are exact, and need one level. A kernel whose sums
 * are short may define FLOAT_LEVELS as fewer. */
#ifndef FLOAT_LEVELS
#define FLOAT_LEVELS FLOAT_CASCADE_LEVELS
#endif
#define CASCADE_LEVELS (IS_INTEGER ? 1 : FLOAT_LEVELS)

/* It is the default on NVIDIA's devices, where libclc emulates the suffixed form in software. */
#ifdef __NVPTX__
#define TO_NEAREST_EVEN
#else
#define TO_NEAREST_EVEN _rte
#endif

#endif
