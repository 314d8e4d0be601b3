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
    SLOT_RING_VECTORS,
};

/* Working memory has these arrays, each as long as a line, and then a sliding window's ring. */
enum {
    LINE_SUMS,
    LINE_VALUES,
    LINE_DIVISORS,
    LINE_FIRSTS,
    LINE_COUNTS,
    LINE_ARRAYS,
};

/* Whole vectors are read and written past what a tile needs, so a line has some slack. */
#define LINE_SLACK_VECTORS 3

/* A wider window is summed in levels. Each level adds RADIX sums of the level below and the taps
 * that are left over: 39 taps are 4 sums of 9 taps, and 3 more. */
#define WIDEST_DIRECT_SUM 9
#define RADIX_BITS 2
#define RADIX (1 << RADIX_BITS)
#define MOST_LEVELS 2

/* A window that is too wide for those is summed from blocks of taps, which fill whole vectors. */
#define WIDEST_LEVELLED_SUM (((WIDEST_DIRECT_SUM + 1) << (MOST_LEVELS * RADIX_BITS)) - 1)
#define BLOCK_TAPS (RADIX * RADIX)

#endif
