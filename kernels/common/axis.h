/* The one axis rule, in the common subset of C and OpenCL C.
 *
 * Every window and every divisor is a product of per-axis terms, and these are the terms. Positions
 * count from the first input that is not cropped away. The host keeps every extent within 2^30, so
 * that positions fit an int.
 */
#ifndef CLPOOL_AXIS_H
#define CLPOOL_AXIS_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__cplusplus)
/* Mesa inlines every call by itself. If Clang does so first, structs end up in private memory. */
#ifdef CLPOOL_MESA
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#ifdef CLPOOL_LACKS_INT64
#define INDEX int
#else
#define INDEX long
#endif
typedef INDEX index_t;
#else
#include <stdint.h>
#define INLINE static inline
/* It is aligned as on a device. In a struct, 32-bit x86 would align it to 4 bytes. */
typedef int64_t __attribute__((aligned(8))) index_t;
#endif

/* The values of CLPOOL_PADDING_MODE. NONE promises that no window leaves the input. */
#define PADDING_ZEROS 0
#define PADDING_REPLICATE 1
#define PADDING_REFLECT 2
#define PADDING_NONE 3

/* The values of CLPOOL_DIVISOR_MODE. */
#define DIVISOR_EXCLUDE_PAD 1
#define DIVISOR_INCLUDE_PAD 2
#define DIVISOR_KERNEL 3
#define DIVISOR_FIXED 4

typedef struct {
    int size; /* inputs, after cropping */
    int outputs;
    /* `window` is the taps in the kernel. On an adaptive axis it is the longest bin, and the other
     * two are 1. */
    int window, stride, dilation;
    int pad_begin, pad_end;   /* never negative */
    int crop_begin, crop_end; /* inputs that no window sees; backward gives them zeros */
    /* Adaptive output o starts at (o * bin_inputs + bin_phase) / bin_outputs. These are the whole
     * layer's sizes, so that a tile keeps its bins. */
    int bin_inputs, bin_outputs, bin_phase;
    /* The same on all axes, and always compile-time constants in a kernel. */
    int adaptive, padding_mode, divisor_mode;
} axis_t;

/* `count` indices, `step` apart. */
typedef struct {
    int first, count, step;
} span_t;

INLINE int lesser(int a, int b)
{
    return a < b ? a : b;
}

