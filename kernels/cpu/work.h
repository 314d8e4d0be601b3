/* What the cpu kernels share. A work-group is one item, which walks a contiguous range of work
 * units with explicit vectors, so that each core streams through memory in order. */
#ifndef CLPOOL_CPU_WORK_H
#define CLPOOL_CPU_WORK_H

#include "cpu/memory.h"

#define CPU_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void

/* For a loop over a window, whose length is a constant only in some builds. */
#if CLPOOL_SPECIALISED || defined(CLPOOL_WINDOW)
#define UNROLL_WINDOW _Pragma("unroll")
#else
#define UNROLL_WINDOW _Pragma("nounroll")
#endif

/* The start of a sum. Adding to -0 changes no float, so compilers drop the addition. */
#define NOTHING ((sum_tv)(sum_t)-0.0F)

#define UNIT_DIMS 5

/* A place in a grid of work units, with the last dimension innermost. */
typedef struct {
    index_t size[UNIT_DIMS];
    index_t at[UNIT_DIMS];
    index_t left; /* of this item's share, the present unit included */
} cursor_t;

/* The start of this item's even share of the grid. */
INLINE cursor_t first_unit(index_t a, index_t b, index_t c, index_t d, index_t e)
{
    cursor_t cursor = {{a, b, c, d, e}, {0}, 0};
    const index_t units = a * b * c * d * e;
    const index_t items = (index_t)get_global_size(0);
    const index_t item = (index_t)get_global_id(0);
    if (units == 0)
        return cursor;
    index_t index = units / items * item + min(item, units % items);
    cursor.left = units / items + (item < units % items);
#pragma unroll
    for (int i = UNIT_DIMS - 1; i >= 0; i--) {
        cursor.at[i] = index % cursor.size[i];
        index /= cursor.size[i];
    }
    return cursor;
}

INLINE void next_unit(cursor_t *cursor)
{
    cursor->left--;
#pragma unroll
    for (int i = UNIT_DIMS - 1; i >= 0; i--) {
        if (cursor->size[i] > 1 && ++cursor->at[i] < cursor->size[i])
            return;
        cursor->at[i] = 0;
    }
}

#if LANES == 16
#define LANE_NUMBERS ((mask_tv)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#elif LANES == 8
#define LANE_NUMBERS ((mask_tv)(0, 1, 2, 3, 4, 5, 6, 7))
#else
#define LANE_NUMBERS ((mask_tv)(0, 1, 2, 3))
#endif

/* The lanes whose position is in [0, count). */
INLINE mask_tv lanes_below(mask_tv position, int count)
{
    return PASTE(as_, PASTE(PASTE(u, MASK), LANES))(position) < (PASTE(u, MASK))count;
}

/* Leaving a lane out, rather than weighting it by 0, keeps a NaN in its own windows. */
INLINE sum_tv add_where(sum_tv sum, sum_tv term, mask_tv wanted)
{
    return wanted ? sum + term : sum;
}

INLINE sum_tv even_lanes(sum_tv low, sum_tv high)
{
    return (sum_tv)(low.even, high.even);
}

INLINE sum_tv odd_lanes(sum_tv low, sum_tv high)
{
    return (sum_tv)(low.odd, high.odd);
}

/* The target_norm() of an output whose regular window lies within the input. */
INLINE sum_t whole_window_norm(axis_t a)
{
    return CLPOOL_DIVISOR_MODE == DIVISOR_FIXED ? (sum_t)1 : norm_of(a.window);
}

/* Forward, the positions of the taps of target t; backward, the outputs that read it. With
 * tap_source(), it stands in for sources_of() and multiplicity() where the padding is short. */
INLINE span_t taps_of(axis_t a, int t)
{
    return CLPOOL_BACKWARD ? sources_of(a, t) : axis_taps(a, t);
}

INLINE int tap_source(axis_t a, span_t taps, int i)
{
    return axis_source(a, taps.first + i * taps.step);
}

#endif
