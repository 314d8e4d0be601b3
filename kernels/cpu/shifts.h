/* Moving sums between lanes. With constant distances, each of these is one instruction. */
#ifndef CLPOOL_CPU_SHIFTS_H
#define CLPOOL_CPU_SHIFTS_H

#include "cpu/work.h"

/* For each lane, the lane of `low` and then `high` that `index` names. */
INLINE sum_tv pick_lanes(sum_tv low, sum_tv high, mask_tv index)
{
    return shuffle2(low, high, AS_UNSIGNED(index));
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

/* The vector that starts `offset` lanes after `here` does. -LANES <= offset <= LANES. */
INLINE sum_tv shifted(neighbours_t sequence, int offset)
{
    return pick_lanes(offset < 0 ? sequence.before : sequence.here,
                      offset < 0 ? sequence.here : sequence.after,
                      LANE_NUMBERS + (MASK)(offset < 0 ? LANES + offset : offset));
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

/* Every `stride`th sum of `stride` adjacent vectors, from sum `phase` on. */
INLINE sum_tv phase_of(const sum_tv *vectors, int stride, int phase)
{
    const mask_tv wanted = LANE_NUMBERS * (MASK)stride + (MASK)phase;
    sum_tv picked = stride == 1 ? vectors[0] : pick_lanes(vectors[0], vectors[1], wanted);
#pragma unroll
    for (int v = 2; v < stride; v++) {
        const mask_tv index = wanted - (MASK)((v - 1) * LANES);
        picked = pick_lanes(picked, vectors[v], index >= (MASK)LANES ? index : LANE_NUMBERS);
    }
    return picked;
}

/* The bits in the size of a window that is summed by doubling. */
#define WINDOW_BITS 6

/* The last vector that each stage of doubled_sums() saw, to shift lanes in from. */
typedef struct {
    sum_tv doubled[WINDOW_BITS], joined[WINDOW_BITS];
} stages_t;

#define COUNT_4(from) (from), (from) + 1, (from) + 2, (from) + 3
#define COUNT_8(from) COUNT_4(from), COUNT_4((from) + 4)
#define COUNT_16(from) COUNT_8(from), COUNT_8((from) + 8)
#define RETURN_IF_DELAYED_BY(k)      \
    if (lanes == (k) && (k) < LANES) \
    return __builtin_shufflevector(sequence.before, sums, PASTE(COUNT_, LANES)(LANES - (k) % LANES))

INLINE sum_tv delayed(sum_tv *last, sum_tv sums, int lanes)
{
    const neighbours_t sequence = {*last, sums};
    *last = sums;
#ifdef __clang__
    /* Given a chain of shuffle2(), Intel's compiler takes the vectors apart. */
    RETURN_IF_DELAYED_BY(1);
    RETURN_IF_DELAYED_BY(2);
    RETURN_IF_DELAYED_BY(4);
    RETURN_IF_DELAYED_BY(8);
#endif
    return shifted(sequence, -lanes);
}

/* Whether doubled_sums() shifts by no more than a vector. */
INLINE bool can_double(int taps, int step)
{
    return step <= LANES && taps <= 2 << (31 - clz(LANES / step));
}

/* Given each vector of a sequence in turn, the sums of the `taps` taps, `step` apart, that end in
 * each lane. It doubles runs of 1, 2, 4... taps, and appends those whose bit is set in `taps`. So
 * only `step` need be a constant. */
INLINE sum_tv doubled_sums(stages_t *stages, int taps, int step, sum_tv values)
{
    sum_tv run = values;
    sum_tv sums = NOTHING;
    FOR_EACH (bit, WINDOW_BITS) {
        const int length = 1 << bit;
        const int distance = lesser(length * step, LANES);
        if (taps & length)
            sums = taps & (length - 1) ? run + delayed(&stages->joined[bit], sums, distance) : run;
        if (taps >= 2 * length)
            run += delayed(&stages->doubled[bit], run, distance);
    }
    return sums;
}

#endif
