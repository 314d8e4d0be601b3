/* Moving sums between lanes. With constant distances, each of these is one instruction. */
#ifndef CLPOOL_CPU_SHIFTS_H
#define CLPOOL_CPU_SHIFTS_H

#include "cpu/work.h"

/* The elements of a sequence that each vector holds. Any lanes after them are spare. */
#ifndef CLPOOL_STEP
#define CLPOOL_STEP LANES
#endif

/* For each lane, the lane of `low` and then `high` that `index` names. */
INLINE sum_tv pick_lanes(sum_tv low, sum_tv high, mask_tv index)
{
#if CLPOOL_NATIVE_CPU /* Intel's shuffle2() can take dozens of instructions */
    return index < (MASK)LANES ? __builtin_shufflevector(low, index)
                               : __builtin_shufflevector(high, index);
#else
    return shuffle2(low, high, AS_UNSIGNED(index));
#endif
}

/* Three adjacent vectors of a sequence. */
typedef struct {
    sum_tv before, here, after;
} neighbours_t;

INLINE void advance(neighbours_t *sequence, sum_tv next)
{
    sequence->before = sequence->here;
    sequence->here = sequence->after;
    sequence->after = next;
}

/* The lanes that hold these elements of a sequence. Spare lanes keep to themselves, so that a shift
 * by 0 is no instruction. Intel's compiler makes a division of vectors a call, which it cannot
 * fold, so this multiplies by a fixed-point reciprocal. */
INLINE mask_tv lanes_of(mask_tv elements)
{
    const int point = 16;
    const mask_tv vectors = elements * (MASK)divide_up(1 << point, CLPOOL_STEP) >> point;
    const mask_tv lanes = elements + vectors * (MASK)(LANES - CLPOOL_STEP);
    return LANE_NUMBERS < (MASK)CLPOOL_STEP ? lanes : LANE_NUMBERS;
}

/* The vector that starts `offset` elements after `here` does, which is at most a step away. */
INLINE sum_tv shifted(neighbours_t sequence, int offset)
{
    return pick_lanes(offset < 0 ? sequence.before : sequence.here,
                      offset < 0 ? sequence.here : sequence.after,
                      lanes_of(LANE_NUMBERS + (MASK)(offset < 0 ? CLPOOL_STEP + offset : offset)));
}

/* Drops the first `count` lanes, 0 to LANES - 1 of them, and brings in zeros. */
INLINE sum_tv drop_lanes(sum_tv sums, int count)
{
#pragma unroll
    for (int bit = 1; bit < LANES; bit *= 2)
        if (count & bit)
            sums = pick_lanes(sums, 0, LANE_NUMBERS + (MASK)bit);
    return sums;
}

/* Every `stride`th pixel of `stride` adjacent vectors, from pixel `phase` on. With a stride, a
 * step is whole pixels. */
INLINE sum_tv phase_of(const sum_tv *vectors, int pixel, int stride, int phase)
{
    const mask_tv skipped = LANE_NUMBERS / (MASK)pixel * (MASK)(stride - 1) + (MASK)phase;
    const mask_tv wanted = lanes_of(LANE_NUMBERS + skipped * (MASK)pixel);
    sum_tv picked = stride == 1 ? vectors[0] : pick_lanes(vectors[0], vectors[1], wanted);
#pragma unroll
    for (int v = 2; v < stride; v++) {
        const mask_tv index = wanted - (MASK)((v - 1) * LANES);
        picked = pick_lanes(picked, vectors[v], index >= (MASK)LANES ? index : LANE_NUMBERS);
    }
    return picked;
}

#endif
