/* What the cpu kernels share. A work-group is one item, which walks a contiguous range of work
 * units with explicit vectors, so that each core streams through memory in order. */
#ifndef CLPOOL_CPU_WORK_H
#define CLPOOL_CPU_WORK_H

#include "cpu/memory.h"

/* The hint spares Intel's compiler from also building a copy that is vectorised across items. */
#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float4))) void

/* A loop that is unrolled, so that arrays indexed by it stay in registers. */
#define FOR_EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* A scalar loop that seldom runs. Vectorised, such loops can be most of a program's code. */
#define FOR_SELDOM(index, count)                                                                  \
    _Pragma("clang loop vectorize(disable) unroll(disable)") for (int index = 0; index < (count); \
                                                                  index++)

/* For a function whose copies are slow to compile, and gain nothing but constants. */
#if CLPOOL_SPECIALISED
#define INLINE_IF_SPECIALISED INLINE
#else
#define INLINE_IF_SPECIALISED static __attribute__((noinline))
#endif

/* The bulk of a long kernel. PoCL compiles three copies of a kernel, which can share such a
 * function. It is not static, so that the addresses of local arrays stay in the kernel, where PoCL
 * replaces them. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KERNEL_BODY __attribute__((noinline))
#else
#define KERNEL_BODY INLINE
#endif

/* The start of a sum that will have terms. Adding to -0 changes no float, so compilers drop the
 * addition. */
#define NOTHING ((sum_tv)(sum_t)-0.0F)

typedef struct {
    int slot[TILING_SLOTS];
} slots_t;

/* bind_geometry(), for a kernel that needs its window as constants in every build. Without
 * specialisation, CLPOOL_WINDOW gives the window, stride and leading pad that the last CLPOOL_RANK
 * axes share. */
INLINE geometry_t bind_window(geometry_t argument)
{
    /* Until the loop that fills `all` is unrolled, nothing in it is seen to be constant. That is
     * too late for the loops over the window to be unrolled as well, so they work from a copy. */
    const geometry_t all = bind_geometry(argument);
    geometry_t g = {all.source, all.target, all.d, all.h, all.w, all.channels, all.scaling};
    *(slots_t *)g.tiling = *(const slots_t *)all.tiling;
#ifdef CLPOOL_WINDOW
    const int window[] = {CLPOOL_WINDOW};
    g.w.window = window[0];
    g.w.stride = window[1];
    g.w.pad_begin = window[2];
    g.h.window = CLPOOL_RANK > 1 ? g.w.window : 1;
    g.d.window = CLPOOL_RANK > 2 ? g.w.window : 1;
    g.h.stride = CLPOOL_RANK > 1 ? g.w.stride : 1;
    g.d.stride = CLPOOL_RANK > 2 ? g.w.stride : 1;
    g.h.pad_begin = CLPOOL_RANK > 1 ? g.w.pad_begin : 0;
    g.d.pad_begin = CLPOOL_RANK > 2 ? g.w.pad_begin : 0;
    g.d.dilation = g.h.dilation = g.w.dilation = 1;
#endif
    return g;
}

#define GRID_DIMS 5

/* An item's work units: a range of a grid, whose last dimension is innermost. */
typedef struct {
    index_t size[GRID_DIMS];
    index_t at[GRID_DIMS]; /* the present unit */
    index_t left;          /* the present unit included */
} units_t;

/* This item's even share of a grid. */
INLINE units_t share_of_grid(index_t n, index_t c, index_t d, index_t h, index_t w)
{
    units_t units = {{n, c, d, h, w}, {0}, 0};
    const index_t all = n * c * d * h * w;
    const index_t items = (index_t)get_global_size(0);
    const index_t item = (index_t)get_global_id(0);
    if (all == 0)
        return units;
    index_t index = all * item / items;
    units.left = all * (item + 1) / items - index;
#pragma unroll
    for (int i = GRID_DIMS - 1; i >= 0; i--) {
        units.at[i] = index % units.size[i];
        index /= units.size[i];
    }
    return units;
}

