/* Moving pixels within working memory: several at a time by shuffles, or else one by one. */
#ifndef CLPOOL_CPU_LINES_MOVES_H
#define CLPOOL_CPU_LINES_MOVES_H

#include "cpu/lines.h"
#include "cpu/shifts.h"
#include "cpu/working.h"

INLINE int pixel_length(geometry_t g)
{
    return CLPOOL_PIXEL ? CLPOOL_PIXEL : (int)g.source.w;
}

INLINE sum_tv read_sums(const WORKING sum_t *from)
{
    return *(const WORKING unaligned_sum_tv *)from;
}

INLINE void write_sums(WORKING sum_t *to, sum_tv sums)
{
    *(WORKING unaligned_sum_tv *)to = sums;
}

#define MOVE_PIECE(width, type)                                                  \
    if ((width) < LANES && count & (width)) {                                    \
        typedef type __attribute__((aligned(sizeof(sum_t)))) piece_t;            \
        const piece_t piece = *(const WORKING piece_t *)(from + x);              \
        *(WORKING piece_t *)(to + x) =                                           \
            has_addend ? piece + *(const WORKING piece_t *)(addend + x) : piece; \
        x += (width);                                                            \
    }

/* Sets exactly `count` sums to those at `from`, plus any addend's. A store of a whole vector would
 * stall the next pixel's load. */
INLINE void combine_sums(WORKING sum_t *to, const WORKING sum_t *from, const WORKING sum_t *addend,
                         bool has_addend, int count)
{
    int x = 0;
    for (; x + LANES <= count; x += LANES)
        write_sums(to + x, read_sums(from + x) + (has_addend ? read_sums(addend + x) : NOTHING));
    MOVE_PIECE(8, PASTE(SUM, 8))
    MOVE_PIECE(4, PASTE(SUM, 4))
    MOVE_PIECE(2, PASTE(SUM, 2))
    MOVE_PIECE(1, SUM)
}

INLINE void move_sums(WORKING sum_t *to, const WORKING sum_t *from, int count)
{
    combine_sums(to, from, from, false, count);
}

INLINE void add_sums(WORKING sum_t *to, const WORKING sum_t *from, int count)
{
    combine_sums(to, from, to, true, count);
}

#define SHUFFLED_PIXEL (CLPOOL_PIXEL ? CLPOOL_PIXEL : LANES)

INLINE bool is_shuffled(int spacing)
{
    return CLPOOL_PIXEL && can_shuffle(SHUFFLED_PIXEL, spacing, LANES, CLPOOL_SPECIALISED);
}

/* A spacing above 1 that is_shuffled() takes, as a constant. */
INLINE int shuffled_spacing(int spacing)
{
    return CLPOOL_SPECIALISED ? spacing : 2;
}

/* Pixel i of the result is pixel (first + i * step) / spacing of `sums`, or zeros where that leaves
 * a remainder. */
INLINE sum_tv rearranged(sum_tv sums, int first, int step, int spacing)
{
    const int pixel = SHUFFLED_PIXEL;
    union {
        mask_tv vector;
        MASK lane[LANES];
    } index;
    FOR_EACH (i, LANES) {
        const int place = first + i / pixel * step;
        index.lane[i] = place % spacing == 0 ? place / spacing * pixel + i % pixel : LANES;
    }
    return pick_lanes(sums, 0, index.vector);
}

#endif