INLINE int greater(int a, int b)
{
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
INLINE int divide_up(int a, int b)
{
    return b == 1 ? a : (int)(((unsigned)a + (unsigned)b - 1) / (unsigned)b);
}

INLINE int axis_has_real_padding(axis_t a)
{
    return a.padding_mode == PADDING_REPLICATE || a.padding_mode == PADDING_REFLECT;
}

/* From a regular window's first tap to its last, both included. */
INLINE int axis_span(axis_t a)
{
    return (a.window - 1) * a.dilation + 1;
}

/* The position of the first tap of output o; negative in the leading padding. */
INLINE int axis_start(axis_t a, int o)
{
    if (a.adaptive)
        return (int)(((index_t)o * a.bin_inputs + a.bin_phase) / a.bin_outputs);
    return o * a.stride - a.pad_begin;
}

/* One past the position of the last tap of output o. */
INLINE int axis_end(axis_t a, int o)
{
    if (a.adaptive)
        return (int)(((index_t)(o + 1) * a.bin_inputs + a.bin_phase - 1) / a.bin_outputs) + 1;
    return axis_start(a, o) + axis_span(a);
}

/* Whether every tap of every output lies in [low, high). */
INLINE int axis_stays_within(axis_t a, int low, int high)
{
    return a.padding_mode == PADDING_NONE ||
           (axis_start(a, 0) >= low && axis_end(a, a.outputs - 1) <= high);
}

/* The positions of the taps of output o that lie in [low, high). */
INLINE span_t axis_taps_within(axis_t a, int o, int low, int high)
{
    span_t taps = {axis_start(a, o), a.window, a.dilation};
    if (a.adaptive) {
        taps.count = axis_end(a, o) - taps.first;
    } else if (!axis_stays_within(a, low, high)) {
        const int skipped = divide_up(greater(low - taps.first, 0), a.dilation);
        const int span = axis_span(a);
        const int reached = divide_up(greater(lesser(high - taps.first, span), 0), a.dilation);
        taps.count = greater(reached - skipped, 0);
        taps.first += lesser(skipped, a.window - 1) * a.dilation;
    }
    return taps;
}

/* The positions of the taps of output o that hold a value, for axis_source() to map to inputs. */
INLINE span_t axis_taps(axis_t a, int o)
{
    if (axis_has_real_padding(a))
        return axis_taps_within(a, o, -a.pad_begin, a.size + a.pad_end);
    return axis_taps_within(a, o, 0, a.size);
}

/* Whether a position holds a value, rather than zero. */
INLINE int axis_holds_value(axis_t a, int position)
{
    if (axis_has_real_padding(a))
        return position >= -a.pad_begin && position < a.size + a.pad_end;
    return position >= 0 && position < a.size;
}

/* The input whose value a position holds. */
INLINE int axis_source(axis_t a, int position)
{
    const int last = a.size - 1;
    if (a.padding_mode == PADDING_REPLICATE)
        return lesser(greater(position, 0), last);
    if (a.padding_mode == PADDING_REFLECT)
        return position > last ? last - (position - last) : greater(position, -position);
    return position;
}

/* This axis's factor in the divisor of output o. A fixed divisor has no per-axis part. */
INLINE int axis_divisor(axis_t a, int o)
{
    if (a.divisor_mode == DIVISOR_FIXED)
        return 1;
    if (a.divisor_mode == DIVISOR_KERNEL && !a.adaptive)
        return a.window;
    if (a.divisor_mode == DIVISOR_INCLUDE_PAD)
        return axis_taps_within(a, o, -a.pad_begin, a.size + a.pad_end).count;
    return axis_taps(a, o).count;
}

/* Whether every output has the same divisor factor. It may say no where they happen to. */
INLINE int axis_divisor_is_uniform(axis_t a)
{
    if (a.divisor_mode == DIVISOR_FIXED || a.outputs == 1)
        return 1;
    if (a.adaptive)
        return 0;
    if (a.divisor_mode == DIVISOR_INCLUDE_PAD || axis_has_real_padding(a))
        return axis_stays_within(a, -a.pad_begin, a.size + a.pad_end) ||
               a.divisor_mode == DIVISOR_KERNEL;
    return axis_stays_within(a, 0, a.size) || a.divisor_mode == DIVISOR_KERNEL;
}

/* The outputs whose windows reach into positions [low, high], were the dilation's gaps filled. */
INLINE span_t axis_outputs_reaching(axis_t a, int low, int high)
{
    int first;
    int end;
    if (a.adaptive) {
        const index_t begin = (index_t)low * a.bin_outputs - a.bin_phase;
        const index_t limit = (index_t)(high + 1) * a.bin_outputs - a.bin_phase;
        first = begin > 0 ? (int)(begin / a.bin_inputs) : 0;
        end = limit > 0 ? (int)((limit - 1) / a.bin_inputs) + 1 : 0;
    } else {
        first = divide_up(greater(low + a.pad_begin - (a.window - 1) * a.dilation, 0), a.stride);
        end = divide_up(greater(high + a.pad_begin + 1, 0), a.stride);
    }
    const span_t outputs = {first, greater(lesser(end, a.outputs) - first, 0), 1};
    return outputs;
}

INLINE int greatest_common_divisor(int a, int b)
{
    while (b != 0) {
        const int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The outputs that have a tap at a position: the transpose of axis_taps(). */
INLINE span_t axis_outputs_at(axis_t a, int position)
{
    span_t outputs = axis_outputs_reaching(a, position, position);
    if (a.dilation == 1)
        return outputs;
    /* Hits recur with this period, so the first is within one period or nowhere. */
    outputs.step = a.dilation / greatest_common_divisor(a.stride, a.dilation);
    const int tries = lesser(outputs.step, outputs.count);
    int missed = 0;
    while (missed < tries && (position - axis_start(a, outputs.first + missed)) % a.dilation != 0)
        missed++;
    outputs.first += missed;
    outputs.count = missed < tries ? divide_up(outputs.count - missed, outputs.step) : 0;
    return outputs;
}

/* How many taps of output o hold the value of input i. Only real padding makes it more than 1. */
INLINE int axis_multiplicity(axis_t a, int o, int i)
{
    const int last = a.size - 1;
    if (a.padding_mode == PADDING_REPLICATE) {
        const int low = i == 0 ? -a.pad_begin : i;
        return axis_taps_within(a, o, low, i == last ? a.size + a.pad_end : i + 1).count;
    }
    int taps = axis_taps_within(a, o, i, i + 1).count;
    if (a.padding_mode == PADDING_REFLECT && i > 0 && i <= a.pad_begin)
        taps += axis_taps_within(a, o, -i, 1 - i).count;
    if (a.padding_mode == PADDING_REFLECT && i < last && last - i <= a.pad_end)
        taps += axis_taps_within(a, o, last + (last - i), a.size + (last - i)).count;
    return taps;
}

/* The inputs whose values are held by positions from `first` to `last`. */
INLINE span_t axis_inputs_between(axis_t a, int first, int last)
{
    const int is_real = axis_has_real_padding(a);
    first = greater(first, is_real ? -a.pad_begin : 0);
    last = lesser(last, a.size - 1 + (is_real ? a.pad_end : 0));
    const int from = axis_source(a, first);
    const int to = axis_source(a, last);
    const int low = first < 0 && last >= 0 ? 0 : lesser(from, to);
    const int high = first < a.size && last >= a.size ? a.size - 1 : greater(from, to);
    const span_t inputs = {first > last ? 0 : low, first > last ? 0 : high - low + 1, 1};
    return inputs;
}

/* A span that holds every input that output o reads, once, however often the padding repeats it. */
INLINE span_t axis_inputs_of(axis_t a, int o)
{
    const span_t taps = axis_taps(a, o);
    const int last_tap = taps.first + (taps.count - 1) * taps.step;
    if (!axis_has_real_padding(a) || taps.count == 0 || (taps.first >= 0 && last_tap < a.size))
        return taps;
    return axis_inputs_between(a, taps.first, last_tap);
}

/* A span that holds every output that reads input i, directly or through the padding. */
INLINE span_t axis_outputs_of(axis_t a, int i)
{
    const int last = a.size - 1;
    int low = i;
    int high = i;
    if (a.padding_mode == PADDING_REPLICATE) {
        low = i == 0 ? -a.pad_begin : i;
        high = i == last ? last + a.pad_end : i;
    } else if (a.padding_mode == PADDING_REFLECT) {
        low = i <= a.pad_begin ? -i : i;
        high = last - i <= a.pad_end ? last + (last - i) : i;
    }
    return low == high ? axis_outputs_at(a, i) : axis_outputs_reaching(a, low, high);
}

#endif