INLINE void next_unit(units_t *units)
{
    units->left--;
#pragma unroll
    for (int i = GRID_DIMS - 1; i >= 0; i--) {
        if (units->size[i] > 1 && ++units->at[i] < units->size[i])
            return;
        units->at[i] = 0;
    }
}

INLINE position_t present_unit(units_t u)
{
    return (position_t){u.at[0], (int)u.at[1], (int)u.at[2], (int)u.at[3], (int)u.at[4]};
}

#define COUNT_4(from) (from), (from) + 1, (from) + 2, (from) + 3
#define COUNT_8(from) COUNT_4(from), COUNT_4((from) + 4)
#define COUNT_16(from) COUNT_8(from), COUNT_8((from) + 8)
#define LANE_NUMBERS ((mask_tv)(PASTE(COUNT_, LANES)(0)))

#define AS_UNSIGNED(mask) PASTE(as_, PASTE(PASTE(u, MASK), LANES))(mask)

INLINE mask_tv first_lanes(int count)
{
    return AS_UNSIGNED(LANE_NUMBERS) < (PASTE(u, MASK))count;
}

/* Leaving a lane out, rather than weighting it by 0, keeps a NaN in its own windows. Oclgrind gets
 * ?: wrong where the term is an integer 1, and Intel's select() is slower. */
INLINE sum_tv add_where(sum_tv sum, sum_tv term, mask_tv wanted)
{
#if CLPOOL_NATIVE_CPU
    return wanted ? sum + term : sum;
#else
    return select(sum, sum + term, wanted);
#endif
}

/* Where the vector that is due at x starts, in a run of `length`. The last overlaps the one before,
 * rather than be partial, unless it is the only one. */
INLINE int vector_start(int x, int length)
{
    return greater(lesser(x, length - LANES), 0);
}

/* Whether the regular window of output o lies within the input. */
INLINE bool lies_inside(axis_t a, int o)
{
    return axis_stays_within(a, 0, a.size) || (axis_start(a, o) >= 0 && axis_end(a, o) <= a.size);
}

/* The target_divisor() of such an output. */
INLINE divisor_t whole_window_divisor(axis_t a)
{
    return CLPOOL_DIVISOR_MODE == DIVISOR_FIXED ? 1 : (divisor_t)a.window;
}

/* The taps_of() one target, along each axis. */
typedef struct {
    span_t d, h, w;
} taps_t;

/* The same taps, with the count that a target away from the edges has, which is the most. */
INLINE span_t usual_taps(axis_t a, span_t taps)
{
    taps.count = CLPOOL_BACKWARD ? divide_up(a.window, a.stride) : a.window;
    return taps;
}

/* Forward, the positions of the taps of target t; backward, the outputs that read it. With
 * tap_source(), it stands in for sources_of() and multiplicity() where the padding is short. */
INLINE span_t taps_of(axis_t a, int t)
{
    span_t taps = CLPOOL_BACKWARD ? sources_of(a, t) : axis_taps(a, t);
    /* This changes nothing, but shows the compiler how short the loops are. */
    if (CLPOOL_BACKWARD && CLPOOL_SPECIALISED && !CLPOOL_ADAPTIVE && a.dilation == 1)
        taps.count = lesser(taps.count, usual_taps(a, taps).count);
    return taps;
}

/* The first tap that no earlier target has read, so that what follows it is not yet in cache.
 * Prefetch in a loop of its own from there: Intel's compiler threads a test of each tap through the
 * loop over taps, which it then fails to unroll. */
INLINE int first_new_tap(axis_t a, span_t taps)
{
    if (!CLPOOL_BACKWARD && (a.adaptive || a.outputs == 1 || a.window <= a.stride))
        return 0;
    return greater(taps.count - (CLPOOL_BACKWARD ? 1 : a.stride), 0);
}

INLINE int tap_source(axis_t a, span_t taps, int i)
{
    return axis_source(a, taps.first + i * taps.step);
}

/* Where the source row of tap i in depth and tap j in height starts. */
INLINE index_t row_offset(geometry_t g, taps_t taps, int i, int j)
{
    return tap_source(g.d, taps.d, i) * g.source.d + tap_source(g.h, taps.h, j) * g.source.h;
}

#endif
