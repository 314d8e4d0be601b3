/* Planes whose windows are wide and barely overlap, such as global and adaptive ones, forward. Each
 * row of a window is a contiguous run, which is summed a vector at a time; the lanes are added up
 * once for each output.
 *
 * It also takes a few channels last, as a run whose pixels are CLPOOL_PIXEL long. Vectors then step
 * by whole pixels, so that each lane keeps to one channel, and the lanes left over are ignored.
 *
 * The padding is zeros, and the width's dilation 1. CLPOOL_LONG_SUMS cascades the sums.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_PIXEL=1 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_SPLIT=1
 */
#define FLOAT_LEVELS (CLPOOL_LONG_SUMS ? FLOAT_CASCADE_LEVELS : 1)
#include "cpu/parts.h"
#include "cpu/runs.h"
#include "cpu/shifts.h"

#define STEP (LANES / CLPOOL_PIXEL * CLPOOL_PIXEL)

/* A long run is summed in this many independent chains, which hides the adder's latency. */
#define CHAINS 4

/* Adds `rounds` vectors to each chain. Unrolled, the loads would be sorted by chain, out of the
 * order that a core's prefetcher follows. */
INLINE void add_chains(geometry_t g, cascade_tv *total, global const source_t *run, int rounds)
{
    for (; rounds > 0; rounds -= CASCADE_BLOCK) {
        sum_tv sums[CHAINS] = {NOTHING, NOTHING, NOTHING, NOTHING};
#pragma unroll 1
        for (int i = 0; i < lesser(rounds, CASCADE_BLOCK); i++, run += CHAINS * STEP) {
            FOR_EACH (s, CHAINS) {
                if (s * LANES % CACHE_LINE_SOURCES == 0)
                    prefetch_at(run + s * STEP + PREFETCH_DISTANCE);
                sums[s] += load_sumv(run + s * STEP, g.scaling);
            }
        }
        cascade_addv(total, (sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

INLINE void add_run(geometry_t g, cascade_tv *total, global const source_t *run, int count)
{
    if (count < LANES) {
        const sum_tv all = widenv(load_within(run, 0, count), g.scaling);
        cascade_addv(total, add_where(NOTHING, all, first_lanes(count)));
        return;
    }
    const int rounds = count >= 2 * CHAINS * LANES ? (count - (LANES - STEP)) / (CHAINS * STEP) : 0;
    add_chains(g, total, run, rounds);
    sum_tv rest = NOTHING;
    int done = rounds * CHAINS * STEP;
    for (; done + LANES <= count; done += STEP) {
        prefetch_at(run + done + PREFETCH_DISTANCE);
        rest += load_sumv(run + done, g.scaling);
    }
    /* The last vector ends with the run, and its lanes that were already added are left out. */
    if (done < count) {
        prefetch_at(run + done + PREFETCH_DISTANCE);
        rest = add_where(rest, drop_lanes(load_sumv(run + count - LANES, g.scaling), LANES - STEP),
                         LANE_NUMBERS >= (MASK)(STEP - (count - done)));
    }
    cascade_addv(total, rest);
}

INLINE sum_tv sum_taps(geometry_t g, global const source_t *plane, taps_t taps)
{
    cascade_tv total = {0};
    for (int i = 0; i < taps.d.count; i++)
        for (int j = 0; j < taps.h.count && taps.w.count > 0; j++)
            add_run(g, &total, plane + row_offset(g, taps, i, j) + taps.w.first * CLPOOL_PIXEL,
                    taps.w.count * CLPOOL_PIXEL);
    return cascade_totalv(&total);
}

INLINE sum_t channel_sum(sum_tv sums, int channel)
{
    const mask_tv wanted =
        LANE_NUMBERS % (MASK)CLPOOL_PIXEL == (MASK)channel && LANE_NUMBERS < (MASK)STEP;
    return sum_of_lanes(wanted ? sums : NOTHING);
}

/* Adds up a vector's pixels, in its first lanes. */
INLINE sum_tv pixel_sums(sum_tv sums)
{
#pragma unroll
    for (int half_width = LANES / 2; half_width >= CLPOOL_PIXEL; half_width /= 2)
        sums += drop_lanes(sums, half_width);
    return sums;
}

/* Lane i of the result is sum_of_lanes(sums[i]). Each round halves the vectors, and the lanes that
 * a sum takes. */
INLINE sum_tv sums_of_lanes(sum_tv *sums)
{
#pragma unroll
    for (int width = LANES / 2; width > 0; width /= 2) {
        const mask_tv lower = LANE_NUMBERS + (LANE_NUMBERS & (MASK)-width);
        FOR_EACH (i, LANES / 2)
            if (i < width)
                sums[i] = pick_lanes(sums[2 * i], sums[2 * i + 1], lower) +
                          pick_lanes(sums[2 * i], sums[2 * i + 1], lower + (MASK)width);
    }
    return sums[0];
}

/* Pools one window in `channels` channels. The three pointers are at the first of those. */
INLINE void pool_window(geometry_t g, global const source_t *source, global target_t *target,
                        global sum_t *part, taps_t taps, divisor_t divisor, int channels)
{
    int c = 0;
    const bool has_adjacent_planes = CLPOOL_PIXEL == 1 && !CLPOOL_SPLIT && g.target.c == 1;
    for (; has_adjacent_planes && c + LANES <= channels; c += LANES) {
        sum_tv sums[LANES];
#pragma unroll 1
        for (int i = 0; i < LANES; i++)
            sums[i] = sum_taps(g, source + (c + i) * g.source.c, taps);
        store_results(target + c, finishv(sums_of_lanes(sums), (divisor_tv)divisor, g.scaling),
                      LANES, CACHED);
    }
    for (; c < channels; c += CLPOOL_PIXEL) {
        const sum_tv sums = sum_taps(g, source + c * g.source.c, taps);
        if (finishes_pixels(CLPOOL_PIXEL, LANES) && !CLPOOL_SPLIT && g.target.c == 1) {
            store_results(target + c, finishv(pixel_sums(sums), (divisor_tv)divisor, g.scaling),
                          CLPOOL_PIXEL, CACHED);
            continue;
        }
        FOR_EACH (i, CLPOOL_PIXEL) {
            if (CLPOOL_SPLIT)
                part[c + i] = channel_sum(sums, i);
            else
                store_mean(target + (c + i) * g.target.c, channel_sum(sums, i), divisor, g.scaling);
        }
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    geometry_t g = bind_geometry(argument);
    g.w.dilation = 1;
    const int most = g.tiling[SLOT_UNIT_PLANES] * CLPOOL_PIXEL;
    for (units_t units = share_of_grid(batch, divide_up(g.channels, most), g.d.outputs, g.h.outputs,
                                       g.w.outputs * PARTS(g));
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        const int part = pop_part(g, &at.w);
        at.c *= most;
        const int channels = lesser(most, g.channels - at.c);
        const taps_t taps = taps_of_part(g, at, part);
        const divisor_t divisor = divisor_at(g, at.d, at.h, at.w);
        global const source_t *from =
            source + source_offset + at.n * g.source.n + at.c * g.source.c;
        global target_t *to = target + target_offset + offset_at(g.target, at);
        global sum_t *part_to = scratch + (CLPOOL_SPLIT ? part_offset(g, at, part) : 0);
        /* Told that a window is one row of whole vectors, the compiler drops most of the loops. */
        const taps_t row = {{taps.d.first, 1}, {taps.h.first, 1}, taps.w};
        if (!CLPOOL_SPECIALISED && taps.d.count == 1 && taps.h.count == 1 &&
            taps.w.count * CLPOOL_PIXEL >= LANES)
            pool_window(g, from, to, part_to, row, divisor, channels);
        else
            pool_window(g, from, to, part_to, taps, divisor, channels);
    }
}
