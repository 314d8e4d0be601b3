/* What cpu_lines's selector and kernel share. */
#ifndef CLPOOL_CPU_LINES_H
#define CLPOOL_CPU_LINES_H

#include "cpu/family.h"
#include "cpu/places.h"

enum {
    SLOT_TILE_WIDTH,  /* of a work unit, in target columns */
    SLOT_BAND_HEIGHT, /* likewise, in target rows */
    SLOT_SOURCE_IS_DENSE,
    SLOT_LINE_VECTORS,
    SLOT_ROW_VECTORS, /* of all the rows of sums together */
    SLOT_BLOCK_ROWS,  /* see lines/sliding.h */
    SLOT_HELD_TOTALS, /* the most blocks that start within one window */
};

/* Working memory has these arrays, each as long as a line. Only adaptive layers have the last
 * three. */
enum {
    LINE_VALUES,
    LINE_SUMS,
    LINE_DIVISORS,
    LINE_BINS,
    LINE_FIRSTS,
    LINE_EXTRA_TAPS,
};
#define LINE_ARRAYS(adaptive) ((adaptive) ? LINE_EXTRA_TAPS + 1 : LINE_BINS)

/* Rows of sums follow, each as long as a tile's sources. For lines/sliding.h, the last are a
 * block's suffixes and then the totals of blocks. */
enum {
    ROW_ZEROS,
    ROW_SPARE,
    ROW_SUFFIXES,
};

/* The longest stride that shuffles take, rather than moves of single pixels. */
#define MOST_PHASES 4

/* Whole vectors are read and written on either side of what a tile needs: before it by the
 * doublings, and after it by a stride's phases. One more aligns the sources, and one is partial. */
#define LINE_LEAD_VECTORS 2
#define LINE_SLACK_VECTORS (LINE_LEAD_VECTORS + MOST_PHASES + 2)

/* More terms than this are summed from suffixes and prefixes. */
#define WIDEST_DIRECT_SUM 8

/* The taps that every window along the width has. Some adaptive bins have one more. */
INLINE int common_taps(axis_t a, int backward)
{
    if (!a.adaptive)
        return a.window;
    return backward ? divide_up(a.bin_outputs, a.bin_inputs)
                    : divide_up(a.bin_inputs, a.bin_outputs);
}

/* How far apart a line holds them. */
INLINE int tap_step(const geometry_t *g)
{
    return (int)g->source.w * (g->w.window > 1 ? g->w.dilation : 1);
}

/* The zeros on each side of an adaptive line. Backward, a piece's ends can cut a bin short. */
INLINE int bin_margin(axis_t a, int backward)
{
    return backward ? common_taps(a, backward) : 1;
}

/* The doublings (see lines/doubling.h) in a sum of taps that are `step` lanes apart. */
#define MOST_DOUBLINGS 4
INLINE int doublings_of(int taps, int step, int lanes)
{
    int doublings = 0;
    for (int i = 0; i < MOST_DOUBLINGS; i++)
        doublings += step < lanes >> i && taps >> i > 1;
    return doublings;
}

/* Whether a shuffle can move whole pixels, with a pattern that is a constant. */
INLINE int can_shuffle(int pixel, int spacing, int lanes, int specialised)
{
    return lanes % pixel == 0 && spacing <= (specialised ? MOST_PHASES : 2);
}

#endif
